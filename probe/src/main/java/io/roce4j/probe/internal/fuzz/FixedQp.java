package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Header;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.FixedDevice;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Settings;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import java.util.ArrayList;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Keeps the one QP of a fixed device fit for an episode. Its bench shows its memory, or READs do, which the model judges like any other. */
final class FixedQp {
    private static final int STEPS_BETWEEN_AUDITS = 16;

    private final World world;
    private final FixedDevice device;
    private final Settings settings;
    private final Consumer<Step> sender;
    private final PacketInventor inventor;
    private QpModel qp;
    private int steps;

    /** Where the four MTUs in use lie in the key's range: at its start or at its end. */
    private boolean atEnd;

    FixedQp(World world, Consumer<Step> sender) {
        this.world = world;
        this.sender = sender;
        device = world.session.fixed();
        settings = world.session.settings;
        inventor = new PacketInventor(world);
        qp = open();
    }

    /** Every slot is the one region. */
    private QpModel open() {
        Connection connection = device.open(new Step(Verb.SET), world.memory, true, atEnd);
        for (int slot = 0; slot < Grants.SLOTS; slot++) {
            Grant grant = world.grants.slot(slot);
            grant.register(
                    settings.rkey,
                    Step.of(Verb.REGISTER, 0, device.regionLength).set(Field.ACCESS, Access.readWrite()));
            grant.previousKey = settings.rkey ^ 0x80;
            grant.base = connection.address;
        }
        QpModel model = new QpModel(0, Host.plainQp(world.mtu), connection);
        world.qps[0] = model;
        return model;
    }

    Step invent(SplittableRandom random) {
        return settings.keyLength > device.regionLength && Dice.chance(random, 2)
                ? new Step(Verb.RELOCATE).set(Field.AT, random.nextInt(2))
                : inventor.invent(random, qp);
    }

    /** The key may cover more than the four MTUs that the user has given up. */
    boolean mayReachOtherMemory(PacketView request) {
        boolean reth = request.opcode().has(Header.RETH);
        if (!reth && !request.opcode().has(Header.ATOMIC_ETH)) {
            return false;
        }
        long length = reth ? request.dmaLength() : Long.BYTES;
        long inKey = request.virtualAddress() - settings.address;
        boolean outsideKey = settings.keyLength > 0 && (inKey < 0 || inKey > settings.keyLength - length);
        return length > 0
                && !outsideKey
                && world.grants.slot(0).locate(request.virtualAddress(), length) == Grants.REFUSED;
    }

    /** Brings back a QP that has ended, and looks at the memory now and then. {@code relocate} moves to the key's start or end. */
    void after(Step step) {
        if (step.verb == Verb.RELOCATE && settings.keyLength > 0) {
            finish();
            atEnd = step.is(Field.AT);
            qp = open();
        } else if (step.verb != Verb.INJECT) {
            throw new Unavailable(Need.AGENT.reason());
        } else if (qp.ended) {
            checkAnswers(false);
            if (!device.meets(Need.RESET)) {
                throw new TargetLost("its QP has ended, and there is no --reset");
            }
            device.checkByReading(new ArrayList<>());
            qp = open();
        } else if (++steps >= STEPS_BETWEEN_AUDITS && qp.open == null) {
            audit();
        }
    }

    private void audit() {
        steps = 0;
        if (device.showsMemory()) {
            world.expectSilence(qp, Wait.QUIET);
            device.checkShown(0, device.regionLength);
        } else if (device.meets(Need.READ)) {
            sender.accept(Step.inject(Operation.READ_REQUEST).set(Field.LENGTH, device.regionLength));
        }
    }

    /** Ends the WRITE under way, so that the next episode starts between messages. */
    void finish() {
        while (qp.open != null) {
            long owed = qp.writeLength - qp.placed;
            if (owed == 0) {
                device.markEnded();
                return;
            }
            sender.accept(Step.inject(owed > world.mtu ? Operation.WRITE_MIDDLE : Operation.WRITE_LAST)
                    .set(Field.BYTES, Math.min(owed, world.mtu)));
        }
        audit();
        checkAnswers(true);
    }

    private void checkAnswers(boolean should) {
        device.checkShown(0, device.regionLength);
        device.expects(qp.expectedPsn);
        Violation.checkState(device.answers(should ? Wait.PATIENT : Wait.QUIET), should);
    }
}
