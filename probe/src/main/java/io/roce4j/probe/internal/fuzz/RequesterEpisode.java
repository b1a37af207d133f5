package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.ReadResponses;
import io.roce4j.probe.internal.SelfHost;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Feeds our own RC requester right and wrong responses. Whatever it gets, each request completes once and in order,
 * succeeds only if the responses justify that, and touches no memory but its own buffer while it is outstanding.
 */
final class RequesterEpisode implements Episode {
    private static final int QP = 0;
    private static final int PROBE_QP = 0x2000;
    private static final int MOST_OUTSTANDING = 6;
    private static final int LONGEST_MTUS = 3;
    private static final int GUARD = 8;
    private static final Duration EVERY_TIMEOUT = Duration.ofSeconds(60);
    private static final RemoteAddress REMOTE = new RemoteAddress(0x7000, 0x1234);
    private static final List<Kind> KINDS = List.of(
            Kind.SEND, Kind.WRITE, Kind.WRITE, Kind.READ, Kind.READ, Kind.ATOMIC, Kind.ATOMIC_WRITE, Kind.FLUSH);

    /** PSNs are counted from the connection's first. */
    private record Work(long id, Step.Post post, int offset, int length, int firstPsn, int psnCount, BitSet answered) {
        int endPsn() {
            return firstPsn + psnCount;
        }
    }

    private final SelfHost host;
    private final Wire wire;
    private final int mtu;
    private final Shadow shadow;
    private final Bystander bystander;
    private final int key;
    private final Deque<Work> outstanding = new ArrayDeque<>();
    private @Nullable QueuePair qp;
    private int basePsn;
    private long nextId;
    private int postedPsns;
    private int sentPsns;
    private int acknowledgedPsns;
    private int nextAnswer;
    private boolean ended;

    /** Whether every response so far was right and prompt, so that no request may fail. */
    private boolean honest;

    RequesterEpisode(Session session, int mtu) {
        this.mtu = mtu;
        host = session.self();
        wire = session.wire();
        int memory = MOST_OUTSTANDING * slotLength();
        shadow = new Shadow(host, memory + Bystander.MEMORY);
        bystander = new Bystander(session, shadow);
        key = host.register(0, 0, 0, memory, EnumSet.of(Access.LOCAL_WRITE));
    }

    private int slotLength() {
        return LONGEST_MTUS * mtu + GUARD;
    }

    @Override
    public Step invent(SplittableRandom random) {
        if (qp == null || (ended && Dice.chance(random, 70)) || random.nextInt(400) == 0) {
            return new Step.OpenQp(
                    QP, QpType.RC, 0, false, Dice.psn(random), Set.of(), 1 + random.nextInt(3), 1, false);
        }
        if (outstanding.size() < MOST_OUTSTANDING && Dice.chance(random, outstanding.isEmpty() ? 90 : 20)) {
            return new Step.Post(
                    Dice.pick(random, KINDS),
                    Dice.upTo(random, random.nextBoolean() ? mtu : LONGEST_MTUS * mtu),
                    Dice.chance(random, 15),
                    Dice.chance(random, 10));
        }
        if (Dice.chance(random, 3)) {
            return new Step.Elapse(1 << random.nextInt(18));
        }
        Step.Respond right = rightResponse();
        if (right != null && Dice.chance(random, 80)) {
            return new Step.Answer();
        }
        Step.Respond model = right != null
                ? right
                : new Step.Respond(Operation.ACKNOWLEDGE.on(Transport.RC).code(), 0, Syndrome.ACK, 0);
        int anyResponse = Operation.READ_RESPONSE_FIRST.on(Transport.RC).code() + random.nextInt(6);
        int nak = random.nextBoolean()
                ? Syndrome.NAK_SEQUENCE
                : random.nextBoolean() ? Syndrome.rnrNak(random.nextInt(1, 20)) : random.nextInt(0x70);
        int psn = Dice.chance(random, 90) ? random.nextInt(-2, 8) : random.nextInt();
        int size = (int) Math.max(0, Math.min(Inject.MOST_PAYLOAD, model.payload() + Dice.nudge(random)));
        return switch (random.nextInt(7)) {
            case 0, 1 -> new Step.Respond(model.opcode(), psn, model.syndrome(), model.payload());
            case 2 -> new Step.Respond(anyResponse, 0, model.syndrome(), model.payload());
            case 3 -> new Step.Respond(model.opcode(), 0, Dice.chance(random, 80) ? model.syndrome() : nak, size);
            case 4, 5 ->
                new Step.Respond(Operation.ACKNOWLEDGE.on(Transport.RC).code(), random.nextBoolean() ? 0 : psn, nak, 0);
            default ->
                new Step.Respond(
                        Dice.chance(random, 90) ? anyResponse : Opcode.CNP.code(),
                        psn,
                        random.nextInt(0x20),
                        random.nextBoolean() ? 0 : mtu);
        };
    }

    @Override
    public void perform(Step step) {
        if (step instanceof Step.OpenQp open) {
            open(open);
        }
        QueuePair pair = qp;
        if (pair == null) {
            return;
        }
        Step.Respond right = step instanceof Step.Answer ? rightResponse() : null;
        if (right != null) {
            respond(pair, right);
            nextAnswer++;
        } else if (step instanceof Step.Post post) {
            post(pair, post);
        } else if (step instanceof Step.Respond wrong
                && !Opcode.of(wrong.opcode()).kind().isRequest()) {
            honest = false;
            respond(pair, wrong);
        } else if (step instanceof Step.Elapse elapse) {
            honest = false;
            host.network().advance(Duration.ofNanos(1000L * elapse.micros()));
        }
        observe(pair);
    }

    private void open(Step.OpenQp step) {
        if (qp != null) {
            host.destroyQp(QP);
        }
        host.createQp(
                QP,
                new QpSetup(
                        QpType.RC, 0, false, 1, mtu, PROBE_QP, step.firstPsn(), Set.of(), step.readDepth(), 1, false));
        qp = host.queuePair(QP);
        outstanding.clear();
        basePsn = step.firstPsn();
        postedPsns = 0;
        sentPsns = 0;
        acknowledgedPsns = 0;
        nextAnswer = 0;
        ended = false;
        honest = true;
    }

    private void post(QueuePair pair, Step.Post post) {
        if (outstanding.size() >= MOST_OUTSTANDING) {
            return;
        }
        int length = switch (post.kind()) {
            case ATOMIC -> Long.BYTES;
            case ATOMIC_WRITE, FLUSH -> 0;
            default -> Math.min(post.length(), LONGEST_MTUS * mtu);
        };
        int offset = (int) (nextId % MOST_OUTSTANDING) * slotLength();
        Sge buffer = new Sge(Host.BASE + offset, length, key);
        SendRequest request = switch (post.kind()) {
            case SEND -> SendRequest.send(buffer);
            case WRITE -> SendRequest.write(buffer, REMOTE);
            case READ -> SendRequest.read(buffer, REMOTE);
            case ATOMIC -> SendRequest.fetchAdd(buffer, REMOTE, 1);
            case ATOMIC_WRITE -> SendRequest.atomicWrite(REMOTE, 1);
            default -> SendRequest.flush(REMOTE, Long.BYTES, false);
        };
        // The last free place takes a signalled request, or nothing would ever show that the others are done.
        boolean unsignaled = post.unsignaled() && outstanding.size() < MOST_OUTSTANDING - 1;
        pair.post(request.id(nextId).signaled(!unsignaled).fenced(post.fenced()));
        Step.Post posted = new Step.Post(post.kind(), length, unsignaled, post.fenced());
        outstanding.add(new Work(nextId++, posted, offset, length, postedPsns, Mtu.packets(length, mtu), new BitSet()));
        postedPsns += Mtu.packets(length, mtu);
    }

    private @Nullable Work workAt(int psn) {
        for (Work work : outstanding) {
            if (psn >= work.firstPsn() && psn < work.endPsn()) {
                return work;
            }
        }
        return null;
    }

    private int sizeOf(Work work, int psn) {
        return Math.min(mtu, work.length() - (psn - work.firstPsn()) * mtu);
    }

    private Step.@Nullable Respond rightResponse() {
        Work work = nextAnswer < sentPsns ? workAt(nextAnswer) : null;
        if (work == null) {
            return null;
        }
        Operation operation = switch (work.post().kind()) {
            case SEND, WRITE -> Operation.ACKNOWLEDGE;
            case ATOMIC -> Operation.ATOMIC_ACKNOWLEDGE;
            default -> ReadResponses.at(Position.of(nextAnswer == work.firstPsn(), nextAnswer == work.endPsn() - 1));
        };
        int payload = operation.kind() == Kind.READ_RESPONSE ? sizeOf(work, nextAnswer) : 0;
        return new Step.Respond(operation.on(Transport.RC).code(), 0, Syndrome.ACK, payload);
    }

    private void respond(QueuePair pair, Step.Respond response) {
        Opcode opcode = Opcode.of(response.opcode());
        int psn = Psn.distance(basePsn, Psn.add(basePsn, nextAnswer + response.psn()));
        wire.send(PacketBuilder.of(opcode)
                .destinationQp(pair.number())
                .psn(Psn.add(basePsn, psn))
                .aeth(response.syndrome(), 0)
                .atomicAckEth(psn)
                .payload(Inject.payload(psn, response.payload())));
        boolean positive = !opcode.has(Header.AETH) || Syndrome.isAck(response.syndrome() & 0xFF);
        if (!opcode.kind().isResponse() || opcode.transport() != Transport.RC || psn >= sentPsns + (positive ? 0 : 1)) {
            return;
        }
        acknowledgedPsns = Math.max(acknowledgedPsns, positive ? psn + 1 : psn);
        Work work = workAt(psn);
        if (work != null
                && positive
                && (work.post().kind() == Kind.ATOMIC
                        ? opcode.kind() == Kind.ATOMIC_ACKNOWLEDGE
                        : opcode.kind() == Kind.READ_RESPONSE && response.payload() == sizeOf(work, psn))) {
            work.answered().set(psn - work.firstPsn());
        }
    }

    private void observe(QueuePair pair) {
        for (PacketView request = wire.receive(Wait.NONE); request != null; request = wire.receive(Wait.NONE)) {
            checkRequest(request);
        }
        for (Work work : outstanding) {
            shadow.adopt(work.offset(), work.post().kind().needsOwnResponse() ? work.length() : 0);
        }
        shadow.check();
        pair.config().sendCq().drain().forEach(this::complete);
        for (Work work : outstanding) {
            if (ended || (honest && !work.post().unsignaled() && work.endPsn() <= nextAnswer)) {
                throw new Violation(
                        Harm.MISSING_COMPLETION,
                        "a " + work.post().kind() + " that was " + (ended ? "flushed" : "answered")
                                + " did not complete");
            }
        }
        if (ended != (pair.state() == QpState.ERR) && !outstanding.isEmpty()) {
            throw new Violation(Harm.WRONG_STATE, "the QP is in ERR, and no request has failed");
        }
    }

    private void checkRequest(PacketView request) {
        int psn = Psn.distance(basePsn, request.psn());
        Work work = workAt(psn);
        if (work == null || request.opcode().kind() != work.post().kind() || request.destinationQp() != PROBE_QP) {
            throw new Violation(
                    Harm.ILLEGAL_REPLY, "no outstanding request explains [" + PacketText.of(request, basePsn) + "]");
        }
        if (request.opcode().isSegmented()
                && (request.payloadLength() != sizeOf(work, psn)
                        || !shadow.holds(work.offset() + (psn - work.firstPsn()) * mtu, request.payload()))) {
            throw new Violation(
                    Harm.MEMORY_DISCLOSED,
                    "a request carries other bytes than its buffer: " + PacketText.of(request, basePsn));
        }
        sentPsns = Math.max(sentPsns, work.post().kind() == Kind.READ ? work.endPsn() : psn + 1);
        nextAnswer = Math.min(nextAnswer, psn);
    }

    private void complete(Completion done) {
        Work work = outstanding.poll();
        for (; work != null && work.id() < done.id() && work.post().unsignaled() && !ended; work = outstanding.poll()) {
            checkSuccess(work);
        }
        if (work == null
                || work.id() != done.id()
                || (done.isSuccess() && work.post().unsignaled())) {
            throw new Violation(
                    Harm.EXTRA_COMPLETION, "a completion with status " + done.status() + " came out of turn");
        }
        if (ended
                ? done.status() != CompletionStatus.FLUSHED
                : !done.isSuccess() && (honest || done.status() == CompletionStatus.FLUSHED)) {
            throw new Violation(
                    Harm.WRONG_COMPLETION,
                    "nothing justifies the status " + done.status() + " of a "
                            + work.post().kind());
        }
        if (done.isSuccess()) {
            checkSuccess(work);
        } else {
            ended = true;
        }
        nextAnswer = Math.max(nextAnswer, work.endPsn());
    }

    private void checkSuccess(Work work) {
        Kind kind = work.post().kind();
        boolean justified = kind.needsOwnResponse()
                ? work.answered().cardinality() == work.psnCount()
                : acknowledgedPsns >= work.endPsn();
        for (int psn = work.firstPsn(); kind == Kind.READ && psn < work.endPsn(); psn++) {
            justified &=
                    shadow.holds(work.offset() + (psn - work.firstPsn()) * mtu, Inject.payload(psn, sizeOf(work, psn)));
        }
        if (kind == Kind.ATOMIC) {
            justified &= shadow.holds(
                    work.offset(),
                    ByteBuffer.allocate(Long.BYTES)
                            .order(ByteOrder.nativeOrder())
                            .putLong(work.firstPsn())
                            .array());
        }
        if (!justified) {
            throw new Violation(
                    Harm.WRONG_COMPLETION,
                    "a " + kind + " succeeded without the responses, or the bytes, that it needs");
        }
    }

    @Override
    public void finish() {
        QueuePair pair = qp;
        if (pair != null) {
            honest = false;
            host.network().advance(EVERY_TIMEOUT);
            observe(pair);
            if (outstanding.stream().anyMatch(work -> !work.post().unsignaled())) {
                throw new Violation(Harm.HANG, "a request is still outstanding after every timeout has passed");
            }
        }
        bystander.check();
    }
}
