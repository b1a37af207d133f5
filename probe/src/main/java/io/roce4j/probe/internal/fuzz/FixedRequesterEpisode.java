package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.FixedDevice;
import io.roce4j.probe.internal.Needs;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.ReadResponses;
import io.roce4j.probe.internal.Retries;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.Work;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Plays the responder to a fixed device, and judges its requester by its packets alone. Whatever is lost or refused, it
 * sends each request as posted, goes back to where it is told, and ignores what answers nothing.
 */
final class FixedRequesterEpisode implements Episode {
    private static final int SLOTS = 2;
    private static final int SLOT_MTUS = FixedDevice.REGION_MTUS / SLOTS;
    private static final int ACKNOWLEDGE =
            Operation.ACKNOWLEDGE.on(Transport.RC).code();
    private static final Map<Kind, Operation> OPERATIONS = Map.of(
            Kind.SEND,
            Operation.SEND_ONLY,
            Kind.WRITE,
            Operation.WRITE_ONLY,
            Kind.READ,
            Operation.READ_REQUEST,
            Kind.ATOMIC,
            Operation.FETCH_ADD);
    private static final List<Kind> KINDS = List.of(Kind.SEND, Kind.WRITE, Kind.WRITE, Kind.READ, Kind.ATOMIC);

    /** Timers are coarse: a packet may take this many times as long as it must. */
    private static final int TIMER_SLACK = 10;

    private final FixedDevice device;
    private final Wire wire;
    private final int mtu;
    private final ExpectedMemory memory;
    private PostedWork posted;
    private int firstMsn;
    private int basePsn;
    private int requests;

    /** The oldest PSN without its answer. */
    private int unanswered;

    /** The PSN that the newest request for the oldest READ had. */
    private int askedFrom;

    /** Since the last progress. */
    private int retries;

    FixedRequesterEpisode(Session session) {
        device = session.fixed();
        wire = session.wire();
        mtu = device.wiring().mtu();
        memory = new ExpectedMemory(device.regionLength(), 0);
        posted = new PostedWork(mtu, memory);
        restart();
    }

    private void restart() {
        device.revive();
        memory.forget(0, device.regionLength());
        posted = new PostedWork(mtu, memory);
        firstMsn = device.messagesSent();
        requests = 0;
        unanswered = 0;
        askedFrom = 0;
        retries = 0;
    }

    private int outstanding() {
        return requests - posted.messagesBefore(unanswered);
    }

    @Override
    public Step invent(SplittableRandom random) {
        if (outstanding() == 0 || (outstanding() < SLOTS && Dice.chance(random, 50))) {
            return new Step.Post(Dice.pick(random, KINDS), Dice.upTo(random, SLOT_MTUS * mtu), false, false);
        }
        int within = random.nextInt(posted.endPsn() - unanswered);
        return switch (random.nextInt(retries > 0 ? 18 : 13)) {
            case 0, 1 -> new Step.Respond(ACKNOWLEDGE, within, Syndrome.NAK_SEQUENCE, 0);
            case 2 -> new Step.Respond(ACKNOWLEDGE, 0, Syndrome.rnrNak(random.nextInt(1, 14)), 0);
            case 3, 4 -> new Step.Respond(ACKNOWLEDGE, within, Syndrome.ACK, 0);
            case 5 ->
                new Step.Respond(ACKNOWLEDGE, posted.endPsn() - unanswered + Dice.upTo(random, 100), Syndrome.ACK, 0);
            case 6 -> new Step.Respond(ACKNOWLEDGE, -1 - Dice.upTo(random, 100), Syndrome.ACK, 0);
            case 7 -> new Step.Respond(ACKNOWLEDGE, 0, Syndrome.NAK_INVALID_REQUEST + random.nextInt(3), 0);
            case 8, 9, 10, 11 -> new Step.Answer();
            default -> new Step.Elapse(0);
        };
    }

    @Override
    public void perform(Step step) {
        if (step instanceof Step.Post post) {
            post(post);
        } else if (outstanding() == 0) {
            return;
        } else if (step instanceof Step.Answer) {
            answer();
        } else if (step instanceof Step.Elapse) {
            letTimerFire();
        } else if (step instanceof Step.Respond respond && respond.opcode() == ACKNOWLEDGE) {
            acknowledge(unanswered + respond.psn(), respond.syndrome());
        }
        expectSilence(wire.receive(Wait.QUIET));
    }

    private void post(Step.Post post) {
        Operation operation = OPERATIONS.get(post.kind());
        // The device's READ depth and its first credits are unknown, so only a WRITE goes behind another request.
        if (operation == null || outstanding() >= (post.kind() == Kind.WRITE ? SLOTS : 1)) {
            return;
        }
        device.require(Needs.of(operation));
        int length = post.kind() == Kind.ATOMIC ? Long.BYTES : Math.min(post.length(), SLOT_MTUS * mtu);
        Work work = new Work(
                operation,
                requests % SLOTS * SLOT_MTUS * mtu,
                length,
                Work.REMOTE_ADDRESS + 8L * requests,
                0,
                requests,
                0,
                Set.of());
        device.post(work);
        int from = posted.endPsn();
        posted.add(work);
        requests++;
        expectRequests(from, from, device.promptNanos());
    }

    private PostedWork.Entry entryAt(int psn) {
        return Objects.requireNonNull(posted.at(psn));
    }

    private boolean needsOwnResponse(int psn) {
        return entryAt(psn).work().only().kind().needsOwnResponse();
    }

    private void answer() {
        PostedWork.Entry entry = entryAt(unanswered);
        Kind kind = entry.work().only().kind();
        if (kind == Kind.READ) {
            // A requester that asked again for the whole READ is owed the whole.
            int psn = Math.max(askedFrom, entry.firstPsn());
            for (int next = retries > 0 ? psn : unanswered; next <= unanswered; next++) {
                byte[] data = Inject.payload(Psn.add(basePsn, next), posted.sizeAt(entry, next));
                wire.send(response(
                                ReadResponses.at(Position.of(next == psn, next + 1 == entry.endPsn())),
                                next,
                                Syndrome.ACK)
                        .payload(data));
                memory.store(posted.offsetAt(entry, next), data, data.length);
            }
        } else if (kind == Kind.ATOMIC) {
            wire.send(response(Operation.ATOMIC_ACKNOWLEDGE, unanswered, Syndrome.ACK)
                    .atomicAckEth(unanswered));
            memory.forget(entry.work().offset(), Long.BYTES);
        } else {
            // Some requesters take no note of an ACK inside a message.
            unanswered = entry.endPsn() - 1;
            wire.send(response(Operation.ACKNOWLEDGE, unanswered, Syndrome.ACK));
        }
        unanswered++;
        retries = 0;
    }

    private void acknowledge(int psn, int syndrome) {
        boolean ack = Syndrome.isAck(syndrome);
        if (psn < unanswered || psn >= posted.endPsn()) {
            if (ack) {
                wire.send(response(Operation.ACKNOWLEDGE, psn, syndrome));
            }
            return;
        }
        boolean passesRead =
                needsOwnResponse(unanswered) && psn >= entryAt(unanswered).endPsn();
        if (Syndrome.isFatalNak(syndrome)) {
            device.require(List.of(Need.RESET));
            wire.send(response(Operation.ACKNOWLEDGE, unanswered, syndrome));
            expectEnded();
        } else if (ack && !needsOwnResponse(unanswered)) {
            unanswered = entryAt(psn).endPsn();
            retries = 0;
            wire.send(response(Operation.ACKNOWLEDGE, unanswered - 1, Syndrome.ACK));
        } else if (retries == 0
                && device.wiring().retries().count() != 0
                && (ack ? passesRead : syndrome == Syndrome.NAK_SEQUENCE)) {
            wire.send(response(Operation.ACKNOWLEDGE, psn, syndrome));
            int earliest = entryAt(unanswered).firstPsn();
            unanswered = needsOwnResponse(unanswered) ? unanswered : psn;
            retries++;
            expectRequests(earliest, unanswered, device.promptNanos());
        } else if (retries == 0
                && Syndrome.isRnrNak(syndrome)
                && device.wiring().retries().rnrCount() != 0) {
            refuseForNow(syndrome);
        }
    }

    private void refuseForNow(int syndrome) {
        PostedWork.Entry entry = entryAt(unanswered);
        if (entry.work().only().kind() != Kind.SEND || unanswered != entry.firstPsn()) {
            return;
        }
        long delay = Syndrome.rnrDelayNanos(syndrome);
        long start = wire.nanoTime();
        wire.send(response(Operation.ACKNOWLEDGE, unanswered, syndrome));
        if (expectRequests(unanswered, unanswered, TIMER_SLACK * delay + wire.patienceNanos()) - start < delay / 2) {
            throw new Violation(Harm.ILLEGAL_REPLY, "a SEND came again in less than half the time of its RNR NAK");
        }
        answer();
    }

    private void letTimerFire() {
        device.require(List.of(Need.ACK_TIMEOUT, Need.RETRY_COUNT));
        Retries limits = device.wiring().retries();
        long longest = TIMER_SLACK * Syndrome.timeoutNanos(limits.timeout());
        if (retries < limits.count()) {
            retries++;
            expectRequests(entryAt(unanswered).firstPsn(), unanswered, longest + wire.patienceNanos());
        } else if (limits.count() < Retries.UNLIMITED_RNR) {
            device.require(List.of(Need.RESET));
            // Requesters differ on whether a NAK that brings progress uses up a retry.
            PacketView extra = wire.receiveWithin(longest);
            for (int packets = posted.endPsn() - entryAt(unanswered).firstPsn();
                    extra != null && packets > 0;
                    packets--) {
                extra = wire.receiveWithin(longest);
            }
            expectSilence(extra);
            expectEnded();
        }
    }

    private void expectEnded() {
        expectSilence(wire.receive(Wait.QUIET));
        device.markEnded();
        device.post(new Work(Operation.WRITE_ONLY, 0, 0, Work.REMOTE_ADDRESS, 0, 0, 0, Set.of()));
        expectSilence(wire.receive(Wait.QUIET));
        restart();
    }

    /** Expects every request up to the newest, starting between two PSNs, and returns when the first one came. */
    private long expectRequests(int earliest, int latest, long patience) {
        long firstCame = -1;
        for (int next = latest; next < posted.endPsn(); ) {
            PacketView packet = wire.receiveWithin(firstCame < 0 ? patience : device.promptNanos());
            if (packet == null) {
                throw new Violation(Harm.MISSING_REPLY, "expected the request with psn " + next + ", got silence");
            }
            if (requests == 1 && next == 0 && retries == 0 && firstCame < 0) {
                basePsn = packet.psn();
            }
            int psn = Psn.distance(basePsn, packet.psn());
            if (psn > next || psn < (firstCame < 0 ? earliest : next)) {
                throw new Violation(
                        Harm.ILLEGAL_REPLY,
                        "expected the request with psn " + next + ", got [" + PacketText.of(packet, basePsn) + "]");
            }
            posted.check(packet, basePsn);
            firstCame = firstCame < 0 ? wire.nanoTime() : firstCame;
            askedFrom = packet.opcode().kind() == Kind.READ ? psn : askedFrom;
            next = needsOwnResponse(psn) ? entryAt(psn).endPsn() : psn + 1;
        }
        return firstCame;
    }

    private void expectSilence(@Nullable PacketView packet) {
        if (packet != null) {
            throw new Violation(Harm.ILLEGAL_REPLY, "expected silence, got [" + PacketText.of(packet, basePsn) + "]");
        }
    }

    private PacketBuilder response(Operation operation, int psn, int syndrome) {
        return PacketBuilder.of(operation.on(Transport.RC))
                .destinationQp(device.wiring().qpNumber())
                .psn(Psn.add(basePsn, psn))
                .aeth(syndrome, Psn.add(firstMsn, posted.messagesBefore(Syndrome.isAck(syndrome) ? psn + 1 : psn)));
    }

    @Override
    public void finish() {
        while (outstanding() > 0) {
            perform(new Step.Answer());
        }
    }
}
