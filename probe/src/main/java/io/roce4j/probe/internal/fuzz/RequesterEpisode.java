package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpType;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Feeds our own RC requester right and wrong responses. Whatever it gets, each request completes once and in order,
 * succeeds only if the responses justify that, and touches no memory but its own buffer while it is outstanding.
 */
final class RequesterEpisode implements Episode {
    private static final int PROBE_QP = 0x2000;
    private static final int MOST_OUTSTANDING = 6;
    private static final int LONGEST_MTUS = 3;
    private static final int GUARD = 8;
    private static final Duration EVERY_TIMEOUT = Duration.ofSeconds(60);
    private static final List<Operation> OPERATIONS =
            PacketNames.operations("send write write read read fetch-add atomic-write flush");

    private final Session session;
    private final Host host;
    private final int mtu;
    private final ExpectedMemory memory;
    private final Bystander bystander;
    private final Deque<PostedWork.Entry> outstanding = new ArrayDeque<>();
    private @Nullable PostedWork qp;
    private int sentPsns;
    private int acknowledgedPsns;
    private int nextAnswer;
    private boolean ended;

    /** Whether every response so far was right and prompt, so that no request may fail. */
    private boolean honest;

    RequesterEpisode(Session session, int mtu) {
        this.session = session;
        this.mtu = mtu;
        host = session.host;
        int length = MOST_OUTSTANDING * (LONGEST_MTUS * mtu + GUARD);
        memory = host.fill(length + Bystander.MEMORY, 0);
        bystander = new Bystander(session, memory, new Grant());
        host.register(0, 0, 0, length, Set.of(Access.LOCAL_WRITE));
    }

    @Override
    public Step invent(SplittableRandom random) {
        if (qp == null || (ended && Dice.chance(random, 70)) || random.nextInt(400) == 0) {
            return new Step(Verb.OPEN_QP)
                    .set(Field.FIRST_PSN, Dice.psn(random))
                    .set(Field.READ_DEPTH, random.nextInt(1, 4));
        }
        if (outstanding.size() < MOST_OUTSTANDING && Dice.chance(random, outstanding.isEmpty() ? 90 : 20)) {
            return new Step(Verb.POST)
                    .set(Field.OPERATION, Dice.pick(random, OPERATIONS))
                    .set(Field.BYTES, Dice.upTo(random, random.nextBoolean() ? mtu : LONGEST_MTUS * mtu))
                    .set(Field.UNSIGNALED, Dice.chance(random, 15))
                    .set(Field.FENCE, Dice.chance(random, 10));
        }
        if (Dice.chance(random, 3)) {
            return new Step(Verb.WAIT).set(Field.TIME, 1000L << random.nextInt(18));
        }
        Step right = rightResponse(qp);
        if (right != null && Dice.chance(random, 80)) {
            return new Step(Verb.ANSWER);
        }
        Step step = right != null ? right.unset(Field.PSN) : Step.inject(Operation.ACKNOWLEDGE);
        Opcode anyResponse =
                Opcode.of(Operation.READ_RESPONSE_FIRST.on(Transport.RC).code() + random.nextInt(6));
        int nak = random.nextBoolean()
                ? Syndrome.NAK_SEQUENCE
                : random.nextBoolean() ? Syndrome.rnrNak(random.nextInt(1, 20)) : random.nextInt(0x70);
        int ahead = Dice.chance(random, 90) ? random.nextInt(-2, 8) : random.nextInt();
        return switch (random.nextInt(7)) {
            case 0, 1 -> step.set(Field.AHEAD, ahead);
            case 2 -> step.opcode(anyResponse, QpType.RC);
            case 3 ->
                step.set(Field.BYTES, Dice.resize(random, step.get(Field.BYTES)))
                        .set(Field.SYNDROME, Dice.chance(random, 80) ? Syndrome.ACK : nak);
            case 4, 5 -> ResendEpisode.acknowledgement(random.nextBoolean() ? 0 : ahead, nak);
            default ->
                ResendEpisode.acknowledgement(ahead, random.nextInt(0x20))
                        .opcode(Dice.chance(random, 90) ? anyResponse : Opcode.CNP, QpType.RC)
                        .set(Field.BYTES, random.nextBoolean() ? 0 : mtu);
        };
    }

    @Override
    public void perform(Step step) {
        PostedWork posted = step.verb == Verb.OPEN_QP ? open(step) : qp;
        if (posted == null) {
            return;
        }
        Step right = step.verb == Verb.ANSWER ? rightResponse(posted) : null;
        if (right != null) {
            respond(posted, right);
            nextAnswer++;
        } else if (step.verb == Verb.POST && outstanding.size() < MOST_OUTSTANDING) {
            // The last free place takes a signalled request, or nothing would ever show that the others are done.
            outstanding.add(posted.post(step.copy()
                    .set(Field.BYTES, Math.min(step.integer(Field.BYTES), LONGEST_MTUS * mtu))
                    .set(Field.LOCAL, (long) posted.count() % MOST_OUTSTANDING * (LONGEST_MTUS * mtu + GUARD))
                    .set(Field.UNSIGNALED, step.is(Field.UNSIGNALED) && outstanding.size() < MOST_OUTSTANDING - 1)));
        } else if (step.verb == Verb.INJECT && !step.opcode(QpType.RC).kind().isRequest()) {
            honest = false;
            respond(posted, step.copy());
        } else if (step.verb == Verb.WAIT) {
            honest = false;
            session.wire.pause(step.get(Field.TIME));
        }
        observe(posted);
    }

    private PostedWork open(Step step) {
        if (qp != null) {
            host.destroyQp(0);
        }
        Step setup = Host.plainQp(mtu)
                .set(Field.FIRST_PSN, step.get(Field.FIRST_PSN))
                .set(Field.READ_DEPTH, step.get(Field.READ_DEPTH));
        qp = new PostedWork(session, host.createQp(0, setup, PROBE_QP), mtu, memory);
        outstanding.clear();
        sentPsns = 0;
        acknowledgedPsns = 0;
        nextAnswer = 0;
        ended = false;
        honest = true;
        return qp;
    }

    private PostedWork.@Nullable Entry outstandingAt(PostedWork posted, int psn) {
        PostedWork.Entry entry = posted.at(psn);
        return entry == null || entry.number() < posted.count() - outstanding.size() ? null : entry;
    }

    private @Nullable Step rightResponse(PostedWork posted) {
        PostedWork.Entry entry = nextAnswer < sentPsns ? outstandingAt(posted, nextAnswer) : null;
        return entry == null ? null : posted.answer(entry, nextAnswer, entry.firstPsn());
    }

    /** What the responses with this PSN carry. */
    private static Step contents(Step response, int psn) {
        return response.set(Field.VALUE, psn).set(Field.PATTERN, psn & (Step.PATTERNS - 1));
    }

    private void respond(PostedWork posted, Step response) {
        Opcode opcode = response.opcode(QpType.RC);
        int psn = Psn.distance(0, Psn.add(nextAnswer, response.integer(Field.AHEAD)));
        contents(response, psn).unset(Field.AHEAD).set(Field.PSN, psn);
        posted.respond(response.set(Field.MSN, 0).set(Field.ACKREQ, 0), response.payload(0));
        boolean positive = !opcode.has(Header.AETH) || Syndrome.isAck(response.syndrome());
        if (!opcode.kind().isResponse() || opcode.transport() != Transport.RC || psn >= sentPsns + (positive ? 0 : 1)) {
            return;
        }
        acknowledgedPsns = Math.max(acknowledgedPsns, positive ? psn + 1 : psn);
        PostedWork.Entry entry = outstandingAt(posted, psn);
        if (entry != null
                && positive
                && opcode.kind() == posted.answer(entry, psn, psn).operation().kind()
                && (entry.kind() == Kind.ATOMIC || response.get(Field.BYTES) == posted.sizeAt(entry, psn))) {
            entry.answered().set(psn - entry.firstPsn());
        }
    }

    private void observe(PostedWork posted) {
        Wire wire = session.wire;
        for (PacketView request = wire.receive(Wait.NONE); request != null; request = wire.receive(Wait.NONE)) {
            int psn = posted.psnOf(request);
            PostedWork.Entry entry = posted.check(request);
            if (outstandingAt(posted, psn) == null || request.destinationQp() != PROBE_QP) {
                throw Harm.ILLEGAL_REPLY.of("no outstanding request explains the packet with psn " + psn);
            }
            sentPsns = Math.max(sentPsns, entry.kind() == Kind.READ ? entry.endPsn() : psn + 1);
            nextAnswer = Math.min(nextAnswer, psn);
        }
        outstanding.forEach(entry -> memory.forget(
                entry.work().integer(Field.LOCAL),
                entry.kind().needsOwnResponse() ? entry.work().integer(Field.BYTES) : 0));
        host.check(memory);
        for (WorkDone done = host.poll(0, Wait.NONE); done != null; done = host.poll(0, Wait.NONE)) {
            complete(posted, done);
        }
        for (PostedWork.Entry entry : outstanding) {
            if (ended || (honest && !entry.isUnsignaled() && entry.endPsn() <= nextAnswer)) {
                throw Harm.MISSING_COMPLETION.of(
                        "a " + entry.kind() + " that was " + (ended ? "flushed" : "answered") + " did not complete");
            }
        }
        Harm.WRONG_STATE.raiseIf(
                !outstanding.isEmpty() && host.hasEnded(0), "the QP is in ERR, and no request has failed");
    }

    private void complete(PostedWork posted, WorkDone done) {
        long number = done.id() - WorkDone.FIRST_REQUEST;
        PostedWork.Entry entry = outstanding.poll();
        while (entry != null && entry.number() < number && entry.isUnsignaled() && !ended) {
            checkSuccess(posted, entry);
            entry = outstanding.poll();
        }
        if (entry == null || entry.number() != number || (done.succeeded() && entry.isUnsignaled())) {
            throw Harm.EXTRA_COMPLETION.of("a completion came out of turn: " + done);
        }
        boolean flushed = done.status() == CompletionStatus.FLUSHED.code();
        if (ended ? !flushed : !done.succeeded() && (honest || flushed)) {
            throw Harm.WRONG_COMPLETION.of("nothing justifies this of a " + entry.kind() + ": " + done);
        }
        if (done.succeeded()) {
            checkSuccess(posted, entry);
        }
        ended |= !done.succeeded();
        nextAnswer = Math.max(nextAnswer, entry.endPsn());
    }

    private void checkSuccess(PostedWork posted, PostedWork.Entry entry) {
        Kind kind = entry.kind();
        boolean justified = kind.needsOwnResponse()
                ? entry.answered().cardinality() == entry.endPsn() - entry.firstPsn()
                : acknowledgedPsns >= entry.endPsn();
        for (int psn = entry.firstPsn(); kind.needsOwnResponse() && psn < entry.endPsn(); psn++) {
            byte[] bytes = contents(posted.answer(entry, psn, psn), psn).payload(0);
            int at = posted.offsetAt(entry, psn);
            justified &= Arrays.equals(memory.read(at, bytes.length), bytes)
                    && (kind != Kind.ATOMIC || memory.word(at) == psn || memory.word(at) == Long.reverseBytes(psn));
        }
        if (!justified) {
            throw Harm.WRONG_COMPLETION.of(
                    "a " + kind + " succeeded without the responses, or the bytes, that it needs");
        }
    }

    @Override
    public void finish() {
        perform(new Step(Verb.WAIT).set(Field.TIME, EVERY_TIMEOUT.toNanos()));
        Harm.HANG.raiseIf(
                outstanding.stream().anyMatch(entry -> !entry.isUnsignaled()),
                "a request is still outstanding after every timeout has passed");
        bystander.check();
    }
}
