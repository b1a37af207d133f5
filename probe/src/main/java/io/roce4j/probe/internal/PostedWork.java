package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Key;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.QpType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the target's requester was asked to send, against which each of its packets is checked. PSNs count from its first. */
public final class PostedWork {
    /** The memory that the probe pretends to have, unless the requester has an address wired in. */
    private static final long REMOTE_ADDRESS = 0x20000000L;

    /** A request, the PSNs that it takes, and those of them that have had their own response. */
    public record Entry(int number, Step work, int firstPsn, int endPsn, BitSet answered) {
        public Kind kind() {
            return work.operation().kind();
        }
    }

    public final Connection connection;
    private final List<Entry> entries = new ArrayList<>();
    private final Map<Integer, Integer> askedFrom = new HashMap<>();
    private final Session session;
    private final int mtu;
    private final ExpectedMemory memory;
    private boolean psnKnown;

    /** Unless the probe has chosen the first PSN, the first request tells it. */
    public PostedWork(Session session, Connection qp, int mtu, ExpectedMemory memory) {
        this.session = session;
        this.mtu = mtu;
        this.memory = memory;
        connection = new Connection(
                qp.type,
                qp.qpNumber,
                qp.probeQp,
                qp.firstPsn,
                Objects.requireNonNullElse(session.settings.postAddress, REMOTE_ADDRESS));
        connection.keys.put(Key.REGION, session.settings.postKey);
        psnKnown = !session.isFixed() || session.fixed().customised;
        connection.firstMsn = session.isFixed() ? session.fixed().messagesSent : 0;
    }

    public Entry post(Step step) {
        Step work = step.copy().set(Field.RKEY, session.settings.postKey);
        work.set(Field.VA, connection.address + (session.settings.postAddress == null ? step.get(Field.AT) : 0));
        work.set(
                Field.BYTES,
                switch (work.operation().kind()) {
                    case ATOMIC -> Long.BYTES;
                    case ATOMIC_WRITE, FLUSH -> 0;
                    default -> step.get(Field.BYTES);
                });
        session.host.post(WorkDone.FIRST_REQUEST + count(), work);
        entries.add(
                new Entry(count(), work, endPsn(), endPsn() + Mtu.packets(work.get(Field.BYTES), mtu), new BitSet()));
        return entries.get(count() - 1);
    }

    /** Posts a WRITE on a QP that has ended. The device may refuse it, and must not send it. */
    public void checkEnded() {
        try {
            post(plainWrite());
        } catch (Unavailable refused) {
            return;
        }
        if (session.wire.receive(Wait.QUIET) != null) {
            throw new Violation(Harm.WRONG_STATE, "the QP still sends, and should be in ERR");
        }
    }

    public static Step plainWrite() {
        return new Step(Verb.POST).set(Field.OPERATION, Operation.WRITE_ONLY).set(Field.BYTES, Long.BYTES);
    }

    /** Gives up on a fixed device's requests. An ACK ends WRITEs and SENDs, and only a reset takes back the others. */
    public void abandon() {
        if (entries.stream()
                .anyMatch(entry -> entry.kind().needsOwnResponse() && askedFrom.containsKey(entry.number()))) {
            session.fixed().markEnded();
        } else if (psnKnown && count() > 0) {
            respond(Step.inject(Operation.ACKNOWLEDGE).set(Field.PSN, endPsn() - 1), new byte[0]);
        }
    }

    public int count() {
        return entries.size();
    }

    public int endPsn() {
        return entries.isEmpty() ? 0 : entries.get(count() - 1).endPsn();
    }

    /** The requests from this number on. */
    public List<Entry> from(int number) {
        return entries.subList(number, count());
    }

    public @Nullable Entry at(int psn) {
        int number = messagesBefore(psn);
        return psn < 0 || number == count() ? null : entries.get(number);
    }

    /** How many messages end before this PSN. */
    public int messagesBefore(int psn) {
        int number = count();
        while (number > 0 && entries.get(number - 1).endPsn() > psn) {
            number--;
        }
        return number;
    }

    /** The PSN of the newest packet that the requester has sent of this request. */
    public int askedFrom(Entry entry) {
        return askedFrom.getOrDefault(entry.number(), entry.firstPsn());
    }

    /** Where the bytes of the packet with this PSN, or of its READ response, lie in the requester's region. */
    public int offsetAt(Entry entry, int psn) {
        return entry.work().integer(Field.LOCAL) + (psn - entry.firstPsn()) * mtu;
    }

    public int sizeAt(Entry entry, int psn) {
        return Math.min(mtu, entry.work().integer(Field.BYTES) - (psn - entry.firstPsn()) * mtu);
    }

    /** The right response for a PSN. The responses to a READ start at {@code first}. */
    public Step answer(Entry entry, int psn, int first) {
        Step response = switch (entry.kind()) {
            case SEND, WRITE -> Step.inject(Operation.ACKNOWLEDGE);
            case ATOMIC -> Step.inject(Operation.ATOMIC_ACKNOWLEDGE);
            default ->
                Step.inject(PacketNames.readResponse(Position.of(psn == first, psn + 1 == entry.endPsn())))
                        .set(Field.BYTES, sizeAt(entry, psn));
        };
        return response.set(Field.PSN, psn);
    }

    /** Sends a response, with the true MSN unless it states one. */
    public PacketView respond(Step response, byte[] payload) {
        int through = response.integer(Field.PSN) + (Syndrome.isAck(response.syndrome()) ? 1 : 0);
        return session.wire.send(
                connection,
                response.has(Field.MSN) ? response : response.copy().set(Field.MSN, messagesBefore(through)),
                payload);
    }

    /** The PSN of a request packet, counted from the first. */
    public int psnOf(PacketView packet) {
        connection.firstPsn = psnKnown ? connection.firstPsn : packet.psn();
        psnKnown = true;
        return Psn.distance(connection.firstPsn, packet.psn());
    }

    /** Returns the request that has the packet's PSN, or throws unless the packet is what that calls for. */
    public Entry check(PacketView packet) {
        int psn = psnOf(packet);
        Entry entry = at(psn);
        if (entry == null) {
            throw new Violation(
                    Harm.ILLEGAL_REPLY,
                    "got [" + PacketText.of(packet, connection.firstPsn) + "], but no request has this PSN");
        }
        askedFrom.put(entry.number(), psn);
        Expectation.check(expected(entry, psn), packet, connection);
        if (packet.opcode().isSegmented()) {
            byte[] payload = packet.payload();
            memory.checkSent(offsetAt(entry, psn), payload, "a request's payload");
            memory.checkWords(offsetAt(entry, psn), payload);
        }
        return entry;
    }

    public Step expected(Entry entry, int psn) {
        Step work = entry.work();
        Opcode whole = work.opcode(QpType.RC);
        Position position = Position.of(psn == entry.firstPsn(), psn + 1 == entry.endPsn());
        Operation operation = work.operation();
        if (whole.isSegmented() && position != Position.ONLY) {
            operation = Operation.valueOf(
                    position.ends() ? operation.name().replace("ONLY", "LAST") : entry.kind() + "_" + position);
        }
        Opcode opcode = operation.on(Transport.RC);
        Step step = Step.expect(operation, psn);
        if (entry.kind() == Kind.FLUSH || entry.kind() == Kind.ATOMIC_WRITE) {
            return step;
        }
        long skipped = (long) (psn - entry.firstPsn()) * mtu;
        step.set(Field.BYTES, whole.isSegmented() ? sizeAt(entry, psn) : 0);
        if (opcode.has(Header.RETH)) {
            step.set(Field.LENGTH, work.get(Field.BYTES) - skipped);
        }
        if ((opcode.has(Header.RETH) || opcode.has(Header.ATOMIC_ETH)) && work.is(Field.BYTES)) {
            step.set(Field.VA, work.get(Field.VA) + skipped).set(Field.RKEY, work.get(Field.RKEY));
        }
        if (operation == Operation.COMPARE_SWAP) {
            step.set(Field.COMPARE, work.get(Field.COMPARE));
        }
        Field extra = opcode.has(Header.ATOMIC_ETH)
                ? Field.OPERAND
                : opcode.has(Header.IMM_DT) ? Field.IMM : opcode.has(Header.IETH) ? Field.INVALIDATE : null;
        return extra == null ? step : step.set(extra, work.get(extra));
    }
}
