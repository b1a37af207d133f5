package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.FixedDevice;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Needs;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wiring;
import io.roce4j.transport.Access;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;
import java.util.SplittableRandom;

/** Sends requests to the one QP of a fixed device. READs, which the model judges like any other, show its memory. */
final class FixedResponderEpisode implements Episode {
    private static final int STEPS_BETWEEN_AUDITS = 16;
    private static final Set<Inject.Flaw> NEED_ANOTHER_QP_OR_ADDRESS =
            EnumSet.of(Inject.Flaw.UNKNOWN_QP, Inject.Flaw.STRANGER, Inject.Flaw.STRANGER_TO_BYSTANDER);

    private final FixedDevice device;
    private final Wiring wiring;
    private final World world;
    private final ReliableRules rules;
    private final PacketInventor inventor;
    private QpModel qp;
    private int steps;

    /** Where the four MTUs in use lie in the key's range: at its start or at its end. */
    private long skipped;

    FixedResponderEpisode(Session session) {
        device = session.fixed();
        wiring = device.wiring();
        world = new World(session, wiring.mtu());
        rules = new ReliableRules(world);
        inventor = new PacketInventor(world);
        // Every slot is the one region, which steps address as if it lay where an agent's memory does.
        for (int slot = 0; slot < Grants.SLOTS; slot++) {
            Grant grant = world.grants.slot(slot);
            grant.exists = true;
            grant.rekey(wiring.rkey() ^ 0x80);
            grant.rekey(wiring.rkey());
            grant.access = Access.readWrite();
            grant.length = device.regionLength();
        }
        fill();
        qp = freshModel();
    }

    private void fill() {
        byte[] background = Host.background(device.regionLength());
        device.prepare(wiring.address() + skipped, background);
        world.shadow.store(0, background);
    }

    private QpModel freshModel() {
        QpModel model = new QpModel(0, QpSetup.plain(0, world.mtu, 0, device.psn()), wiring.qpNumber());
        model.msn = device.msn();
        return model;
    }

    @Override
    public Step invent(SplittableRandom random) {
        if (wiring.length() > device.regionLength() && Dice.chance(random, 2)) {
            return new Step.Relocate(0, random.nextInt(2), 0);
        }
        Inject step = inventor.invent(random, qp);
        while (!isImplemented(step)) {
            step = inventor.invent(random, qp);
        }
        return step;
    }

    private boolean isImplemented(Inject step) {
        Opcode opcode = Opcode.of(step.opcode);
        return !NEED_ANOTHER_QP_OR_ADDRESS.contains(step.flaw)
                && Needs.of(opcode.operation()).stream().allMatch(need -> need != Need.EXTENDED && device.meets(need));
    }

    @Override
    public void perform(Step step) {
        if (step instanceof Step.Relocate move && wiring.length() > 0) {
            finish();
            skipped = move.offset() == 0 ? 0 : wiring.length() - device.regionLength();
            fill();
            qp = freshModel();
            return;
        }
        if (!(step instanceof Inject inject) || !isImplemented(inject)) {
            throw new Unavailable("the device has no such thing");
        }
        send(inject);
        if (qp.ended) {
            recover();
        } else if (++steps >= STEPS_BETWEEN_AUDITS && qp.open == null) {
            audit();
        }
    }

    private void send(Inject step) {
        int key = (step.previousKey ? world.grants.slot(0).previousKey : wiring.rkey()) ^ step.keyFlip;
        byte[] bytes = step.build(qp.number, qp.expectedPsn, key).toBytes();
        PacketView request = PacketView.of(Arrays.copyOf(bytes, bytes.length + Icrc.LENGTH));
        Inject moved = step.copy();
        moved.address += wiring.address() + skipped - Host.BASE;
        PacketBuilder packet = moved.build(qp.number, qp.expectedPsn, key);
        boolean unseen = ResponderEpisode.isDroppedUnseen(qp, step);
        if (mayReachOtherMemory(request)
                || step.payload > Math.max(world.mtu, ResponderEpisode.ETHERNET_PATH_MTU)
                || (!unseen && !canBeJudged(request, step))) {
            throw new Unavailable("its outcome is not the model's to say");
        }
        if (unseen) {
            world.wire.send(packet, step.flaw == Inject.Flaw.ICRC, step.cut());
            world.expectSilence(qp, Wait.QUIET);
        } else {
            ResponderEpisode.guardRepeatedRead(world.wire, qp, request);
            world.wire.send(packet);
            rules.judge(qp, request, step);
            world.expectSilence(qp, Wait.NONE);
        }
    }

    /** The key may cover more than the four MTUs that the user has given up. */
    private boolean mayReachOtherMemory(PacketView request) {
        boolean reth = request.opcode().has(Header.RETH);
        if (!reth && !request.opcode().has(Header.ATOMIC_ETH)) {
            return false;
        }
        long start = request.virtualAddress() - Host.BASE;
        long length = reth ? request.dmaLength() : Long.BYTES;
        boolean inRegion = start >= 0 && start <= device.regionLength() - length;
        boolean outsideKey = wiring.length() > 0 && (start < -skipped || start > wiring.length() - skipped - length);
        return length > 0 && !inRegion && !outsideKey;
    }

    private boolean canBeJudged(PacketView request, Inject step) {
        int ahead = Psn.distance(qp.expectedPsn, request.psn());
        Kind kind = request.opcode().kind();
        if (ahead < 0 && kind == Kind.ATOMIC && Psn.distance(qp.setup.firstPsn(), request.psn()) < 0) {
            // The device may remember this PSN from an earlier episode, and the model does not.
            return false;
        }
        if (ahead > 0 || device.meets(Need.RESET)) {
            return true;
        }
        if (ahead < 0) {
            return !kind.needsOwnResponse()
                    || qp.history.stream()
                            .limit(qp.setup.readDepth())
                            .anyMatch(earlier -> DuplicateRules.repeats(request, step, earlier, 0, world.mtu)
                                    && earlier.psn == request.psn());
        }
        Assessment faults = new Assessment(qp, world.grants, request, qp.open, null, false);
        return Arrays.stream(Assessment.Fault.values())
                .noneMatch(fault -> fault != Assessment.Fault.NO_RECEIVE && faults.admits(fault));
    }

    private void recover() {
        if (device.answers(qp.expectedPsn, Wait.QUIET)) {
            throw new Violation(Harm.WRONG_STATE, "the QP still answers, and should be in ERR");
        }
        if (!device.meets(Need.RESET)) {
            throw new TargetLost("its QP has ended, and there is no --reset");
        }
        device.awaken();
        if (!device.showsMemoryAfterReset()) {
            fill();
        }
        qp = freshModel();
        audit();
    }

    private void audit() {
        steps = 0;
        if (device.meets(Need.READ)) {
            Inject read = plain(Operation.READ_REQUEST);
            read.length = device.regionLength();
            send(read);
        }
    }

    private static Inject plain(Operation operation) {
        Inject step = new Inject();
        step.opcode = operation.on(Transport.RC).code();
        step.address = Host.BASE;
        return step;
    }

    /** Ends the WRITE under way, so that the next episode starts between messages. */
    @Override
    public void finish() {
        while (qp.open != null) {
            long owed = qp.writeLength - qp.placed;
            if (owed == 0) {
                device.markEnded();
                return;
            }
            Inject next = plain(owed > world.mtu ? Operation.WRITE_MIDDLE : Operation.WRITE_LAST);
            next.payload = (int) Math.min(owed, world.mtu);
            send(next);
        }
        audit();
        if (!device.answers(qp.expectedPsn, Wait.PATIENT)) {
            throw new Violation(Harm.WRONG_STATE, "the QP no longer answers, and should have stayed up");
        }
    }
}
