package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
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
        if (reply == null
                || !acknowledges(reply, qp.expectedPsn, qp.msn)
                || reply.syndrome() != Syndrome.NAK_SEQUENCE) {
            throw world.unexpected(qp, "a sequence NAK with psn 0 and msn " + qp.msn, reply);
        }
        qp.gapNak = GapNak.SENT;
    }

    private void inSequence(QpModel qp, PacketView request, Step step, boolean mayBeDropped) {
        Assessment faults =
                new Assessment(qp, world.grants, request, qp.open, qp.receives.peek(), world.session.isSelf());
        boolean failsQuietly = faults.certain.size() == 1 && faults.certain.contains(Fault.INVALIDATION);
        boolean owed = !mayBeDropped
                && !failsQuietly
                && (!faults.certain.isEmpty()
                        || request.ackRequest()
                        || request.opcode().kind().needsOwnResponse());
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
        boolean justified = reply == null
                ? failsQuietly
                : acknowledges(reply, request.psn(), qp.msn)
                        && (refused ? justifies(faults, qp, reply.syndrome()) : failsQuietly);
        if (!justified) {
            throw world.unexpected(
                    qp,
                    (faults.certain.isEmpty() ? "success" : "a NAK for " + faults.certain + " with msn " + qp.msn)
                            + " of [" + PacketText.of(request, request.psn()) + "]",
                    reply);
        }
        if (reply != null && Syndrome.isRnrNak(reply.syndrome())) {
            qp.gapNak = GapNak.OPTIONAL;
        } else {
            world.end(qp);
        }
        world.memory.forget(faults.target, faults.exposed);
    }

    private boolean justifies(Assessment faults, QpModel qp, int syndrome) {
        return switch (syndrome) {
            case Syndrome.NAK_INVALID_REQUEST ->
                faults.admits(Fault.INVALID_REQUEST) || faults.admits(Fault.INVALIDATION);
            case Syndrome.NAK_REMOTE_ACCESS -> faults.admits(Fault.ACCESS) || faults.admits(Fault.INVALIDATION);
            case Syndrome.NAK_REMOTE_OPERATION -> faults.admits(Fault.BAD_RECEIVE);
            default ->
                (world.session.isFixed()
                                ? Syndrome.isRnrNak(syndrome)
                                : syndrome == Syndrome.rnrNak(qp.setup.integer(Field.RNR_TIMER)))
                        && faults.admits(Fault.NO_RECEIVE);
        };
    }

    private void execute(QpModel qp, PacketView request, Step step, int target, @Nullable PacketView reply) {
        Kind kind = request.opcode().kind();
        int msn = Psn.add(qp.msn, request.opcode().position().ends() ? 1 : 0);
        if (!kind.needsOwnResponse()) {
            if (reply == null ? request.ackRequest() : !acknowledges(reply, request.psn(), msn)) {
                throw world.unexpected(qp, "an ACK with psn 0 and msn " + msn, reply);
            }
            qp.msn = msn;
            world.place(qp, request, target);
            return;
        }
        int length = kind == Kind.READ ? (int) request.dmaLength() : 0;
        QpModel.Executed executed = new QpModel.Executed(step, request, request.psn(), Mtu.packets(length, world.mtu));
        if (kind == Kind.ATOMIC) {
            if (reply == null
                    || !DuplicateRules.isAtomicAck(reply, request.psn())
                    || !runAtomic(target, request, reply.originalValue())) {
                throw world.unexpected(qp, "an Atomic Acknowledge with the word as it was", reply);
            }
            executed.original = reply.originalValue();
        } else {
            world.expectRead(qp, reply, request.psn(), target, length, false);
        }
        // IBA C9-148 lets the MSN rise before a READ's responses, or after.
        if (reply != null && !world.hasMsn(reply, msn) && (kind != Kind.READ || reply.msn() != qp.msn)) {
            throw new Violation(Harm.ILLEGAL_REPLY, "expected msn " + msn + ", got " + reply.msn());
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
        long big = ByteBuffer.wrap(world.memory.read(offset, Long.BYTES)).getLong();
        boolean known = world.memory.knows(offset, Long.BYTES);
        boolean adds = request.opcode().operation() == Operation.FETCH_ADD;
        long result =
                adds ? original + request.swapOrAdd() : original == request.compare() ? request.swapOrAdd() : original;
        world.memory.store(
                offset,
                ByteBuffer.allocate(Long.BYTES)
                        .putLong(original == big ? result : Long.reverseBytes(result))
                        .array());
        world.memory.forget(offset, known && big != Long.reverseBytes(big) ? 0 : Long.BYTES);
        return !known || original == big || original == Long.reverseBytes(big);
    }

    private boolean acknowledges(PacketView reply, int psn, int msn) {
        return reply.opcode().kind() == Kind.ACKNOWLEDGE && reply.psn() == psn && world.hasMsn(reply, msn);
    }
}
