package io.roce4j.probe.internal.fuzz;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.Hazard;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.fuzz.Inject.Flaw;
import io.roce4j.transport.QpType;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Sends requests to RC, UC and UD responders, in lock step with the model. */
final class ResponderEpisode implements Episode {
    private static final int STEPS_BETWEEN_AUDITS = 64;
    static final int ETHERNET_PATH_MTU = 1024;

    private final World world;
    private final Verbs verbs;
    private final Bystander bystander;
    private final ReliableRules reliable;
    private final UnreliableRules unreliable;
    private final BurstRules bursts;
    private final VerbInventor inventor;
    private final ByteBuf scratch = Unpooled.buffer();
    private final PacketView request = new PacketView();
    private int steps;

    ResponderEpisode(Session session, int mtu) {
        world = new World(session, mtu);
        verbs = new Verbs(world);
        bystander = new Bystander(session, world.shadow);
        bystander.enterInto(world.grants.slot(Grants.BYSTANDER));
        reliable = new ReliableRules(world);
        unreliable = new UnreliableRules(world);
        bursts = new BurstRules(world, verbs);
        inventor = new VerbInventor(world);
    }

    @Override
    public Step invent(SplittableRandom random) {
        return inventor.invent(random);
    }

    @Override
    public void perform(Step step) {
        if (step instanceof Inject inject) {
            QpModel qp = world.qps[inject.qp];
            if (qp != null) {
                inject(qp, inject);
                world.expectSilence(qp, Wait.NONE);
                world.shadow.check();
                world.audit(qp);
            }
        } else if (step instanceof Step.Burst burst) {
            bursts.perform(burst);
        } else {
            verbs.perform(step);
        }
        if (++steps % STEPS_BETWEEN_AUDITS == 0) {
            finish();
        }
    }

    private void inject(QpModel qp, Inject step) {
        Grant grant = world.grants.slot(step.key);
        int key = (step.previousKey ? grant.previousKey : grant.key) ^ step.keyFlip;
        Opcode opcode = Opcode.of(step.opcode);
        if (opcode.has(Header.IETH) && !world.grants.indexIsInUse(key)) {
            world.wire.require(Hazard.DANGEROUS);
        }
        if (!world.session.isSelf() && step.payload > Math.max(world.mtu, ETHERNET_PATH_MTU)) {
            throw new Unavailable("the link may not carry so large a packet");
        }
        PacketBuilder packet = step.build(qp.number, qp.expectedPsn, key);
        if (qp.closed || step.flaw == Flaw.UNKNOWN_QP) {
            sendToNobody(qp, packet, qp.closed ? qp.number : (step.noise >> (step.noise & 31)) & Psn.MASK);
        } else if (step.flaw == Flaw.STRANGER_TO_BYSTANDER) {
            sendAsStranger(qp, packet.destinationQp(bystander.qpNumber()));
        } else if (step.flaw == Flaw.STRANGER && qp.setup.type() != QpType.UD) {
            sendAsStranger(qp, packet);
        } else if (isDroppedUnseen(qp, step)) {

            world.wire.send(packet, step.flaw == Flaw.ICRC, step.cut());
            world.expectSilence(qp, Wait.QUIET);
        } else {
            packet.writeTo(scratch.clear());
            request.wrap(scratch, 0, scratch.writeZero(Icrc.LENGTH).writerIndex());
            switch (qp.setup.type()) {
                case RC -> {
                    guardRepeatedRead(world.wire, qp, request);
                    world.wire.send(packet);
                    reliable.judge(qp, request, step);
                }
                case UC -> unreliable.connected(qp, request, () -> world.wire.send(packet));
                case UD -> unreliable.datagram(qp, request, () -> world.wire.send(packet));
            }
        }
    }

    /** Linux 6.12 raises a kernel warning when a READ is repeated after an empty request. */
    static void guardRepeatedRead(Wire wire, QpModel qp, PacketView request) {
        if (request.opcode().has(Header.RETH)) {
            int distance = Psn.distance(qp.expectedPsn, request.psn());
            if (qp.afterEmptyReth && distance < 0 && request.opcode().kind() == Kind.READ && request.dmaLength() > 0) {
                wire.require(Hazard.DANGEROUS);
            }
            qp.afterEmptyReth = request.dmaLength() == 0
                    || (qp.afterEmptyReth && (distance != 0 || request.opcode().consumesReceive()));
        }
    }

    static boolean isDroppedUnseen(QpModel qp, Inject step) {
        Opcode opcode = Opcode.of(step.opcode);
        return qp.ended
                || opcode.transport() != QpSetup.transportOf(qp.setup.type())
                || opcode.kind().isResponse()
                || step.flaw == Flaw.ICRC
                || step.flaw == Flaw.VERSION
                || step.flaw == Flaw.PARTITION_KEY
                || step.flaw == Flaw.CUT
                || (step.flaw == Flaw.QUEUE_KEY && opcode.has(Header.DETH));
    }

    /** On a remote peer a number that is not ours may be somebody else's, so this is for our own device alone. */
    private void sendToNobody(QpModel qp, PacketBuilder packet, int number) {
        boolean taken = number == bystander.qpNumber()
                || number == PacketView.MANAGEMENT_QP
                || Arrays.stream(world.qps).anyMatch(other -> other != null && !other.closed && other.number == number);
        if (world.session.isSelf() && !taken) {
            world.wire.send(packet.destinationQp(number));
            world.expectSilence(qp, Wait.QUIET);
        }
    }

    private void sendAsStranger(QpModel qp, PacketBuilder packet) {
        Wire stranger = world.session.stranger();
        stranger.send(packet);
        PacketView reply = stranger.receive(Wait.QUIET);
        if (reply != null) {
            throw world.unexpected(qp, "silence towards an address that the QP is not connected to", reply);
        }
    }

    @Override
    public void finish() {
        bystander.check();
        for (QpModel qp : world.qps) {
            if (qp != null) {
                world.audit(qp);
            }
        }
    }
}
