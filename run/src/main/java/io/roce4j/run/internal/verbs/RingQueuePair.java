package io.roce4j.run.internal.verbs;

import io.netty.util.NetUtil;
import io.roce4j.run.RunStatus;
import io.roce4j.run.internal.check.QpWatch;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.stack.Stack;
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
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A program's queue pair: one of the transport's, fed from the program's rings and completing into them. */
final class RingQueuePair implements Resource {
    private static final int TYPE_RC = 2;
    private static final int TYPE_UC = 3;
    private static final int TYPE_UD = 4;

    private static final int NONE = -1;

    final QueuePair qp;
    final EventSource events;
    final Doorbell doorbell;
    final QpWatch watch;
    final Set<InetAddress> groups = new HashSet<>();

    private final Context context;
    private final Host host;
    private final QpSettings settings;
    private final String owner;
    private final ProcessMemory memory;
    private final CompletionRing sendCq;
    private final CompletionRing receiveCq;
    private final boolean datagram;
    private final boolean signalAll;
    private final Ring sends;
    private final SendEntry entries;
    private final @Nullable ReceiveRing receives;
    /** Its own, or those of its shared queue. */
    private final ReceiveRing source;

    private final boolean checked;
    private final int sendCapacity;
    private Stack lastCall = Stack.NONE;

    /** The index of the first entry that the transport has not been given. */
    private int unposted;

    /** The entry that the transport has refused, and that the checker has already seen. */
    private int refused = NONE;

    /** That entry was refused, and fails once those before it have completed. */
    private boolean blocked;

    /** The first sign of the failure that is still to be reported. */
    private @Nullable String failure;

    /** What the rules say of it. */
    private @Nullable String mistake;

    private boolean failureReported;
    /** When {@link BusyQueues} last found a post. */
    long lastPost;

    private boolean closed;

    /** Reads {@code struct ib_uverbs_create_qp} from its user handle on. */
    RingQueuePair(Context context, int handle, Command in) {
        doorbell = new Doorbell(
                context.doorbells,
                context.queuePairs.slotOf(handle),
                context.device.services.checker().isOn());
        this.context = context;
        host = context.device.host;
        checked = context.device.services.checker().isOn();
        owner = in.program().name();
        memory = in.program().memory();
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
            receives = shared == null ? new ReceiveRing(context.rings, domain, receiveDepth, receiveSge) : null;
        } catch (Errno e) {
            sends.close();
            throw e;
        }
        source = shared != null ? shared.receives : Objects.requireNonNull(receives);
        // A program may use all that it is told it has, so the checker tells it no more than it asked for.
        sendCapacity = checked ? Math.max(1, sendDepth) : sends.capacity();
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
        entries = new SendEntry(sends, qp, context.device.keys, context.addresses);
        watch = new QpWatch(
                context.device.services.checker(),
                in,
                qp,
                new QpWatch.Queues(
                        sendCapacity,
                        sendCq.watch,
                        receiveCq.watch,
                        key -> shared == null ? source.userOf(key) : Optional.empty()));
        settings = new QpSettings(qp, host, context.device.port);
        sendCq.users++;
        receiveCq.users++;
        context.device.eventHandlers.put(qp, this::onEvent);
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
        out.u32(sendCapacity).u32(receives == null ? 0 : receives.ring().capacity());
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
    void onDoorbell(Stack call) {
        lastCall = call;
        if (qp.state().compareTo(QpState.RTS) < 0) {
            discardSends();
            throw new Errno(Libc.EINVAL, "the queue pair is not ready to send");
        }
        if (!checked) {
            context.device.services.busyQueues().add(this);
        }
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

    /** The program has posted receives, in ERR or under {@code --check}. */
    void onReceives(Stack call) {
        if (checked && receives != null) {
            receives.announce(call);
            watch.onUse(call);
        }
        flushReceives();
    }

    boolean isInUse() {
        return qp.state() != QpState.RESET && qp.state() != QpState.ERR;
    }

    /** Moves to ERR, with no event. */
    void flush() {
        qp.modify(QpState.ERR);
        showState();
    }

    RunStatus.QueuePair status() {
        QpAttributes now = qp.query();
        RunStatus.Peer peer = now.has(QpAttributes.Name.PATH)
                ? new RunStatus.Peer(NetUtil.toAddressString(now.path().destination()), now.destinationQp())
                : null;
        return new RunStatus.QueuePair(
                qp.number(),
                qp.config().type().name(),
                qp.state().name(),
                owner,
                peer,
                now.has(QpAttributes.Name.SEND_PSN) ? now.sendPsn() : null,
                now.has(QpAttributes.Name.RECEIVE_PSN) ? now.receivePsn() : null,
                sends.waiting(),
                source.ring().waiting(),
                sendCq.ring().unpolled()
                        + (sendCq.equals(receiveCq) ? 0 : receiveCq.ring().unpolled()),
                waitsFor());
    }

    private String waitsFor() {
        if (!isInUse()) {
            return "the program" + qp.failure().map(why -> ": " + why).orElse("");
        }
        return switch (host.inspect(qp).waitsFor()) {
            case NOTHING ->
                qp.state().compareTo(QpState.RTR) < 0
                        ? "the program to connect it"
                        : source.ring().waiting() > 0 ? "a message" : "nothing";
            case ITS_TURN -> qp.state() == QpState.SQD ? "the program to leave SQD" : "its turn to send";
            case AN_ANSWER -> "an answer";
            case AN_ANSWER_TO_A_RESEND -> "an answer to a resend";
            case A_RECEIVE_AT_THE_PEER -> "a receive at the peer";
        };
    }

    /** Completes the receives that were posted in ERR. */
    private void flushReceives() {
        if (closed || receives == null || qp.state() != QpState.ERR) {
            return;
        }
        for (int count = receives.ring().waiting(); count > 0; count--) {
            receives.take((id, buffers) ->
                    completeReceive(failed(id, CompletionStatus.FLUSHED, CompletionOpcode.RECEIVE), false));
        }
    }

    void modify(byte[] path, Command in) {
        settings.modify(path, in, watch);
        if (qp.state() == QpState.RESET) {
            context.device.services.busyQueues().remove(this);
            discardSends();
            sendCq.withdraw(qp.number());
            receiveCq.withdraw(qp.number());
            if (receives != null) {
                receives.ring().consumeUpTo(receives.ring().posted());
            }
            failure = null;
            mistake = null;
            failureReported = false;
        }
        showState();
    }

    /** Notes where the program is about to destroy it. */
    void beforeDestroy(Stack call) {
        lastCall = call;
    }

    @Override
    public void close() {
        reportFailure();
        if (groups.isEmpty()) {
            watch.close(lastCall);
        }
        qp.close();
        closed = true;
        context.device.services.busyQueues().remove(this);
        doorbell.show(QpState.RESET);
        context.device.eventHandlers.remove(qp);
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
                SendRequest request = entries.read(index);
                if (checked && index != refused) {
                    watch.onPost(request, entries.id(index), signalAll || entries.isSignaled(index), lastCall);
                }
                refused = index;
                entries.post(index, request);
                refused = NONE;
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
        refused = NONE;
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
        refused = NONE;
    }

    private boolean completeSend(Completion done) {
        int index = (int) done.id();
        long id = entries.id(index);
        boolean reported = signalAll || !done.isSuccess() || entries.isSignaled(index);
        if (!done.isSuccess() && memory.hasEnded()) {
            watch.beforeModify(QpState.ERR);
        } else if (!done.isSuccess()) {
            watch.explainSend(() -> reread(index), id, done.status()).ifPresent(why -> mistake = why);
        }
        sends.consumeUpTo(sends.next(index));
        if (blocked && sends.own() == unposted) {
            host.schedule(0, this::postSends);
        }
        noteStatus(done);
        return checked
                ? watch.complete(
                        true,
                        done.isSuccess(),
                        reported ? sendCq.capacity() : 0,
                        () -> sendCq.add(id, done, false, false))
                : !reported || sendCq.add(id, done, false, false);
    }

    private Optional<SendRequest> reread(int index) {
        try {
            return Optional.of(entries.read(index));
        } catch (Errno | VerbsException invalid) {
            return Optional.empty();
        }
    }

    private boolean completeReceive(Completion done, boolean solicited) {
        noteStatus(done);
        if (!done.isSuccess() && done.status() != CompletionStatus.FLUSHED && !memory.hasEnded()) {
            source.taken(done.id())
                    .flatMap(receive -> watch.explainReceive(receive, done.status()))
                    .ifPresent(why -> mistake = why);
        }
        boolean withGrh = datagram && done.isSuccess();
        return checked
                ? watch.complete(
                        false,
                        done.isSuccess(),
                        receiveCq.capacity(),
                        () -> receiveCq.add(done.id(), done, withGrh, solicited))
                : receiveCq.add(done.id(), done, withGrh, solicited);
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
            failureReported |= memory.hasEnded();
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
                .services
                .explainer()
                .queuePairFailed(
                        owner + ": QP " + qp.number() + " failed" + failure + reason
                                + (mistake == null ? "" : ": " + mistake),
                        qp.endpoint(),
                        peer);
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
