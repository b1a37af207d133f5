package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.fuzz.Assessment.Fault;
import io.roce4j.probe.internal.fuzz.QpModel.GapNak;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Judges what an RC responder does with a request that was just sent. */
final class ReliableRules {
    private final World world;
    private final DuplicateRules duplicates;

    ReliableRules(World world) {
        this.world = world;
        duplicates = new DuplicateRules(world);
    }

    void judge(QpModel qp, PacketView request, Step step) {
        boolean mayBeDropped = !request.opcode().isDefined() || request.length() % 4 != 0;
        int distance = Psn.distance(qp.expectedPsn, request.psn());
        if (distance > 0) {
            gap(qp, mayBeDropped);
        } else if (distance < 0) {
            duplicates.judge(qp, request, mayBeDropped);
        } else {
            inSequence(qp, request, step, mayBeDropped);
        }
    }

    private void gap(QpModel qp, boolean mayBeDropped) {
        if (qp.gapNak == GapNak.SENT) {
            world.expectSilence(qp, Wait.QUIET);
            return;
        }
        boolean owed = qp.gapNak == GapNak.OWED && !mayBeDropped;
        PacketView reply = world.reply(qp, owed ? Wait.PATIENT : Wait.QUIET);
        if (reply == null && !owed) {
            return;
        }
        world.expect(qp, reply, world.ack(0, 0).set(Field.SYNDROME, Syndrome.NAK_SEQUENCE));
        qp.gapNak = GapNak.SENT;
    }

    private void inSequence(QpModel qp, PacketView request, Step step, boolean mayBeDropped) {
        Assessment faults =
                new Assessment(qp, world.grants, request, qp.open, qp.receives.peek(), world.session.isSelf());
        boolean failsQuietly = faults.certain.size() == 1 && faults.certain.contains(Fault.INVALIDATION);
        boolean asks = request.ackRequest() || request.opcode().kind().needsOwnResponse();
        boolean owed = !mayBeDropped && !failsQuietly && (asks || !faults.certain.isEmpty());
        PacketView reply = world.reply(qp, owed ? Wait.PATIENT : Wait.QUIET);
        if (reply == null
                && mayBeDropped
                && !(failsQuietly && !world.session.isFixed() && world.host.hasEnded(qp.slot))) {
            return;
        }
        qp.gapNak = GapNak.OWED;
        boolean refused =
                reply != null && reply.opcode().kind() == Kind.ACKNOWLEDGE && !Syndrome.isAck(reply.syndrome());
        if (!refused && faults.certain.isEmpty()) {
            execute(qp, request, step, faults.target, reply);
            return;
        }
        if (!((reply != null && refused) ? justifies(faults, qp, reply.syndrome()) : failsQuietly)) {
            String due = faults.certain.isEmpty() ? "success" : "a NAK for " + faults.certain;
            throw world.unexpected(qp, due + " of [" + PacketText.of(request, request.psn()) + "]", reply);
        }
        if (reply != null) {
            world.expect(qp, reply, refused ? world.ack(0, 0).set(Field.SYNDROME, reply.syndrome()) : world.ack(0, 0));
        }
        if (reply != null && Syndrome.isRnrNak(reply.syndrome())) {
            qp.gapNak = GapNak.OPTIONAL;
        } else {
            world.end(qp);
        }
        world.memory.forget(faults.target, faults.exposed);
    }

    private boolean justifies(Assessment faults, QpModel qp, int syndrome) {
        int timer = world.session.isFixed() ? syndrome & 0x1F : qp.setup.integer(Field.RNR_TIMER);
        boolean notReady = syndrome == Syndrome.rnrNak(timer);
        return switch (syndrome) {
            case Syndrome.NAK_INVALID_REQUEST ->
                faults.admits(Fault.INVALID_REQUEST) || faults.admits(Fault.INVALIDATION);
            case Syndrome.NAK_REMOTE_ACCESS -> faults.admits(Fault.ACCESS) || faults.admits(Fault.INVALIDATION);
            case Syndrome.NAK_REMOTE_OPERATION -> faults.admits(Fault.BAD_RECEIVE);
            default -> notReady && faults.admits(Fault.NO_RECEIVE);
        };
    }

    private void execute(QpModel qp, PacketView request, Step step, int target, @Nullable PacketView reply) {
        Kind kind = request.opcode().kind();
        int msn = Psn.add(qp.msn, request.opcode().position().ends() ? 1 : 0);
        if (!kind.needsOwnResponse()) {
            if (reply != null || request.ackRequest()) {
                world.expect(qp, reply, world.ack(0, Psn.distance(qp.msn, msn)));
            }
            qp.msn = msn;
            world.place(qp, request, target);
            return;
        }
        int length = kind == Kind.READ ? (int) request.dmaLength() : 0;
        QpModel.Executed executed = new QpModel.Executed(step, request, Mtu.packets(length, world.mtu));
        if (kind == Kind.ATOMIC) {
            world.expect(qp, reply, Step.expect(Operation.ATOMIC_ACKNOWLEDGE, 0));
            if (reply == null || !runAtomic(target, request, reply.originalValue())) {
                throw world.unexpected(qp, "the word as it was", reply);
            }
            executed.original = reply.originalValue();
        } else {
            world.expectRead(qp, reply, request.psn(), target, length, false);
        }
        // IBA C9-148 lets the MSN rise before a READ's responses, or after.
        if (reply != null
                && world.host.meets(Need.MSN)
                && reply.msn() != msn
                && (kind != Kind.READ || reply.msn() != qp.msn)) {
            throw Harm.ILLEGAL_REPLY.of("expected msn " + msn + ", got " + reply.msn());
        }
        if (kind == Kind.ATOMIC_WRITE) {
            world.memory.store(target, request.payload());
        }
        qp.msn = msn;
        qp.expectedPsn = Psn.add(qp.expectedPsn, executed.psnCount);
        qp.remember(executed);
    }

    /** Runs an atomic in whichever byte order explains {@code original}, and tells whether one does. */
    private boolean runAtomic(int offset, PacketView request, long original) {
        long big = world.memory.word(offset);
        boolean known = world.memory.knows(offset, Long.BYTES);
        boolean adds = request.opcode().operation() == Operation.FETCH_ADD;
        long result =
                adds ? original + request.swapOrAdd() : original == request.compare() ? request.swapOrAdd() : original;
        long stored = original == big ? result : Long.reverseBytes(result);
        world.memory.store(
                offset, ByteBuffer.allocate(Long.BYTES).putLong(stored).array());
        world.memory.forget(offset, known && big != Long.reverseBytes(big) ? 0 : Long.BYTES);
        return !known || original == big || original == Long.reverseBytes(big);
    }
}
