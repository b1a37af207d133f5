package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Expectation;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import io.roce4j.transport.SimulatedNetwork;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Judges READs that pile up faster than they are answered, on our own device. The responder may refuse those beyond its
 * depth and merge repeats, but its responses carry granted bytes, and none is made after the region has been closed.
 */
final class BurstRules {
    private final World world;
    private final Verbs verbs;

    BurstRules(World world, Verbs verbs) {
        this.world = world;
        this.verbs = verbs;
    }

    void perform(Step burst) {
        int slot = burst.integer(Field.REGION);
        int count = (int) burst.get(Field.COUNT, 1);
        QpModel qp = world.qps[burst.integer(Field.QP)];
        Grant region = world.grants.slot(slot);
        if (qp == null
                || !qp.isUp()
                || qp.type != QpType.RC
                || qp.open != null
                || qp.readDepth == 0
                || !qp.allows(Access.REMOTE_READ)
                || !region.opensTo(qp, Access.REMOTE_READ)) {
            return;
        }
        SimulatedNetwork network = world.session.self().network;
        int packets = Mtu.packets(region.length, world.mtu);
        int distinct = burst.is(Field.REPEATS) ? 1 : count;
        Step read = Step.inject(Operation.READ_REQUEST).set(Field.QP, qp.slot).set(Field.KEY_SLOT, slot);
        Step sent = read.set(Field.AT, region.offset)
                .set(Field.LENGTH, region.length)
                .copy();
        sent.set(Field.ACKREQ, 0).set(Field.RKEY, region.key);
        List<QpModel.Executed> reads = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            PacketView packet =
                    world.wire.send(qp.connection(), sent.set(Field.PSN, i % distinct * packets), new byte[0]);
            reads.add(new QpModel.Executed(read, packet, packets));
        }
        boolean revoked = burst.get(Field.TURNS) >= 0 && !world.grants.hasWindowOn(slot);
        if (revoked) {
            for (int turn = 0; turn < burst.get(Field.TURNS); turn++) {
                network.step();
            }
            verbs.deregister(slot);
            // The model keeps the old bytes, so a response made from now on shows.
            invert(region);
        }
        BitSet answered = new BitSet();
        boolean refused = collect(qp, region, distinct * packets, answered, revoked, distinct > qp.readDepth);
        if (revoked) {
            invert(region);
        }
        if (refused) {
            world.end(qp);
        } else if (answered.cardinality() < distinct * packets) {
            throw world.unexpected(qp, "every response to " + distinct + " READs, or a NAK", null);
        } else {
            qp.expectedPsn = Psn.add(qp.expectedPsn, distinct * packets);
            qp.msn = Psn.add(qp.msn, distinct);
            qp.gapNak = QpModel.GapNak.OWED;
            reads.subList(0, distinct).forEach(qp::remember);
        }
        world.host.check(world.memory);
        world.audit(qp);
    }

    private boolean collect(QpModel qp, Grant region, int psnCount, BitSet answered, boolean revoked, boolean tooMany) {
        int packets = Mtu.packets(region.length, world.mtu);
        for (PacketView reply = world.reply(qp, Wait.QUIET); reply != null; reply = world.reply(qp, Wait.QUIET)) {
            int index = Psn.distance(qp.expectedPsn, reply.psn());
            if (reply.opcode().kind() == Kind.ACKNOWLEDGE
                    && (reply.syndrome() == Syndrome.NAK_REMOTE_ACCESS
                            ? revoked
                            : reply.syndrome() == Syndrome.NAK_INVALID_REQUEST && tooMany)) {
                return true;
            }
            int skipped = index % packets * world.mtu;
            Position position = Position.of(skipped == 0, index % packets == packets - 1);
            Step due = Expectation.readResponse(index, position, Math.min(world.mtu, region.length - skipped), false);
            if (index < 0 || index >= psnCount || Expectation.difference(due, reply, qp.connection()) != null) {
                throw world.unexpected(qp, "a response to one of the READs", reply);
            }
            world.memory.checkSent(region.offset + skipped, reply.payload(), "a READ response");
            answered.set(index);
        }
        return false;
    }

    private void invert(Grant region) {
        byte[] memory = world.session.self().bytes;
        for (int i = region.offset; i < region.offset + region.length; i++) {
            memory[i] ^= (byte) 0xFF;
        }
    }
}
