package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A program's queue pair: one of the transport's, fed from the program's rings and completing into them. */
final class RingQueuePair implements Resource {
    private static final int TYPE_RC = 2;
    private static final int TYPE_UC = 3;
    private static final int TYPE_UD = 4;

    final QueuePair qp;
    final EventSource events;
    final Doorbell doorbell;
    final Set<InetAddress> groups = new HashSet<>();

    private final Context context;
    private final Host host;
    private final QpSettings settings;
    private final String owner;
    private final CompletionRing sendCq;
    private final CompletionRing receiveCq;
    private final boolean datagram;
    private final boolean signalAll;
    private final Ring sends;
    private final SendEntry entries;
    private final @Nullable ReceiveRing receives;

    /** The index of the first entry that the transport has not been given. */
    private int unposted;

    /** That entry was refused, and fails once those before it have completed. */
    private boolean blocked;

    /** The first sign of the failure that is still to be reported. */
    private @Nullable String failure;

    private boolean failureReported;
    /** When {@link BusyQueues} last found a post. */
    long lastPost;

    private boolean closed;

    /** Reads {@code struct ib_uverbs_create_qp} from its user handle on. */
    RingQueuePair(Context context, int handle, Command in) {
        doorbell = new Doorbell(context.doorbells, context.queuePairs.slotOf(handle));
        this.context = context;
        host = context.device.host();
        owner = in.program().name();
        events = context.eventsOf(in.u64());
        ProtectionDomain domain = context.domains.get(in.u32());
        int sendCqHandle = in.u32();
        int receiveCqHandle = in.u32();
        int sharedHandle = in.u32();
        int sendDepth = Limits.check("max_send_wr", in.u32(), 0, Limits.DEPTH);
        int receiveDepth = in.u32();
        int sendSge = Limits.check("max_send_sge", in.u32(), 0, Limits.SGE);
        int receiveSge = in.u32();
        int inline = Limits.check("max_inline_data", in.u32(), 0, Limits.INLINE);
        signalAll = in.u8() != 0;
        QpType type = typeOf(in.u8());
        datagram = type == QpType.UD;
        SharedReceives shared = in.u8() != 0 ? context.sharedQueues.get(sharedHandle) : null;
        if (shared == null) {
            Limits.check("max_recv_wr", receiveDepth, 0, Limits.DEPTH);
            Limits.check("max_recv_sge", receiveSge, 0, Limits.SGE);
        }
        sendCq = context.completionQueues.get(sendCqHandle);
        receiveCq = context.completionQueues.get(receiveCqHandle);

        // The list and the inline data share their room, as on rxe.
        int room = Math.max(Math.max(sendSge, 1) * ScatterList.ENTRY_SIZE, inline);
        sends = context.rings.create(sendDepth, SendEntry.DATA + room);
        try {
            receives = shared == null ? new ReceiveRing(context.rings, receiveDepth, receiveSge) : null;
        } catch (Errno e) {
            sends.close();
            throw e;
        }
        QpConfig config = QpConfig.of(
                        type,
                        host.createCompletionQueue((done, solicited) -> completeSend(done)),
                        host.createCompletionQueue(this::completeReceive))
                .sendDepth(sends.capacity())
                .maxSendSge(Math.min(room / ScatterList.ENTRY_SIZE, Limits.SGE))
                .maxInline(room)
                .receiveDepth(1)
                .maxReceiveSge(Limits.SGE);
        qp = domain.createQueuePair(shared == null ? config : config.sharedReceiveQueue(shared.queue));
        if (receives != null) {
            host.feedReceives(qp, receives::take);
        }
        entries = new SendEntry(sends, qp, context.registrations, context.addresses);
        settings = new QpSettings(qp, host, context.device.port());
        sendCq.users++;
        receiveCq.users++;
        context.device.eventHandlers().put(qp, this::onEvent);
    }

    void query(Response out) {
        settings.query(out, this::describeCapacity);
        out.u8(signalAll ? 1 : 0);
    }

    void setMembership(InetAddress group, boolean attached) {
        if (attached) {
            qp.attachMulticast(group);
            groups.add(group);
        } else {
            qp.detachMulticast(group);
            groups.remove(group);
        }
    }

    /** Writes the five sizes of {@code struct ibv_qp_cap}. */
    void describeCapacity(Response out) {
        QpConfig config = qp.config();
        out.u32(sends.capacity()).u32(receives == null ? 0 : receives.ring().capacity());
        out.u32(config.maxSendSge())
                .u32(receives == null ? 0 : receives.maxSge())
                .u32(config.maxInline());
    }

    /** Writes {@code struct rxe_create_qp_resp}. */
    void describeRings(Response out) {
        if (receives == null) {
            out.u64(0).u64(0);
        } else {
            receives.ring().describe(out);
        }
        sends.describe(out);
    }

    /** Takes what the program has added to its send ring. */
    void onDoorbell() {
        if (qp.state().compareTo(QpState.RTS) < 0) {
            discardSends();
            throw new Errno(Libc.EINVAL, "the queue pair is not ready to send");
        }
        context.device.busyQueues().add(this);
        postSends();
    }

    /** Takes what was posted without a doorbell, and tells whether there was anything. */
    boolean takePosts() {
        boolean any = !blocked && sends.posted() != unposted;
        if (any) {
            postSends();
        }
        return any;
    }

    /** Completes the receives that were posted in ERR. */
    void flushReceives() {
        if (closed || receives == null || qp.state() != QpState.ERR) {
            return;
        }
        for (int count = receives.ring().waiting(); count > 0; count--) {
            receives.take((id, buffers) ->
                    receiveCq.add(id, failed(id, CompletionStatus.FLUSHED, CompletionOpcode.RECEIVE), false, false));
        }
    }

    void modify(byte[] path, Command in) {
        settings.modify(path, in);
        if (qp.state() == QpState.RESET) {
            context.device.busyQueues().remove(this);
            discardSends();
            sendCq.withdraw(qp.number());
            receiveCq.withdraw(qp.number());
            if (receives != null) {
                receives.ring().consumeUpTo(receives.ring().posted());
            }
            failure = null;
            failureReported = false;
        }
        showState();
    }

    @Override
    public void close() {
        reportFailure();
        qp.close();
        closed = true;
        context.device.busyQueues().remove(this);
        doorbell.show(QpState.RESET);
        context.device.eventHandlers().remove(qp);
        qp.config().sendCq().close();
        qp.config().receiveCq().close();
        sendCq.users--;
        receiveCq.users--;
        sends.close();
        if (receives != null) {
            receives.ring().close();
        }
    }

    private static QpType typeOf(int code) {
        return switch (code) {
            case TYPE_RC -> QpType.RC;
            case TYPE_UC -> QpType.UC;
            case TYPE_UD -> QpType.UD;
            default -> throw new Errno(Libc.EOPNOTSUPP, "queue pairs are RC, UC or UD");
        };
    }

    private void postSends() {
        blocked = false;
        for (int end = closed ? unposted : sends.posted(); unposted != end && !blocked; ) {
            int index = unposted;
            unposted = sends.next(index);
            try {
                entries.post(index);
            } catch (Errno | VerbsException refusal) {
                blocked = sends.own() != index;
                if (blocked) {
                    unposted = index;
                } else {
                    refuse(index, "a send request is not valid: " + refusal.getMessage());
                }
            }
        }
    }

    private void refuse(int index, String reason) {
        boolean inError = qp.state() == QpState.ERR;
        if (!inError) {
            onFailure(": " + reason);
        }
        CompletionStatus status = inError ? CompletionStatus.FLUSHED : entries.refusal(index);
        completeSend(failed(index, status, CompletionOpcode.SEND));
        qp.modify(QpState.ERR);
    }

    private void discardSends() {
        unposted = sends.posted();
        sends.consumeUpTo(unposted);
        blocked = false;
    }

    private boolean completeSend(Completion done) {
        int index = (int) done.id();
        long id = entries.id(index);
        boolean reported = signalAll || !done.isSuccess() || entries.isSignaled(index);
        sends.consumeUpTo(sends.next(index));
        if (blocked && sends.own() == unposted) {
            host.schedule(0, this::postSends);
        }
        noteStatus(done);
        return !reported || sendCq.add(id, done, false, false);
    }

    private boolean completeReceive(Completion done, boolean solicited) {
        noteStatus(done);
        return receiveCq.add(done.id(), done, datagram && done.isSuccess(), solicited);
    }

    private void noteStatus(Completion done) {
        if (!done.isSuccess() && done.status() != CompletionStatus.FLUSHED) {
            onFailure(" with status " + CompletionRing.statusOf(done) + ", " + CompletionRing.statusName(done));
        }
    }

    private void onEvent(AsyncEvent.Type type) {
        events.raise(type);
        if (type == AsyncEvent.Type.QP_FATAL
                || type == AsyncEvent.Type.QP_REQUEST_ERROR
                || type == AsyncEvent.Type.QP_ACCESS_ERROR) {
            onFailure(" with the event " + type);
        }
    }

    /** The rest waits for the end of the transport's step, when it has settled and sent its NAK. */
    private void onFailure(String sign) {
        if (failure == null) {
            failure = sign;
            host.schedule(0, () -> {
                reportFailure();
                showState();
            });
        }
    }

    private void reportFailure() {
        if (failure == null || failureReported) {
            failure = null;
            return;
        }
        QpAttributes now = qp.query();
        Endpoint peer =
                now.has(QpAttributes.Name.PATH) ? new Endpoint(now.path().destination(), now.destinationQp(), 0) : null;
        String reason = qp.failure()
                .filter(cause -> !cause.startsWith("a request failed"))
                .map(cause -> ": " + cause)
                .orElse("");
        context.device
                .explainer()
                .queuePairFailed(owner + ": QP " + qp.number() + " failed" + failure + reason, qp.endpoint(), peer);
        failure = null;
        failureReported = true;
    }

    private void showState() {
        if (!closed) {
            doorbell.show(qp.state());
            flushReceives();
        }
    }

    private Completion failed(long id, CompletionStatus status, CompletionOpcode opcode) {
        return new Completion(id, status, opcode, 0, qp.number(), Completion.Extra.NONE, 0, 0, null, 0);
    }
}
