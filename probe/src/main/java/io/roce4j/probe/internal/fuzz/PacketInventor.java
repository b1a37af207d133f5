package io.roce4j.probe.internal.fuzz;

import static io.roce4j.transport.QueuePair.GRH_LENGTH;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.List;
import java.util.SplittableRandom;

/** Makes the packet that a good requester might send next, and now and then spoils it in one or two ways. */
final class PacketInventor {
    private static final List<Inject.Flaw> FLAWS = List.of(Inject.Flaw.values());
    private static final List<Kind> UC_KINDS = List.of(Kind.SEND, Kind.WRITE);
    private static final List<Kind> RC_KINDS = List.of(
            Kind.SEND,
            Kind.SEND,
            Kind.SEND,
            Kind.WRITE,
            Kind.WRITE,
            Kind.WRITE,
            Kind.WRITE,
            Kind.READ,
            Kind.READ,
            Kind.ATOMIC,
            Kind.ATOMIC,
            Kind.ATOMIC_WRITE,
            Kind.FLUSH);

    private final World world;
    private final int mtu;

    PacketInventor(World world) {
        this.world = world;
        mtu = world.mtu;
    }

    Inject invent(SplittableRandom random, QpModel qp) {
        Inject packet = !qp.history.isEmpty() && Dice.chance(random, 8) ? repeat(random, qp) : next(random, qp);
        for (int odds = 16; Dice.chance(random, odds); odds = 25) {
            spoil(random, packet);
        }
        return packet;
    }

    private Inject repeat(SplittableRandom random, QpModel qp) {
        QpModel.Executed earlier =
                qp.history.get(Dice.upTo(random, Math.min(qp.history.size() - 1, qp.setup.readDepth())));
        int skipped = Dice.upTo(random, earlier.psnCount - 1);
        Inject packet = earlier.step.copy();
        packet.psn = Psn.distance(qp.expectedPsn, earlier.psn) + skipped;
        packet.address += (long) skipped * mtu;
        packet.length -= (long) skipped * mtu;
        packet.noise = random.nextInt();
        return packet;
    }

    private Inject next(SplittableRandom random, QpModel qp) {
        Inject packet = new Inject();
        packet.qp = qp.slot;
        packet.noise = random.nextInt();
        packet.noAckRequest = Dice.chance(random, 20);
        // Now and then a request that is good in itself comes in the middle of a message.
        Kind kind = qp.open != null && !Dice.chance(random, 4)
                ? qp.open
                : switch (qp.setup.type()) {
                    case RC -> Dice.pick(random, RC_KINDS);
                    case UC -> Dice.pick(random, UC_KINDS);
                    case UD -> Kind.SEND;
                };
        Operation operation = switch (kind) {
            case SEND -> send(random, qp, packet);
            case WRITE -> write(random, qp, packet);
            case READ -> aim(random, qp, packet, Access.REMOTE_READ, Operation.READ_REQUEST);
            case ATOMIC -> atomic(random, qp, packet);
            case ATOMIC_WRITE -> {
                packet.payload = Long.BYTES;
                yield aim(random, qp, packet, Access.REMOTE_WRITE, Operation.ATOMIC_WRITE);
            }
            default -> {
                packet.flush = Dice.chance(random, 80) ? 1 | (random.nextInt(2) << 4) : random.nextInt(64);
                yield aim(random, qp, packet, Access.FLUSH_GLOBAL, Operation.FLUSH);
            }
        };
        packet.opcode = operation.on(QpSetup.transportOf(qp.setup.type())).code();
        return packet;
    }

    private Operation send(SplittableRandom random, QpModel qp, Inject packet) {
        boolean starts = qp.open != Kind.SEND;
        boolean datagram = qp.setup.type() == QpType.UD;
        QpModel.Posted receive = qp.receives.peek();
        int used = datagram ? GRH_LENGTH : starts ? 0 : qp.placed;
        int room = Math.max(0, receive == null ? 2 * mtu : receive.length() - used);
        if (!datagram && room > mtu && random.nextBoolean()) {
            packet.payload = mtu;
            return starts ? Operation.SEND_FIRST : Operation.SEND_MIDDLE;
        }
        packet.payload = Math.max(starts ? 0 : 1, Dice.upTo(random, Math.min(room, mtu)));
        packet.key = Grants.FIRST_WINDOW + random.nextInt(Step.WINDOWS);
        Grant window = world.grants.slot(packet.key);
        if (qp.setup.type() == QpType.RC && Dice.chance(random, window.grants() && window.qp == qp.slot ? 40 : 3)) {
            return starts ? Operation.SEND_ONLY_WITH_INVALIDATE : Operation.SEND_LAST_WITH_INVALIDATE;
        }
        if (random.nextBoolean()) {
            return starts ? Operation.SEND_ONLY_WITH_IMMEDIATE : Operation.SEND_LAST_WITH_IMMEDIATE;
        }
        return starts ? Operation.SEND_ONLY : Operation.SEND_LAST;
    }

    private Operation write(SplittableRandom random, QpModel qp, Inject packet) {
        boolean starts = qp.open != Kind.WRITE;
        aim(random, qp, packet, Access.REMOTE_WRITE, Operation.WRITE_FIRST);
        long owed = starts ? packet.length : qp.writeLength - qp.placed;
        packet.payload = (int) Math.min(owed, mtu);
        if (owed > mtu) {
            return starts ? Operation.WRITE_FIRST : Operation.WRITE_MIDDLE;
        }
        if (Dice.chance(random, 25)) {
            return starts ? Operation.WRITE_ONLY_WITH_IMMEDIATE : Operation.WRITE_LAST_WITH_IMMEDIATE;
        }
        return starts ? Operation.WRITE_ONLY : Operation.WRITE_LAST;
    }

    private Operation atomic(SplittableRandom random, QpModel qp, Inject packet) {
        Operation operation = aim(
                random,
                qp,
                packet,
                Access.REMOTE_ATOMIC,
                random.nextBoolean() ? Operation.FETCH_ADD : Operation.COMPARE_SWAP);
        int target = world.grants.slot(packet.key).locate(packet.address, Long.BYTES);
        packet.operand = random.nextLong();
        packet.compare = target == Grants.REFUSED ? 0 : world.shadow.littleEndianWord(target);
        packet.compare += random.nextBoolean() ? 0 : Dice.nudge(random);
        return operation;
    }

    /** Chooses a key, which mostly opens to the QP, and a range inside what it names. */
    private Operation aim(SplittableRandom random, QpModel qp, Inject packet, Access right, Operation operation) {
        packet.key = random.nextInt(Grants.SLOTS);
        for (int tries = Dice.chance(random, 97) ? 12 : 0;
                tries > 0 && !world.grants.slot(packet.key).opensTo(qp, right);
                tries--) {
            packet.key = random.nextInt(Grants.SLOTS);
        }
        Grant grant = world.grants.slot(packet.key);
        int room = grant.grants() ? grant.length : 64;
        boolean word = operation.kind() == Kind.ATOMIC || operation.kind() == Kind.ATOMIC_WRITE;
        int length = word ? Long.BYTES : Dice.upTo(random, Math.min(room, Dice.chance(random, 70) ? mtu : 4 * mtu));
        packet.length = length;
        packet.address = grant.address() + Dice.upTo(random, Math.max(0, room - length));
        if (word) {
            packet.address &= -Long.BYTES;
            packet.address += packet.address < grant.address() ? Long.BYTES : 0;
        }
        return operation;
    }

    private void spoil(SplittableRandom random, Inject packet) {
        switch (random.nextInt(16)) {
            case 0, 1, 2 -> packet.psn -= 1 + Dice.upTo(random, 5);
            case 3, 4 -> packet.psn += 1 + Dice.upTo(random, 3);
            case 5 -> packet.psn = random.nextBoolean() ? Psn.WINDOW - 1 + random.nextInt(3) : random.nextInt(Psn.MASK);
            case 6, 7 ->
                packet.address += Dice.chance(random, 95) ? Dice.nudge(random) : -packet.address - random.nextInt(16);
            case 8 -> packet.length = (packet.length + Dice.nudge(random)) & 0xFFFFFFFFL;
            case 9 -> resize(random, packet);
            case 10 -> {
                packet.keyFlip = random.nextBoolean() ? 1 << random.nextInt(32) : 0;
                packet.previousKey = packet.keyFlip == 0;
            }
            case 11 -> packet.key = random.nextInt(Grants.SLOTS);
            case 12, 13 ->
                packet.opcode =
                        Dice.chance(random, 80) ? (packet.opcode & 0xE0) | random.nextInt(32) : random.nextInt(256);
            default -> packet.flaw = Dice.pick(random, FLAWS);
        }
    }

    /** Changes the payload, and half of the time the RETH with it so that the packet stays true to itself. */
    private static void resize(SplittableRandom random, Inject packet) {
        int payload = (int) Math.max(0, Math.min(Inject.MOST_PAYLOAD, packet.payload + Dice.nudge(random)));
        if (random.nextBoolean()) {
            packet.length = (packet.length + payload - packet.payload) & 0xFFFFFFFFL;
        }
        packet.payload = payload;
    }
}
