package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.check.Keys;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.AddressHandle;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.WindowType;
import io.roce4j.transport.internal.os.Libc;
import java.util.List;

/** Turns a {@code struct rxe_send_wqe} into a request. */
final class SendEntry {
    /** Where the scatter list or the inline data starts. */
    static final int DATA = 208;

    private static final int OPCODE = 12;
    private static final int FLAGS = 16;
    private static final int IMMEDIATE_OR_KEY = 20;
    private static final int REMOTE_ADDRESS = 24;
    private static final int RDMA_RKEY = 32;
    private static final int ATOMIC_COMPARE_OR_ADD = 32;
    private static final int ATOMIC_SWAP = 40;
    private static final int ATOMIC_RKEY = 48;

    private static final int FLUSH_RKEY = 36;
    private static final int FLUSH_TYPE = 40;
    private static final int FLUSH_LEVEL = 41;
    private static final int UD_QP = 24;
    private static final int UD_QKEY = 28;
    private static final int UD_HANDLE = 36;
    private static final int BIND_ADDRESS = 24;
    private static final int BIND_LENGTH = 32;
    private static final int BIND_REGION_KEY = 40;
    private static final int BIND_WINDOW_KEY = 44;
    private static final int BIND_NEW_KEY = 48;
    private static final int BIND_ACCESS = 52;
    private static final int LENGTH = 184;
    private static final int SGE_COUNT = 196;

    // enum ibv_wr_opcode
    private static final int WRITE = 0;
    private static final int WRITE_WITH_IMMEDIATE = 1;
    private static final int SEND = 2;
    private static final int SEND_WITH_IMMEDIATE = 3;
    private static final int READ = 4;
    private static final int COMPARE_SWAP = 5;
    private static final int FETCH_ADD = 6;
    private static final int LOCAL_INVALIDATE = 7;
    private static final int BIND_WINDOW = 8;
    private static final int SEND_WITH_INVALIDATE = 9;
    private static final int FLUSH = 14;
    private static final int ATOMIC_WRITE = 15;

    // enum ibv_send_flags
    private static final int FENCE = 1;
    private static final int SIGNALED = 2;
    private static final int SOLICITED = 4;
    private static final int INLINE = 8;

    private static final int FLUSH_PERSISTENT = 2;

    private final Ring ring;
    private final QueuePair qp;
    private final QpConfig config;
    private final Keys keys;
    private final Handles<AddressHandle> addresses;
    private int at;

    SendEntry(Ring ring, QueuePair qp, Keys keys, Handles<AddressHandle> addresses) {
        this.ring = ring;
        this.qp = qp;
        this.config = qp.config();
        this.keys = keys;
        this.addresses = addresses;
    }

    /** Returns the program's id of an entry. */
    long id(int index) {
        return ring.bytes().getLong(ring.slot(index));
    }

    boolean isSignaled(int index) {
        return (ring.bytes().getInt(ring.slot(index) + FLAGS) & SIGNALED) != 0;
    }

    /** Returns the status of an entry that could not be posted. */
    CompletionStatus refusal(int index) {
        boolean binds = ring.bytes().getInt(ring.slot(index) + OPCODE) == BIND_WINDOW;
        return binds ? CompletionStatus.WINDOW_BIND_ERROR : CompletionStatus.LOCAL_QP_OPERATION_ERROR;
    }

    /** Posts what {@link #read} returned for an entry, as a signalled request whose id is its index. */
    void post(int index, SendRequest request) {
        if (request.operands() instanceof SendRequest.Operands.Bind bind
                && bind.window().type() == WindowType.TYPE_1) {
            qp.bind(index, bind.window(), bind.binding());
        } else {
            qp.post(request.id(index));
        }
    }

    /** Returns the request of an entry, or throws if it is none. */
    SendRequest read(int index) {
        at = ring.slot(index);
        int opcode = u32(OPCODE);
        int flags = u32(FLAGS);
        SendRequest request = request(opcode).fenced((flags & FENCE) != 0).solicited((flags & SOLICITED) != 0);
        if (config.type() == QpType.UD) {
            request.to(addresses.get(u32(UD_HANDLE)), u32(UD_QP) & QueuePair.MULTICAST_QP, u32(UD_QKEY));
        }
        return request;
    }

    private SendRequest request(int opcode) {
        return switch (opcode) {
            case WRITE -> write();
            case WRITE_WITH_IMMEDIATE -> write().immediate(Integer.reverseBytes(u32(IMMEDIATE_OR_KEY)));
            case SEND -> send();
            case SEND_WITH_IMMEDIATE -> send().immediate(Integer.reverseBytes(u32(IMMEDIATE_OR_KEY)));
            case SEND_WITH_INVALIDATE -> send().invalidate(u32(IMMEDIATE_OR_KEY));
            case READ -> SendRequest.read(List.of(buffers()), remote(RDMA_RKEY));
            case COMPARE_SWAP ->
                SendRequest.compareSwap(result(), remote(ATOMIC_RKEY), u64(ATOMIC_COMPARE_OR_ADD), u64(ATOMIC_SWAP));
            case FETCH_ADD -> SendRequest.fetchAdd(result(), remote(ATOMIC_RKEY), u64(ATOMIC_COMPARE_OR_ADD));
            case LOCAL_INVALIDATE -> SendRequest.localInvalidate(u32(IMMEDIATE_OR_KEY));
            case BIND_WINDOW -> SendRequest.bind(window(), u32(BIND_NEW_KEY), binding());
            case FLUSH -> flush();
            case ATOMIC_WRITE -> SendRequest.atomicWrite(remote(RDMA_RKEY), u64(DATA));
            default -> throw new Errno(Libc.EINVAL, "the opcode " + opcode + " is unknown");
        };
    }

    private SendRequest send() {
        return isInline() ? SendRequest.sendInline(inlineData()) : SendRequest.send(buffers());
    }

    private SendRequest write() {
        return isInline()
                ? SendRequest.writeInline(inlineData(), remote(RDMA_RKEY))
                : SendRequest.write(List.of(buffers()), remote(RDMA_RKEY));
    }

    private SendRequest flush() {
        boolean persistent = (ring.bytes().get(at + FLUSH_TYPE) & FLUSH_PERSISTENT) != 0;
        return ring.bytes().get(at + FLUSH_LEVEL) != 0
                ? SendRequest.flushRegion(remote(FLUSH_RKEY), persistent)
                : SendRequest.flush(remote(FLUSH_RKEY), Integer.toUnsignedLong(u32(LENGTH)), persistent);
    }

    /** Extended posting sets no flag for inline data: it gives a length and no list. */
    private boolean isInline() {
        return u32(SGE_COUNT) == 0 || (u32(FLAGS) & INLINE) != 0;
    }

    private byte[] inlineData() {
        byte[] data = new byte[bounded("the inline length", LENGTH, config.maxInline())];
        ring.bytes().get(at + DATA, data);
        return data;
    }

    private Sge[] buffers() {
        return ScatterList.read(ring.bytes(), at + DATA, bounded("num_sge", SGE_COUNT, config.maxSendSge()));
    }

    private Sge result() {
        Sge[] buffers = buffers();
        Errno.require(buffers.length > 0 && buffers[0].length() >= Long.BYTES, "an atomic needs a buffer of 8 bytes");
        return new Sge(buffers[0].address(), Long.BYTES, buffers[0].lkey());
    }

    private MemoryWindow window() {
        return keys.find(MemoryWindow.class, u32(BIND_WINDOW_KEY));
    }

    private WindowBinding binding() {
        return u64(BIND_LENGTH) == 0
                ? WindowBinding.NONE
                : new WindowBinding(
                        keys.find(MemoryRegion.class, u32(BIND_REGION_KEY)),
                        u64(BIND_ADDRESS),
                        u64(BIND_LENGTH),
                        AccessFlags.toRights(u32(BIND_ACCESS)));
    }

    private RemoteAddress remote(int keyField) {
        return new RemoteAddress(u64(REMOTE_ADDRESS), u32(keyField));
    }

    private int bounded(String name, int field, int most) {
        return Limits.check(name, u32(field), 0, most);
    }

    private int u32(int field) {
        return ring.bytes().getInt(at + field);
    }

    private long u64(int field) {
        return ring.bytes().getLong(at + field);
    }
}
