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
import io.roce4j.probe.Key;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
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

    private static final List<Field> OPERANDS = Field.named("operand compare imm invalidate");

    /** A request, the PSNs that it takes, and those of them that have had their own response. */
    public record Entry(int number, Step work, int firstPsn, int endPsn, BitSet answered) {
        public boolean isUnsignaled() {
            return work.is(Field.UNSIGNALED);
        }

        public Kind kind() {
            return work.operation().kind();
        }
    }

    public final Connection connection;
    private final List<Entry> entries = new ArrayList<>();
    private final Map<Integer, Integer> askedFrom = new HashMap<>();
    private final Session session;
    private final int mtu;
    public final ExpectedMemory memory;
    private boolean psnKnown;

    /** Unless the probe has chosen the first PSN, the first request tells it. */
    public PostedWork(Session session, Connection qp, int mtu, ExpectedMemory memory) {
        this.session = session;
        this.mtu = mtu;
        this.memory = memory;
        long address = Objects.requireNonNullElse(session.settings.postAddress, REMOTE_ADDRESS);
        connection = new Connection(qp.type, qp.qpNumber, qp.probeQp, qp.firstPsn, address);
        connection.keys.put(Key.REGION, session.settings.postKey);
        psnKnown = !session.isFixed() || session.fixed().customised;
        connection.firstMsn = session.isFixed() ? session.fixed().messagesSent : 0;
    }

    /** The requester of a fixed device, after a reset if it needs one. */
    public static PostedWork onFixedQp(Session session) {
        ExpectedMemory memory = new ExpectedMemory(session.fixed().regionLength, 0);
        Connection qp = session.fixed().open(new Step(Verb.SET), memory, false, false);
        return new PostedWork(session, qp, session.settings.mtu, memory);
    }

    public Entry post(Step step) {
        Step work = step.copy().set(Field.RKEY, session.settings.postKey);
        work.set(Field.VA, connection.address + (session.settings.postAddress == null ? step.get(Field.AT) : 0));
        Kind kind = work.operation().kind();
        if (kind.needsOwnResponse() && kind != Kind.READ) {
            work.set(Field.BYTES, kind == Kind.ATOMIC ? Long.BYTES : 0);
        }
        session.host.post(WorkDone.FIRST_REQUEST + count(), work);
        int end = endPsn() + Mtu.packets(work.get(Field.BYTES), mtu);
        entries.add(new Entry(count(), work, endPsn(), end, new BitSet()));
        return entries.get(count() - 1);
    }

    /** Posts a WRITE on a QP that has ended. The device may refuse it, and must not send it. */
    public void checkEnded() {
        try {
            post(plainWrite());
        } catch (Unavailable refused) {
            return;
        }
        Harm.WRONG_STATE.raiseIf(session.wire.receive(Wait.QUIET) != null, "the QP still sends, and should be in ERR");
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

    public Entry get(int psn) {
        return Objects.requireNonNull(at(psn));
    }

    /** The PSN of the request packet after this one. */
    public int after(int psn) {
        return get(psn).kind().needsOwnResponse() ? get(psn).endPsn() : psn + 1;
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
        Position position = Position.of(psn == first, psn + 1 == entry.endPsn());
        Step response = switch (entry.kind()) {
            case SEND, WRITE -> Step.inject(Operation.ACKNOWLEDGE);
            case ATOMIC -> Step.inject(Operation.ATOMIC_ACKNOWLEDGE);
            default -> Step.inject(PacketNames.at(position, Operation.READ_RESPONSE_ONLY));
        };
        return response.set(Field.PSN, psn).set(Field.BYTES, entry.kind() == Kind.READ ? sizeAt(entry, psn) : 0);
    }

    /** Sends a response, with the true MSN unless it states one. */
    public PacketView respond(Step response, byte[] payload) {
        int through = response.integer(Field.PSN) + (Syndrome.isAck(response.syndrome()) ? 1 : 0);
        Step whole = response.has(Field.MSN) ? response : response.copy().set(Field.MSN, messagesBefore(through));
        return session.wire.send(connection, whole, payload);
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
            throw Harm.ILLEGAL_REPLY.of(
                    "got [" + PacketText.of(packet, connection.firstPsn) + "], but no request has this PSN");
        }
        askedFrom.put(entry.number(), psn);
        Expectation.check(expected(psn), packet, connection);
        if (packet.opcode().isSegmented()) {
            byte[] payload = packet.payload();
            memory.checkSent(offsetAt(entry, psn), payload, "a request's payload");
            memory.checkWords(offsetAt(entry, psn), payload);
        }
        return entry;
    }
    /** The request packet that has this PSN. */
    public Step expected(int psn) {
        Entry entry = get(psn);
        Step work = entry.work();
        boolean segmented = !entry.kind().needsOwnResponse();
        Position position = Position.of(psn == entry.firstPsn(), psn + 1 == entry.endPsn());
        Step step = Step.expect(segmented ? PacketNames.at(position, work.operation()) : work.operation(), psn);
        Opcode opcode = step.reliableOpcode();
        long skipped = (long) (psn - entry.firstPsn()) * mtu;
        if (entry.kind() == Kind.FLUSH || entry.kind() == Kind.ATOMIC_WRITE) {
            return step;
        }
        step.set(Field.BYTES, segmented ? sizeAt(entry, psn) : 0);
        if (opcode.has(Header.RETH)) {
            step.set(Field.LENGTH, work.get(Field.BYTES) - skipped);
        }
        if (Field.VA.fits(opcode) && work.is(Field.BYTES)) {
            step.set(Field.VA, work.get(Field.VA) + skipped).set(Field.RKEY, work.get(Field.RKEY));
        }
        for (Field field : OPERANDS) {
            if (field.fits(opcode) && (field != Field.COMPARE || opcode.operation() == Operation.COMPARE_SWAP)) {
                step.set(field, work.get(field));
            }
        }
        return step;
    }
}
