package io.roce4j.run.internal.verbs;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.run.internal.check.QpWatch;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpAttributes.Name;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.os.Libc;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** The attributes of a queue pair, between the structures of {@code ibv_modify_qp} and the transport's. */
final class QpSettings {
    // enum ibv_qp_attr_mask
    private static final int STATE = 1;
    private static final int CURRENT_STATE = 1 << 1;
    private static final int NOTIFY_DRAINED = 1 << 2;
    private static final int ACCESS = 1 << 3;
    private static final int PKEY_INDEX = 1 << 4;
    private static final int PORT = 1 << 5;
    private static final int QKEY = 1 << 6;
    private static final int PATH = 1 << 7;
    private static final int PATH_MTU = 1 << 8;
    private static final int TIMEOUT = 1 << 9;
    private static final int RETRY_COUNT = 1 << 10;
    private static final int RNR_RETRY = 1 << 11;
    private static final int RECEIVE_PSN = 1 << 12;
    private static final int READ_DEPTH = 1 << 13;
    private static final int ALTERNATE_PATH = 1 << 14;
    private static final int MIN_RNR_TIMER = 1 << 15;
    private static final int SEND_PSN = 1 << 16;
    private static final int RESPONDER_READ_DEPTH = 1 << 17;
    private static final int MIGRATION_STATE = 1 << 18;
    private static final int CAPACITY = 1 << 19;
    private static final int DESTINATION_QP = 1 << 20;

    private static final Map<Integer, String> ONLY_HERE = new TreeMap<>(Map.of(
            CURRENT_STATE,
            "IBV_QP_CUR_STATE",
            PKEY_INDEX,
            "IBV_QP_PKEY_INDEX",
            PORT,
            "IBV_QP_PORT",
            ALTERNATE_PATH,
            "IBV_QP_ALT_PATH",
            MIGRATION_STATE,
            "IBV_QP_PATH_MIG_STATE"));

    /** {@code struct ib_uverbs_qp_dest}. */
    private static final int DESTINATION_SIZE = 32;

    private final QueuePair qp;
    private final Host host;
    private final Port port;
    private byte[] destination = new byte[DESTINATION_SIZE];
    private int accessFlags;

    QpSettings(QueuePair qp, Host host, Port port) {
        this.host = host;
        this.qp = qp;
        this.port = port;
    }

    /** Reads the two paths that open {@code struct ib_uverbs_modify_qp}, and returns the primary one. */
    static byte[] readPaths(Command in) {
        byte[] primary = in.bytes(DESTINATION_SIZE);
        in.skip(DESTINATION_SIZE);
        return primary;
    }

    /** Applies the rest of that structure, from its mask on. */
    void modify(byte[] path, Command in, QpWatch watch) {
        int mask = in.u32();
        QpAttributes changes = new QpAttributes();
        take(mask, QKEY, in.u32(), changes::qkey);
        take(mask, RECEIVE_PSN, in.u32() & Psn.MASK, changes::receivePsn);
        take(mask, SEND_PSN, in.u32() & Psn.MASK, changes::sendPsn);
        take(mask, DESTINATION_QP, in.u32(), changes::destinationQp);
        int flags = in.u32();
        take(mask, ACCESS, flags, value -> changes.access(AccessFlags.toRights(value)));
        take(mask, PKEY_INDEX, in.u16(), index -> Errno.require(index == 0, "the only pkey_index is 0"));
        in.skip(Short.BYTES); // alt_pkey_index
        int state = in.u8();
        take(
                mask,
                CURRENT_STATE,
                in.u8(),
                assumed -> Errno.require(assumed == qp.state().code(), "cur_qp_state is not the state"));
        take(
                mask,
                PATH_MTU,
                in.u8(),
                code -> changes.pathMtu(Mtu.ofCode(Limits.check("path_mtu", code, 1, Mtu.code(Mtu.MAX)))));
        in.skip(1); // path_mig_state
        take(mask, NOTIFY_DRAINED, in.u8(), wanted -> changes.notifyDrained(wanted != 0));
        take(mask, READ_DEPTH, in.u8(), changes::readDepth);
        take(mask, RESPONDER_READ_DEPTH, in.u8(), changes::responderReadDepth);
        take(mask, MIN_RNR_TIMER, in.u8(), changes::minRnrTimer);
        take(mask, PORT, in.u8(), Paths::requirePort);
        take(mask, TIMEOUT, in.u8(), changes::timeout);
        take(mask, RETRY_COUNT, in.u8(), changes::retryCount);
        take(mask, RNR_RETRY, in.u8(), changes::rnrRetry);
        if ((mask & PATH) != 0) {
            changes.path(Paths.ofQueuePair(port, path));
        }
        QpState next = (mask & STATE) != 0 ? QpState.of(state) : qp.state();
        Errno.require((mask & CAPACITY) == 0, "a queue pair cannot be resized");
        Errno.require(
                Integer.compareUnsigned(mask, 2 * DESTINATION_QP) < 0, "the mask has attributes that the device lacks");
        requireFit(mask, qp.state(), next);
        Errno.require(
                !host.inspect(qp).draining() || next == QpState.ERR || next == QpState.RESET,
                "the send queue is still draining");
        watch.beforeModify(next);
        qp.modify(next, changes);
        watch.onModified(in.stack(), (mask & ACCESS) != 0);
        destination = (mask & PATH) != 0 ? path : destination;
        accessFlags = (mask & ACCESS) != 0 ? flags : accessFlags;
    }

    /** Writes {@code struct ib_uverbs_query_qp_resp} up to {@code sq_sig_all}, with {@code capacity} in its place. */
    void query(Response out, Consumer<Response> capacity) {
        QpAttributes now = qp.query();
        capacity.accept(out.bytes(destination).skip(DESTINATION_SIZE));
        out.u32(now.has(Name.QKEY) ? now.qkey() : 0);
        out.u32(now.has(Name.RECEIVE_PSN) ? now.receivePsn() : 0);
        out.u32(now.has(Name.SEND_PSN) ? now.sendPsn() : 0);
        out.u32(now.has(Name.DESTINATION_QP) ? now.destinationQp() : 0);
        out.u32(accessFlags).u16(0).u16(0).u8(qp.state().code()).u8(qp.state().code());
        out.u8(Mtu.code(now.has(Name.PATH_MTU) ? now.pathMtu() : port.mtu()))
                .u8(0)
                .u8(host.inspect(qp).draining() ? 1 : 0);
        out.u8(now.has(Name.READ_DEPTH) ? now.readDepth() : 0);
        out.u8(now.has(Name.RESPONDER_READ_DEPTH) ? now.responderReadDepth() : 0);
        out.u8(now.has(Name.MIN_RNR_TIMER) ? now.minRnrTimer() : 0).u8(Port.NUMBER);
        out.u8(now.has(Name.TIMEOUT) ? now.timeout() : 0);
        out.u8(now.has(Name.RETRY_COUNT) ? now.retryCount() : 0);
        out.u8(now.has(Name.RNR_RETRY) ? now.rnrRetry() : 0).u8(0).u8(0);
    }

    /** The columns of Linux's {@code qp_state_table} for the attributes that the transport does not have. It checks the rest. */
    private void requireFit(int mask, QpState from, QpState to) {
        QpType type = qp.config().type();
        int paths = type == QpType.UD ? 0 : ALTERNATE_PATH | MIGRATION_STATE;
        int required = from == QpState.RESET && to == QpState.INIT ? PKEY_INDEX | PORT : 0;
        int allowed = switch (to) {
            case INIT -> PKEY_INDEX | PORT;
            case RTR -> PKEY_INDEX | (paths & ALTERNATE_PATH);
            case RTS -> CURRENT_STATE | (from == QpState.SQE ? 0 : paths);
            case SQD -> from == QpState.SQD ? PKEY_INDEX | paths | (type == QpType.RC ? PORT : 0) : 0;
            case RESET, SQE, ERR -> 0;
        };
        ONLY_HERE.forEach((bit, name) -> {
            boolean given = (mask & bit) != 0;
            if (given ? (allowed & bit) == 0 : (required & bit) != 0) {
                throw new Errno(
                        Libc.EINVAL,
                        from + " to " + to + " on " + type + (given ? " does not take " : " needs ") + name);
            }
        });
    }

    private static void take(int mask, int bit, int value, IntConsumer setter) {
        if ((mask & bit) != 0) {
            setter.accept(value);
        }
    }
}
