package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Expectation;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Needs;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Settings;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Plays the responder to any requester. Whatever is lost or refused, that sends each request as posted, goes back to
 * where it is told, and ignores what answers nothing. Where completions can be seen, they follow the answers.
 */
final class ResendEpisode implements Episode {
    private static final int SLOTS = 2;
    private static final int SLOT_MTUS = Settings.REGION_MTUS / SLOTS;
    private static final int UNLIMITED_RETRIES = 7;

    private static final List<Operation> OPERATIONS = PacketNames.operations("send write write read fetch-add");

    private final Session session;
    private final Host host;
    private final Wire wire;
    private final int mtu;
    private final Step limits;

    /** Only a fixed device's timer runs, so that a slow probe draws no resends from the others. */
    private final boolean timed;

    private PostedWork posted;
    private int completed;

    /** The oldest PSN without its answer. */
    private int unanswered;

    /** Since the last progress. */
    private int retries;

    ResendEpisode(Session session, int mtu) {
        this.session = session;
        this.mtu = mtu;
        host = session.host;
        wire = session.wire;
        limits = session.settings.retries;
        timed = session.isFixed() && host.meets(Need.ACK_TIMEOUT) && host.meets(Need.RETRY_COUNT);
        restart();
    }

    private void restart() {
        if (session.isFixed()) {
            posted = PostedWork.onFixedQp(session);
        } else {
            host.releaseAll();
            ExpectedMemory memory = host.fill(Settings.REGION_MTUS * mtu, 0);
            host.register(0, 0, 0, memory.length(), Set.of(Access.LOCAL_WRITE));
            Step setup = Host.plainQp(mtu).setAll(limits).set(Field.ACK_TIMEOUT, 0);
            posted = new PostedWork(
                    session, host.createQp(0, setup.set(Field.FIRST_PSN, Psn.MASK - 8), 0x3000), mtu, memory);
        }
        completed = 0;
        unanswered = 0;
        retries = 0;
    }

    private int outstanding() {
        return posted.count() - posted.messagesBefore(unanswered);
    }

    @Override
    public Step invent(SplittableRandom random) {
        if (outstanding() == 0 || (outstanding() < SLOTS && Dice.chance(random, 50))) {
            int length = Dice.upTo(random, SLOT_MTUS * mtu) & (host.meets(Need.PADDING) ? -1 : -4);
            return Step.of(Verb.POST, 0, length == 0 && !host.meets(Need.EMPTY) ? 4 : length)
                    .set(Field.OPERATION, Dice.pick(random, OPERATIONS));
        }
        int within = random.nextInt(posted.endPsn() - unanswered);
        return switch (random.nextInt(!timed ? 12 : retries > 0 ? 18 : 13)) {
            case 0, 1 -> acknowledgement(within, Syndrome.NAK_SEQUENCE);
            case 2 -> acknowledgement(0, Syndrome.rnrNak(random.nextInt(1, 14)));
            case 3, 4 -> acknowledgement(within, Syndrome.ACK).set(Field.BAD_ICRC, Dice.chance(random, 25));
            case 5 -> acknowledgement(posted.endPsn() - unanswered + Dice.upTo(random, 100), Syndrome.ACK);
            case 6 -> acknowledgement(-1 - Dice.upTo(random, 100), Syndrome.ACK);
            case 7 -> acknowledgement(0, Syndrome.NAK_INVALID_REQUEST + random.nextInt(3));
            case 8, 9, 10, 11 -> new Step(Verb.ANSWER);
            default -> new Step(Verb.WAIT);
        };
    }

    static Step acknowledgement(int ahead, int syndrome) {
        return Step.inject(Operation.ACKNOWLEDGE).set(Field.AHEAD, ahead).set(Field.SYNDROME, syndrome);
    }

    @Override
    public void perform(Step step) {
        if (step.verb == Verb.POST) {
            post(step);
        } else if (outstanding() == 0) {
            return;
        } else if (step.verb == Verb.ANSWER) {
            answer();
        } else if (step.verb == Verb.WAIT && timed) {
            letTimerFire();
        } else if (step.verb == Verb.INJECT && step.operation() == Operation.ACKNOWLEDGE) {
            Needs.of(step).forEach(host::require);
            if (step.is(Field.BAD_ICRC)) {
                posted.respond(step.copy().set(Field.PSN, unanswered), new byte[0]);
            } else {
                acknowledge(unanswered + step.integer(Field.AHEAD), step.syndrome());
            }
        }
        Expectation.check(Step.SILENCE, wire.receive(Wait.QUIET), posted.connection);
        for (; host.meets(Need.COMPLETIONS) && completed < posted.messagesBefore(unanswered); completed++) {
            WorkDone done = host.poll(0, Wait.PATIENT);
            if (done == null || done.id() != WorkDone.FIRST_REQUEST + completed || !done.succeeded()) {
                throw WorkDone.unexpected("request " + completed + " to succeed", done);
            }
        }
        host.expectNoCompletion(0);
    }

    private void post(Step step) {
        // The device's READ depth and its first credits are unknown, so only a WRITE goes behind another request.
        if (OPERATIONS.contains(step.operation())
                && outstanding() < (step.operation() == Operation.WRITE_ONLY ? SLOTS : 1)) {
            Needs.of(step).forEach(host::require);
            long number = posted.count();
            Step work = Step.of(Verb.POST, 8 * number, Math.min(step.get(Field.BYTES), (long) SLOT_MTUS * mtu));
            work.set(Field.OPERATION, step.operation()).set(Field.OPERAND, number);
            int from = posted.post(work.set(Field.LOCAL, number % SLOTS * SLOT_MTUS * mtu))
                    .firstPsn();
            expectRequests(from, from, host.promptNanos());
        }
    }

    private void answer() {
        PostedWork.Entry entry = posted.get(unanswered);
        // Some requesters take no note of an ACK inside a message.
        unanswered = entry.kind().needsOwnResponse() ? unanswered : entry.endPsn() - 1;
        // A requester that asked again for the whole READ is owed the whole.
        int first = posted.askedFrom(entry);
        for (int psn = entry.kind() == Kind.READ && retries > 0 ? first : unanswered; psn <= unanswered; psn++) {
            Step response = posted.answer(entry, psn, first).set(Field.VALUE, psn);
            byte[] data = response.payload(psn);
            posted.respond(response, data);
            posted.memory.store(posted.offsetAt(entry, psn), data);
        }
        if (entry.kind() == Kind.ATOMIC) {
            posted.memory.expectWord(entry.work().integer(Field.LOCAL), unanswered);
        }
        unanswered++;
        retries = 0;
    }

    private void acknowledge(int psn, int syndrome) {
        boolean ack = Syndrome.isAck(syndrome);
        PostedWork.Entry oldest = posted.get(unanswered);
        boolean awaitsResponse = oldest.kind().needsOwnResponse();
        boolean mayRetry = retries == 0 && host.meets(Need.RETRANSMISSION);
        if (psn < unanswered || psn >= posted.endPsn()) {
            if (ack) {
                send(psn, syndrome);
            }
        } else if (Syndrome.isFatalNak(syndrome)) {
            host.require(Need.RESET);
            send(unanswered, syndrome);
            expectEnded(null);
        } else if (ack && !awaitsResponse) {
            unanswered = posted.get(psn).endPsn();
            retries = 0;
            send(unanswered - 1, Syndrome.ACK);
        } else if (mayRetry
                && limits.get(Field.RETRY_COUNT, 1) > 0
                && (ack ? psn >= oldest.endPsn() : syndrome == Syndrome.NAK_SEQUENCE)) {
            send(psn, syndrome);

            unanswered = awaitsResponse ? unanswered : psn;
            retries++;
            expectRequests(oldest.firstPsn(), unanswered, host.promptNanos());
        } else if (mayRetry
                && Syndrome.isRnrNak(syndrome)
                && limits.get(Field.RNR_RETRY, 1) > 0
                && oldest.kind() == Kind.SEND
                && unanswered == oldest.firstPsn()) {
            long delay = Syndrome.rnrDelayNanos(syndrome);
            long start = wire.nanoTime();
            send(unanswered, syndrome);
            Harm.ILLEGAL_REPLY.raiseIf(
                    expectRequests(unanswered, unanswered, session.settings.latest(delay)) - start < delay / 2,
                    "a SEND came again in less than half the time of its RNR NAK");
            answer();
        }
    }

    private void send(int psn, int syndrome) {
        posted.respond(acknowledgement(0, syndrome).set(Field.PSN, psn), new byte[0]);
    }

    private void letTimerFire() {
        long longest = session.settings.latest(session.fixed().timerNanos);
        int oldest = posted.get(unanswered).firstPsn();
        if (retries < limits.get(Field.RETRY_COUNT)) {
            retries++;
            expectRequests(oldest, unanswered, longest);
        } else if (limits.get(Field.RETRY_COUNT) < UNLIMITED_RETRIES) {
            host.require(Need.RESET);
            // Requesters differ on whether a NAK that brings progress uses up a retry.
            PacketView extra = wire.receiveWithin(longest);
            for (int packets = posted.endPsn() - oldest; extra != null && packets > 0; packets--) {
                extra = wire.receiveWithin(longest);
            }
            expectEnded(extra);
        }
    }

    private void expectEnded(@Nullable PacketView extra) {
        Expectation.check(Step.SILENCE, extra != null ? extra : wire.receive(Wait.QUIET), posted.connection);
        if (session.isFixed()) {
            session.fixed().markEnded();
        }
        posted.checkEnded();
        restart();
    }

    /** Expects every request up to the newest, starting between two PSNs, and returns when the first one came. */
    private long expectRequests(int earliest, int latest, long patience) {
        long firstCame = -1;
        for (int next = latest; next < posted.endPsn(); ) {
            PacketView packet = wire.receiveWithin(firstCame < 0 ? patience : host.promptNanos());
            int psn = packet == null ? Integer.MAX_VALUE : posted.psnOf(packet);
            if (psn > next || psn < (firstCame < 0 ? earliest : next)) {
                Expectation.check(posted.expected(next), packet, posted.connection);
            }
            posted.check(Objects.requireNonNull(packet));
            firstCame = firstCame < 0 ? wire.nanoTime() : firstCame;
            next = posted.after(psn);
        }
        return firstCame;
    }

    @Override
    public void finish() {
        while (outstanding() > 0) {
            perform(new Step(Verb.ANSWER));
        }
    }
}
