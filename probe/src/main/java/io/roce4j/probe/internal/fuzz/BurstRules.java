package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.ReadResponses;
import io.roce4j.probe.internal.Wait;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import io.roce4j.transport.SimulatedNetwork;
import java.util.BitSet;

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

    void perform(Step.Burst burst) {
        QpModel qp = world.qps[burst.qp()];
        Grant region = world.grants.slot(burst.region());
        if (qp == null
                || !qp.isUp()
                || qp.setup.type() != QpType.RC
                || qp.open != null
                || qp.setup.readDepth() == 0
                || !qp.setup.access().contains(Access.REMOTE_READ)
                || !region.opensTo(qp, Access.REMOTE_READ)) {
            return;
        }
        SimulatedNetwork network = world.session.self().network();
        int packets = Mtu.packets(region.length, world.mtu);
        int distinct = burst.repeats() ? 1 : burst.count();
        PacketBuilder read = PacketBuilder.of(Operation.READ_REQUEST.on(Transport.RC))
                .destinationQp(qp.number)
                .reth(region.address(), region.key, region.length);
        for (int i = 0; i < burst.count(); i++) {
            world.wire.send(read.psn(Psn.add(qp.expectedPsn, i % distinct * packets)));
        }
        boolean revoked = burst.turns() >= 0 && !world.grants.hasWindowOn(burst.region());
        if (revoked) {
            for (int turn = 0; turn < burst.turns(); turn++) {
                network.step();
            }
            verbs.deregister(burst.region());
            // The model keeps the old bytes, so a response made from now on shows.
            invert(region);
        }
        BitSet answered = new BitSet();
        boolean refused = collect(qp, region, distinct * packets, answered, revoked, distinct > qp.setup.readDepth());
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
            remember(qp, region, distinct, packets);
        }
        world.shadow.check();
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
            if (index < 0
                    || index >= psnCount
                    || !ReadResponses.fits(
                            reply, reply.psn(), position, false, Math.min(world.mtu, region.length - skipped))
                    || !world.shadow.holds(region.offset + skipped, reply.payload())) {
                throw world.unexpected(qp, "a READ response with bytes from while the region was open", reply);
            }
            answered.set(index);
        }
        return false;
    }

    private static void remember(QpModel qp, Grant region, int reads, int packets) {
        Inject read = new Inject();
        read.qp = qp.slot;
        read.opcode = Operation.READ_REQUEST.on(Transport.RC).code();
        read.address = region.address();
        read.length = region.length;
        for (int age = reads; age > 0; age--) {
            qp.remember(new QpModel.Executed(read, Psn.add(qp.expectedPsn, -age * packets), packets, region.key));
        }
    }

    private void invert(Grant region) {
        byte[] memory = world.session.self().memory(world.shadow.length());
        for (int i = region.offset; i < region.offset + region.length; i++) {
            memory[i] ^= (byte) 0xFF;
        }
    }
}
