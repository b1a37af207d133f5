package io.roce4j.probe.internal.fuzz;

import static io.roce4j.transport.QueuePair.GRH_LENGTH;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.fuzz.Assessment.Fault;

/**
 * Judges UC and UD responders. They never reply, so a packet whose fate the rules leave open could not be followed: for
 * such a packet these methods return without running {@code send}.
 */
final class UnreliableRules {

    private final World world;

    UnreliableRules(World world) {
        this.world = world;
    }

    void connected(QpModel qp, PacketView request, Runnable send) {
        Opcode opcode = request.opcode();
        boolean starts = opcode.position().starts();
        boolean malformed = !opcode.isDefined() || request.length() % 4 != 0;
        boolean breaksMessage = qp.open != null && (starts || request.psn() != qp.expectedPsn);
        boolean losesReceive = breaksMessage && qp.open == Kind.SEND && qp.sharesQueue;
        QpModel.Posted receive =
                losesReceive ? qp.receives.stream().skip(1).findFirst().orElse(null) : qp.receives.peek();
        Assessment faults = new Assessment(qp, world.grants, request, breaksMessage ? null : qp.open, receive, true);
        boolean undecided =
                faults.certain.isEmpty() && (faults.admits(Fault.ACCESS) || faults.admits(Fault.INVALID_REQUEST));
        if (undecided || (malformed && qp.open != null)) {
            return;
        }
        send.run();
        world.expectSilence(qp, Wait.QUIET);
        if (losesReceive) {
            world.expectFailure(qp, Wait.PATIENT, false);
        }
        if (breaksMessage) {
            qp.open = null;
        }
        boolean surelyFatal = faults.certain.size() == 1 && faults.certain.contains(Fault.BAD_RECEIVE) && !malformed;
        if (surelyFatal || (faults.admits(Fault.BAD_RECEIVE) && world.host.hasEnded(qp.slot))) {
            world.end(qp);
        } else if (faults.certain.isEmpty()) {
            world.place(qp, request, faults.target);
            return;
        } else {
            // A receive that was taken for the dropped message is used again, or completes in error.
            boolean owed = qp.open == Kind.SEND && qp.sharesQueue;
            qp.open = null;
            world.expectFailure(qp, owed ? Wait.PATIENT : Wait.NONE, false);
        }
        world.memory.forget(faults.target, faults.exposed);
    }

    void datagram(QpModel qp, PacketView request, Runnable send) {
        int payload = request.payloadLength();
        if (request.length() % 4 != 0 || (payload > world.mtu && payload <= Mtu.MAX)) {
            return;
        }
        send.run();
        world.expectSilence(qp, Wait.QUIET);
        QpModel.Posted receive = qp.receives.peek();
        if (receive == null || !request.opcode().isDefined() || payload > Mtu.MAX) {
            return;
        }
        int length = GRH_LENGTH + payload;
        boolean fits = length <= receive.length();
        boolean sound = world.grants.mayReceiveInto(qp, receive.key(), receive.offset(), receive.length());
        boolean usable =
                world.grants.mayReceiveInto(qp, receive.key(), receive.offset(), Math.min(length, receive.length()));
        if (!sound && ((fits && !usable) || world.host.hasEnded(qp.slot))) {
            world.end(qp);
            boolean headerFits = fits && world.grants.mayReceiveInto(qp, receive.key(), receive.offset(), GRH_LENGTH);
            world.memory.forget(receive.offset(), headerFits ? GRH_LENGTH : 0);
        } else if (fits) {
            world.memory.forget(receive.offset(), GRH_LENGTH);
            world.memory.store(receive.offset() + GRH_LENGTH, request.payload());
            world.expectDelivery(qp, request, length);
        } else {
            world.expectFailure(qp, Wait.NONE, false);
            world.memory.forget(receive.offset(), sound ? receive.length() : 0);
        }
    }
}
