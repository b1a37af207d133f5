package io.roce4j.probe.internal.fuzz;

import static io.roce4j.transport.QueuePair.GRH_LENGTH;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** Makes the packet that a good requester might send next, and now and then spoils it in one or two ways. */
final class PacketInventor {
    /** What is wrong beside the opcode, the PSN and the range. All but a wrong pad mean that the packet is dropped unseen. */
    enum Flaw {
        ICRC,
        VERSION,
        PARTITION_KEY,
        QUEUE_KEY,
        CUT,
        UNKNOWN_QP,
        STRANGER,
        STRANGER_TO_BYSTANDER,
        PAD
    }

    private static final List<Flaw> FLAWS = List.of(Flaw.values());

    private final World world;
    private final int mtu;

    PacketInventor(World world) {
        this.world = world;
        mtu = world.mtu;
    }

    Step invent(SplittableRandom random, QpModel qp) {
        Step packet = !qp.history.isEmpty() && Dice.chance(random, 8) ? repeat(random, qp) : next(random, qp);
        Flaw flaw = null;
        for (int odds = 16; Dice.chance(random, odds); odds = 25) {
            if (random.nextInt(8) == 0) {
                flaw = Dice.pick(random, FLAWS);
            } else {
                spoil(random, qp, packet);
            }
        }
        return complete(packet, qp.type, random.nextInt(), flaw);
    }

    /** The noise chooses the payload, the immediate, the bits that must not matter, and the details of the flaw. */
    static Step complete(Step packet, QpType type, int noise, @Nullable Flaw flaw) {
        Opcode opcode = packet.opcode(type);
        packet.set(Field.PATTERN, noise & (Step.PATTERNS - 1))
                .set(Field.IMM, noise)
                .set(Field.SE, (noise & 0x1000) != 0)
                .set(Field.MIGREQ, (noise & 0x2000) != 0)
                .set(Field.FECN, (noise & 0x4000) != 0);
        if (opcode.has(Header.DETH)) {
            packet.set(Field.SOURCE_QP, noise & Psn.MASK);
        }
        int detail = noise & Integer.MAX_VALUE;
        return flaw == null
                ? packet
                : switch (flaw) {
                    case ICRC -> packet.set(Field.BAD_ICRC, true);
                    case VERSION -> packet.set(Field.VERSION, 1L + detail % 15);
                    case PARTITION_KEY -> packet.set(Field.PKEY, (detail % 0x7FFF) | (detail & 0x8000));
                    case QUEUE_KEY -> packet.set(Field.QKEY, Connection.QUEUE_KEY ^ (1 << (detail % 32)));
                    case CUT -> packet.set(Field.CUT, Math.floorMod(noise, opcode.headerLength() - 1) + 1L);
                    case UNKNOWN_QP -> packet.set(Field.QPN, (noise >> (noise & 31)) & Psn.MASK);
                    case STRANGER, STRANGER_TO_BYSTANDER -> packet.set(Field.STRANGER, flaw == Flaw.STRANGER ? 0 : 1);
                    case PAD ->
                        packet.set(Field.PAD, (Mtu.pad(packet.integer(Field.BYTES)) + 1L + detail % 3) % 4)
                                .set(Field.ACKREQ, 1);
                };
    }

    private Step repeat(SplittableRandom random, QpModel qp) {
        QpModel.Executed earlier = qp.history.get(Dice.upTo(random, Math.min(qp.history.size() - 1, qp.readDepth)));
        int skipped = Dice.upTo(random, earlier.psnCount - 1);
        return earlier.step
                .copy()
                .set(Field.AHEAD, (long) Psn.distance(qp.expectedPsn, earlier.psn) + skipped)
                .add(Field.AT, (long) skipped * mtu)
                .add(Field.LENGTH, (long) -skipped * mtu);
    }

    private Step next(SplittableRandom random, QpModel qp) {
        Step packet = new Step(Verb.INJECT).set(Field.QP, qp.slot);
        if (Dice.chance(random, 20)) {
            packet.set(Field.ACKREQ, 0);
        }
        // Now and then a request that is good in itself comes in the middle of a message.
        boolean goesOn = qp.open != null && !Dice.chance(random, 4);
        int choices = qp.type == QpType.RC ? 13 : qp.type == QpType.UC ? 6 : 1;
        Operation operation = switch (goesOn ? qp.open == Kind.SEND ? 0 : 3 : random.nextInt(choices)) {
            case 0, 1, 2 -> send(random, qp, packet);
            case 3, 4, 5, 6 -> write(random, qp, packet);
            case 7, 8 -> aim(random, qp, packet, Access.REMOTE_READ, Operation.READ_REQUEST);
            case 9 -> atomic(random, qp, packet, Operation.FETCH_ADD);
            case 10 -> atomic(random, qp, packet, Operation.COMPARE_SWAP);
            case 11 ->
                aim(random, qp, packet.set(Field.BYTES, Long.BYTES), Access.REMOTE_WRITE, Operation.ATOMIC_WRITE);
            default -> {
                boolean usual = Dice.chance(random, 80);
                packet.set(Field.SELECTIVITY, random.nextInt(usual ? 2 : 4));
                packet.set(Field.PLACEMENT, usual ? 1 : random.nextInt(16));
                yield aim(random, qp, packet, Access.FLUSH_GLOBAL, Operation.FLUSH);
            }
        };
        return packet.set(Field.OPERATION, operation);
    }

    private Operation send(SplittableRandom random, QpModel qp, Step packet) {
        boolean starts = qp.open != Kind.SEND;
        boolean datagram = qp.type == QpType.UD;
        QpModel.Posted receive = qp.receives.peek();
        int used = datagram ? GRH_LENGTH : starts ? 0 : qp.placed;
        int room = Math.max(0, receive == null ? 2 * mtu : receive.length() - used);
        if (!datagram && room > mtu && random.nextBoolean()) {
            packet.set(Field.BYTES, mtu);
            return starts ? Operation.SEND_FIRST : Operation.SEND_MIDDLE;
        }
        packet.set(Field.BYTES, Math.max(starts ? 0 : 1, Dice.upTo(random, Math.min(room, mtu))));
        packet.set(Field.KEY_SLOT, Grants.FIRST_WINDOW + random.nextInt(World.WINDOWS));
        Grant window = world.grants.slot(packet.integer(Field.KEY_SLOT));
        if (qp.type == QpType.RC && Dice.chance(random, window.grants() && window.qp == qp.slot ? 40 : 3)) {
            return starts ? Operation.SEND_ONLY_WITH_INVALIDATE : Operation.SEND_LAST_WITH_INVALIDATE;
        }
        if (random.nextBoolean()) {
            return starts ? Operation.SEND_ONLY_WITH_IMMEDIATE : Operation.SEND_LAST_WITH_IMMEDIATE;
        }
        return starts ? Operation.SEND_ONLY : Operation.SEND_LAST;
    }

    private Operation write(SplittableRandom random, QpModel qp, Step packet) {
        boolean starts = qp.open != Kind.WRITE;
        aim(random, qp, packet, Access.REMOTE_WRITE, Operation.WRITE_FIRST);
        long owed = starts ? packet.get(Field.LENGTH) : qp.writeLength - qp.placed;
        packet.set(Field.BYTES, Math.min(owed, mtu));
        if (owed > mtu) {
            return starts ? Operation.WRITE_FIRST : Operation.WRITE_MIDDLE;
        }
        if (Dice.chance(random, 25)) {
            return starts ? Operation.WRITE_ONLY_WITH_IMMEDIATE : Operation.WRITE_LAST_WITH_IMMEDIATE;
        }
        return starts ? Operation.WRITE_ONLY : Operation.WRITE_LAST;
    }

    private Operation atomic(SplittableRandom random, QpModel qp, Step packet, Operation operation) {
        aim(random, qp, packet, Access.REMOTE_ATOMIC, operation);
        Grant grant = world.grants.slot(packet.integer(Field.KEY_SLOT));
        int target = grant.locate(qp.connection().address + packet.get(Field.AT), Long.BYTES);
        long word = target == Grants.REFUSED ? 0 : Long.reverseBytes(world.memory.word(target));
        packet.set(Field.COMPARE, word + (random.nextBoolean() ? 0 : Dice.nudge(random)));
        packet.set(Field.OPERAND, random.nextLong());
        return operation;
    }

    /** Chooses a key, which mostly opens to the QP, and a range inside what it names. */
    private Operation aim(SplittableRandom random, QpModel qp, Step packet, Access right, Operation operation) {
        int slot = random.nextInt(Grants.SLOTS);
        for (int tries = Dice.chance(random, 97) ? 12 : 0;
                tries > 0 && !world.grants.slot(slot).opensTo(qp, right);
                tries--) {
            slot = random.nextInt(Grants.SLOTS);
        }
        Grant grant = world.grants.slot(slot);
        int room = grant.grants() ? grant.length : 64;
        boolean word = operation.kind() == Kind.ATOMIC || operation.kind() == Kind.ATOMIC_WRITE;
        int length = word ? Long.BYTES : Dice.upTo(random, Math.min(room, Dice.chance(random, 70) ? mtu : 4 * mtu));
        packet.set(Field.KEY_SLOT, slot).set(Field.LENGTH, length);
        long address = grant.address() + Dice.upTo(random, Math.max(0, room - length));
        if (word) {
            address &= -Long.BYTES;
            address += address < grant.address() ? Long.BYTES : 0;
        }
        packet.set(Field.AT, address - qp.connection().address);
        return operation;
    }

    private static void spoil(SplittableRandom random, QpModel qp, Step packet) {
        long address = qp.connection().address + packet.get(Field.AT);
        switch (random.nextInt(14)) {
            case 0, 1, 2 -> packet.add(Field.AHEAD, -1L - Dice.upTo(random, 5));
            case 3, 4 -> packet.add(Field.AHEAD, 1L + Dice.upTo(random, 3));
            case 5 ->
                packet.set(Field.AHEAD, random.nextBoolean() ? Psn.WINDOW + random.nextInt(-1, 2) : Dice.psn(random));
            case 6, 7 ->
                packet.add(Field.AT, Dice.chance(random, 95) ? Dice.nudge(random) : -address - random.nextInt(16));
            case 8 -> packet.add(Field.LENGTH, Dice.nudge(random));
            case 9 -> {
                // Half of the time the RETH changes with the payload, so that the packet stays true to itself.
                long change = Dice.resize(random, packet.get(Field.BYTES)) - packet.get(Field.BYTES);
                packet.add(Field.BYTES, change).add(Field.LENGTH, random.nextBoolean() ? change : 0);
            }
            case 10 ->
                packet.set(Field.FLIP, random.nextBoolean() ? 1L << random.nextInt(32) : 0)
                        .set(Field.PREVIOUS_KEY, !packet.is(Field.FLIP));
            case 11 -> packet.set(Field.KEY_SLOT, random.nextInt(Grants.SLOTS));
            default -> {
                int near = (packet.opcode(qp.type).code() & 0xE0) | random.nextInt(32);
                int code = Dice.chance(random, 80) ? near : random.nextInt(256);
                packet.opcode(Opcode.of(code), qp.type).add(Field.BYTES, 0).add(Field.LENGTH, 0);
            }
        }
        if (packet.has(Field.LENGTH)) {
            packet.set(Field.LENGTH, packet.get(Field.LENGTH) & 0xFFFFFFFFL);
        }
    }
}
