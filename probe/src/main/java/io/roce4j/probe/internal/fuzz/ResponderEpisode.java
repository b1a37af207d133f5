package io.roce4j.probe.internal.fuzz;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.QpType;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sends requests to a responder, in lock step with the model: to the RC, UC and UD QPs that verbs make, or to a fixed QP. */
final class ResponderEpisode implements Episode {
    private static final int STEPS_BETWEEN_AUDITS = 64;
    private static final int ETHERNET_PATH_MTU = 1024;

    private final World world;
    private final Verbs verbs;
    private final ReliableRules reliable;
    private final UnreliableRules unreliable;
    private final Function<SplittableRandom, Step> inventor;
    private final @Nullable Bystander bystander;
    private final @Nullable FixedQp fixed;
    private final ByteBuf packet = Unpooled.buffer();
    private final PacketView request = new PacketView();
    private int steps;

    ResponderEpisode(Session session, int mtu) {
        world = new World(session, mtu);
        verbs = new Verbs(world);
        reliable = new ReliableRules(world);
        unreliable = new UnreliableRules(world);
        fixed = session.isFixed() ? new FixedQp(world, this::inject) : null;
        inventor = fixed != null ? fixed::invent : new VerbInventor(world)::invent;
        bystander = fixed != null ? null : new Bystander(session, world.memory, world.grants.slot(Grants.BYSTANDER));
    }

    @Override
    public Step invent(SplittableRandom random) {
        Step step = inventor.apply(random);
        while (step.verb == Verb.INJECT && !world.implementsAllOf(step)) {
            step = inventor.apply(random);
        }
        return step;
    }

    @Override
    public void perform(Step step) {
        if (step.verb == Verb.INJECT) {
            inject(step);
        } else if (step.verb == Verb.BURST) {
            new BurstRules(world, verbs).perform(step);
        } else if (fixed == null) {
            verbs.perform(step);
        }
        if (fixed != null) {
            fixed.after(step);
        } else if (++steps % STEPS_BETWEEN_AUDITS == 0) {
            finish();
        }
    }

    private void inject(Step step) {
        QpModel qp = world.qps[fixed == null ? step.integer(Field.QP) : 0];
        if (qp == null) {
            return;
        }
        Grant grant = world.grants.slot(step.integer(Field.KEY_SLOT));
        int key = step.is(Field.PREVIOUS_KEY) ? grant.previousKey : grant.key;
        qp.connection().write(step, key, step.payload(0), packet).ensureWritable(Icrc.LENGTH);
        boolean whole = packet.writerIndex() >= PacketView.BTH_LENGTH
                && request.wrap(packet, 0, packet.writerIndex() + Icrc.LENGTH).isComplete();
        boolean unseen = !whole || isDroppedUnseen(qp, step);
        if (whole
                && fixed == null
                && request.opcode().has(Header.IETH)
                && !world.grants.indexIsInUse(request.invalidateKey())) {
            world.host.require(Need.DANGEROUS);
        }
        boolean tooLarge = !world.session.isSelf() && step.get(Field.BYTES) > Math.max(world.mtu, ETHERNET_PATH_MTU);
        if (tooLarge
                || !world.implementsAllOf(step)
                || (whole && fixed != null && fixed.mayReachOtherMemory(request))
                || (!unseen && !canBeJudged(qp))) {
            throw new Unavailable("the target may not get this packet, or its outcome is not the model's to say");
        }
        if (qp.closed
                || step.has(Field.QPN)
                || (step.has(Field.STRANGER) && (qp.type != QpType.UD || step.is(Field.STRANGER)))) {
            sendAstray(qp, step);
        } else if (unseen) {
            world.wire.send(packet, step);
            world.expectSilence(qp, Wait.QUIET);
        } else if (qp.type == QpType.RC) {
            guardRepeatedRead(qp);
            world.wire.send(packet, step);
            reliable.judge(qp, request, step);
        } else if (qp.type == QpType.UC) {
            unreliable.connected(qp, request, () -> world.wire.send(packet, step));
        } else {
            unreliable.datagram(qp, request, () -> world.wire.send(packet, step));
        }
        world.expectSilence(qp, Wait.NONE);
        if (fixed == null) {
            world.host.check(world.memory);
            world.audit(qp);
        }
    }

    private boolean isDroppedUnseen(QpModel qp, Step step) {
        Opcode opcode = request.opcode();
        return qp.ended
                || opcode.transport() != Step.transportOf(qp.type)
                || opcode.kind().isResponse()
                || step.is(Field.BAD_ICRC)
                || request.version() != 0
                || (request.partitionKey() & 0x7FFF) != 0x7FFF
                || (opcode.has(Header.DETH) && request.queueKey() != Connection.QUEUE_KEY);
    }

    /** A device without NAKs gets no faulty request, and one without a reset none that may end its QP. */
    private boolean canBeJudged(QpModel qp) {
        boolean naks = !world.wire.lacks.contains(Need.NAKS);
        int ahead = Psn.distance(qp.expectedPsn, request.psn());
        Kind kind = request.opcode().kind();
        // A fixed device may remember an atomic from an earlier episode, and the model does not.
        if (ahead < 0
                && (world.wire.lacks.contains(Need.RETRANSMISSION)
                        || (fixed != null && kind == Kind.ATOMIC && Psn.distance(qp.firstPsn, request.psn()) < 0))) {
            return false;
        }
        if (ahead > 0 || (naks && (fixed == null || world.host.meets(Need.RESET)))) {
            return naks;
        }
        if (ahead < 0) {
            return !kind.needsOwnResponse()
                    || qp.history.stream()
                            .limit(qp.readDepth)
                            .anyMatch(earlier ->
                                    earlier.psn == request.psn() && earlier.isRepeatedBy(request, 0, world.mtu));
        }
        Assessment faults = new Assessment(qp, world.grants, request, qp.open, qp.receives.peek(), false);
        return Stream.of(Assessment.Fault.values())
                .noneMatch(fault -> faults.admits(fault) && !(naks && fault == Assessment.Fault.NO_RECEIVE));
    }

    /** Linux 6.12 raises a kernel warning when a READ is repeated after an empty request. */
    private void guardRepeatedRead(QpModel qp) {
        if (request.opcode().has(Header.RETH)) {
            int distance = Psn.distance(qp.expectedPsn, request.psn());
            if (qp.afterEmptyReth && distance < 0 && request.opcode().kind() == Kind.READ && request.dmaLength() > 0) {
                world.host.require(Need.DANGEROUS);
            }
            qp.afterEmptyReth = request.dmaLength() == 0
                    || (qp.afterEmptyReth && (distance != 0 || request.opcode().consumesReceive()));
        }
    }

    /** Sends to no QP, or from another address. On a remote peer that could reach somebody else, so it is for our own device. */
    private void sendAstray(QpModel qp, Step step) {
        int number = (int) step.get(Field.QPN, qp.number);
        int healthy = bystander == null ? 0 : bystander.connection.qpNumber;
        boolean taken = number == healthy
                || number == PacketView.MANAGEMENT_QP
                || Stream.of(world.qps).anyMatch(other -> other != null && !other.closed && other.number == number);
        boolean stranger = step.has(Field.STRANGER) && !qp.closed;
        if (stranger || (world.session.isSelf() && !taken)) {
            Wire wire = stranger ? world.session.stranger() : world.wire;
            wire.send(stranger && step.is(Field.STRANGER) ? packet.setMedium(5, healthy) : packet, step);
            PacketView reply = wire.receive(Wait.QUIET);
            if (reply != null) {
                throw world.unexpected(qp, "silence towards a sender that no QP is connected to", reply);
            }
        }
    }

    @Override
    public void finish() {
        if (fixed != null) {
            fixed.finish();
        } else if (bystander != null) {
            bystander.check();
            Stream.of(world.qps).filter(Objects::nonNull).forEach(world::audit);
        }
    }
}
