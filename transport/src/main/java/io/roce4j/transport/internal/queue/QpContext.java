package io.roce4j.transport.internal.queue;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.transport.Access;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Counter;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpAttributes.Name;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Pacer;
import io.roce4j.transport.internal.link.Ecn;
import io.roce4j.transport.internal.link.Route;
import io.roce4j.transport.internal.memory.KeyTable;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the requester and the responder of one queue pair share: its state, its attributes and its queues. */
public final class QpContext {
    /** A refusal to send explains a silence this long after the last resend was due. */
    private static final long REFUSAL_MEMORY = 500_000_000;

    /** The queue pair, as its two halves see it. */
    public interface Owner extends QueuePair {
        /** Moves to ERR and flushes both queues. */
        void enterError();

        /** Has both halves send again after the pacer held them back. */
        void resume();
    }

    public final Engine engine;
    public final KeyTable keys;
    public final Owner owner;
    public final QpConfig config;
    public final Transport transport;
    public final int number;
    public final ReceiveQueue receives;
    public final boolean sharesReceives;
    public final Pacer pacer;
    private final SoftCompletionQueue sendCq;
    private final SoftCompletionQueue receiveCq;

    public QpState state = QpState.RESET;
    public final Set<Access> access = EnumSet.noneOf(Access.class);
    public int qkey;
    public int mtu;
    public int destinationQp;
    public int responderReadDepth;
    public int readDepth;
    public int minRnrTimer;
    public int timeout;
    public int retryCount;
    public int rnrRetry;
    public long writesReceived;
    /** Why the queue pair is in ERR or about to go there, unless the application put it there. */
    public @Nullable String failure;

    /** Whether an exception is behind that. */
    private boolean faulted;

    /** Whether the peer's silence is behind that. */
    public boolean peerSilent;

    private boolean receiving;

    private @Nullable Route route;

    /** Creates the context of a queue pair in RESET, whose {@code config} has been checked. */
    public QpContext(Engine engine, KeyTable keys, Owner owner, ProtectionDomain domain, QpConfig config, int number) {
        this.engine = engine;
        this.keys = keys;
        this.owner = owner;
        this.config = config;
        this.number = number;
        transport = Transport.valueOf(config.type().name());
        sendCq = (SoftCompletionQueue) config.sendCq();
        receiveCq = (SoftCompletionQueue) config.receiveCq();
        sharesReceives = config.sharedReceiveQueue().isPresent();
        receives = config.sharedReceiveQueue()
                .map(shared -> ((SoftSharedReceiveQueue) shared).receives)
                .orElseGet(
                        () -> new ReceiveQueue(keys, domain, config.receiveDepth(), config.maxReceiveSge(), () -> {}));
        pacer = new Pacer(engine, owner::resume);
        mtu = engine.link.activeMtu();
    }

    /** Adopts the attributes that are set, but for the PSNs, which belong to the two halves. */
    public void apply(QpAttributes set) {
        if (set.has(Name.ACCESS)) {
            access.clear();
            access.addAll(set.access());
        }
        qkey = set.has(Name.QKEY) ? set.qkey() : qkey;
        route = set.has(Name.PATH) ? routeFor(set.path()) : route;
        mtu = set.has(Name.PATH_MTU) ? set.pathMtu() : mtu;
        destinationQp = set.has(Name.DESTINATION_QP) ? set.destinationQp() : destinationQp;
        responderReadDepth = set.has(Name.RESPONDER_READ_DEPTH) ? set.responderReadDepth() : responderReadDepth;
        readDepth = set.has(Name.READ_DEPTH) ? set.readDepth() : readDepth;
        minRnrTimer = set.has(Name.MIN_RNR_TIMER) ? set.minRnrTimer() : minRnrTimer;
        timeout = set.has(Name.TIMEOUT) ? set.timeout() : timeout;
        retryCount = set.has(Name.RETRY_COUNT) ? set.retryCount() : retryCount;
        rnrRetry = set.has(Name.RNR_RETRY) ? set.rnrRetry() : rnrRetry;
    }

    /** Returns the way to the peer of a connected queue pair that has reached RTR. */
    public Route route() {
        return Objects.requireNonNull(route);
    }

    /** Starts the headers of a packet to the peer. */
    public PacketBuilder header(Operation operation, int psn) {
        return engine.outbox.header(operation.on(transport), destinationQp, psn);
    }

    /** Starts a turn on the link, and returns how many of the {@code wanted} packets it may send. */
    public int beginTurn(int wanted) {
        int allowed = pacer.allow(wanted, mtu);
        engine.staging.beginTurn((long) allowed * mtu);
        return allowed;
    }

    /** Counts one on the device. */
    public void count(Counter counter) {
        engine.counters.add(counter);
    }

    /** Raises {@code event} and moves to ERR, unless the queue pair is there already. */
    public void fail(AsyncEvent.Type event, String why) {
        if (state != QpState.ERR) {
            failure = failure == null ? why : failure;
            engine.raise(event, owner);
            owner.enterError();
        }
    }

    /** Moves to ERR after a send request has completed with {@code status}. Only a fault of the device raises an event too. */
    public void failAfter(CompletionStatus status) {
        if (state != QpState.ERR) {
            boolean unanswered = status == CompletionStatus.RETRY_EXCEEDED;
            String unsent = unanswered
                    ? engine.outbox.refusalWithin(
                            route().path().destination(), REFUSAL_MEMORY + Syndrome.timeoutNanos(timeout))
                    : null;
            failure = failure != null ? failure : unsent != null ? unsent : "a request failed with " + status;
            peerSilent = unanswered && unsent == null;
            if (unanswered || status == CompletionStatus.RNR_RETRY_EXCEEDED) {
                count(unanswered ? Counter.RETRIES_EXCEEDED : Counter.RNR_RETRIES_EXCEEDED);
            }
            if (faulted) {
                engine.raise(AsyncEvent.Type.QP_FATAL, owner);
            }
            owner.enterError();
        }
    }

    /** Notes an exception that is going to end the queue pair. */
    public void noteFault(Throwable thrown) {
        if (!faulted && state != QpState.ERR) {
            faulted = true;
            count(Counter.LOCAL_FAULTS);
            failure = thrown instanceof UncheckedIOException
                    ? "its memory failed: " + thrown.getMessage()
                    : "it met " + thrown;
        }
    }

    /** Tells whether an exception was noted. */
    public boolean hasFaulted() {
        return faulted;
    }

    /** Ends the queue pair, and nothing else, for an exception that its work threw. */
    public void crash(Throwable thrown) {
        noteFault(thrown);
        fail(AsyncEvent.Type.QP_FATAL, thrown.toString());
    }

    /** Moves to {@code next}. */
    public void enter(QpState next) {
        state = next;
        if (receiving != (next.compareTo(QpState.RTR) >= 0 && next != QpState.ERR)) {
            receiving = !receiving;
            if (receiving) {
                receiveCq.receiverStarted();
            } else {
                receiveCq.receiverEnded(this);
            }
        }
    }

    /** Goes back to RESET. */
    public void reset() {
        enter(QpState.RESET);
        failure = null;
        faulted = false;
        peerSilent = false;
        pacer.reset();
        sendCq.forget(this);
        receiveCq.forget(this);
    }

    /** Reports the end of a send request to {@code listener}, or else to its queue. If that is full, the queue pair fails. */
    public void completeSend(
            long id,
            CompletionStatus status,
            CompletionOpcode opcode,
            long length,
            @Nullable Consumer<Completion> listener) {
        Completion completion = new Completion(
                id, status, opcode, length, number, Completion.Extra.NONE, 0, 0, null, sendCq.timestamp());
        if (listener == null) {
            report(sendCq, completion, false);
        } else {
            engine.staging.finish();
            listener.accept(completion);
        }
    }

    /** Reports a message that ended with {@code last}. If there is no room for that, the queue pair fails. */
    public void completeReceive(ReceiveQueue.Receive receive, long length, PacketView last, InetAddress source) {
        Opcode opcode = last.opcode();
        Completion.Extra extra = Completion.Extra.NONE;
        int extraValue = 0;
        if (opcode.has(Header.IMM_DT)) {
            extra = Completion.Extra.IMMEDIATE;
            extraValue = last.immediate();
        } else if (opcode.has(Header.IETH)) {
            extra = Completion.Extra.INVALIDATED_KEY;
            extraValue = last.invalidateKey();
        }
        CompletionOpcode kind =
                opcode.kind() == Kind.SEND ? CompletionOpcode.RECEIVE : CompletionOpcode.RECEIVE_WRITE_IMMEDIATE;
        int sourceQp = opcode.has(Header.DETH) ? last.sourceQp() : destinationQp;
        receives.recycle(receive);
        report(
                receiveCq,
                new Completion(
                        receive.id,
                        CompletionStatus.SUCCESS,
                        kind,
                        length,
                        number,
                        extra,
                        extraValue,
                        sourceQp,
                        source,
                        receiveCq.timestamp()),
                last.solicited());
    }

    /** Reports that a receive failed. */
    public void failReceive(ReceiveQueue.Receive receive, CompletionStatus status) {
        receives.recycle(receive);
        report(
                receiveCq,
                new Completion(
                        receive.id,
                        status,
                        CompletionOpcode.RECEIVE,
                        0,
                        number,
                        Completion.Extra.NONE,
                        0,
                        0,
                        null,
                        receiveCq.timestamp()),
                false);
    }

    private void report(SoftCompletionQueue cq, Completion completion, boolean solicited) {
        engine.staging.finish();
        if (!cq.add(this, completion, solicited)) {
            fail(AsyncEvent.Type.QP_FATAL, "its completion queue overflowed");
        }
    }

    private Route routeFor(AddressVector path) {
        return engine.outbox.route(pacer.usesEcn() ? Ecn.capable(path) : path, engine.link.sourcePort(number));
    }
}
