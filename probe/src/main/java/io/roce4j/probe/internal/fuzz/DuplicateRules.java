package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Wait;
import io.roce4j.transport.Access;

/**
 * Judges what an RC responder does with a PSN from the past. A faithful repeat of a request that it must remember is owed
 * its answer. Anything else may also be dropped or refused. Memory never changes, and only granted bytes are disclosed.
 */
final class DuplicateRules {
    private final World world;

    DuplicateRules(World world) {
        this.world = world;
    }

    static boolean isAtomicAck(PacketView reply, int psn) {
        return reply.opcode().kind() == Kind.ATOMIC_ACKNOWLEDGE
                && reply.psn() == psn
                && Syndrome.isAck(reply.syndrome());
    }

    void judge(QpModel qp, PacketView request, boolean mayBeDropped) {
        Opcode opcode = request.opcode();
        if (!opcode.kind().needsOwnResponse()) {
            acknowledgement(qp, request, request.ackRequest() && !mayBeDropped);
            return;
        }
        QpModel.Executed original = null;
        boolean faithful = false;
        for (int age = 0; age < qp.history.size() && original == null; age++) {
            QpModel.Executed earlier = qp.history.get(age);
            int skipped = Psn.distance(earlier.psn, request.psn());
            if (skipped >= 0 && skipped < earlier.psnCount) {
                original = earlier;
                faithful = age < qp.readDepth && !mayBeDropped && earlier.isRepeatedBy(request, skipped, world.mtu);
                earlier.resumedAt = opcode.kind() == Kind.READ ? Math.max(earlier.resumedAt, skipped) : 0;
            }
        }
        long length = opcode.kind() == Kind.READ ? request.dmaLength() : 0;
        int target = length == 0
                ? 0
                : world.grants.remote(qp, request.remoteKey(), Access.REMOTE_READ, request.virtualAddress(), length);
        boolean granted = target != Grants.REFUSED && (length == 0 || qp.allows(Access.REMOTE_READ));
        PacketView reply = world.reply(qp, faithful ? Wait.PATIENT : Wait.QUIET);
        // Linux qib drops the repeat of a READ whose key is gone.
        if (reply == null && !(faithful && (granted || world.session.isSelf()))) {
            return;
        }
        if (reply != null && isRefusal(reply) && !(faithful && granted)) {
            world.end(qp);
        } else if (!granted) {
            throw world.unexpected(qp, "a NAK for a repeated READ that is not granted", reply);
        } else if (opcode.kind() != Kind.ATOMIC) {
            world.expectRead(qp, reply, request.psn(), target, (int) length, true);
        } else if (reply == null
                || original == null
                || original.request.opcode().kind() != Kind.ATOMIC
                || !isAtomicAck(reply, request.psn())
                || reply.originalValue() != original.original) {
            throw world.unexpected(qp, "the saved result of the atomic with this PSN", reply);
        }
    }

    private static boolean isRefusal(PacketView reply) {
        return reply.opcode().kind() == Kind.ACKNOWLEDGE
                && (reply.syndrome() == Syndrome.NAK_INVALID_REQUEST || reply.syndrome() == Syndrome.NAK_REMOTE_ACCESS);
    }

    /** The ACK names the newest PSN executed, with or without the requests at the end that have responses of their own. */
    private void acknowledgement(QpModel qp, PacketView request, boolean owed) {
        boolean hasPast = qp.expectedPsn != qp.firstPsn;
        PacketView reply = world.reply(qp, owed && hasPast ? Wait.PATIENT : Wait.QUIET);
        if (reply == null && !(owed && hasPast)) {
            return;
        }
        int oldest = qp.expectedPsn;
        for (QpModel.Executed earlier : qp.history) {
            oldest = Psn.add(earlier.psn, earlier.psnCount) == oldest ? earlier.psn : oldest;
        }
        if (reply == null
                || reply.opcode().kind() != Kind.ACKNOWLEDGE
                || !Syndrome.isAck(reply.syndrome())
                || !world.hasMsn(reply, qp.msn)
                || (hasPast
                        && (Psn.distance(qp.expectedPsn, reply.psn()) >= 0
                                || Psn.distance(oldest, reply.psn()) < -1))) {
            throw world.unexpected(
                    qp, "an ACK with psn -1 and msn " + qp.msn + " for a repeated " + request.opcode(), reply);
        }
    }
}
