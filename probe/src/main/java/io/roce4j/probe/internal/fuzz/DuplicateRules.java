package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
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

    void judge(QpModel qp, PacketView request, boolean mayBeDropped) {
        Opcode opcode = request.opcode();
        if (!opcode.kind().needsOwnResponse()) {
            acknowledgement(qp, request.ackRequest() && !mayBeDropped);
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
        } else if (original == null || original.request.opcode().kind() != Kind.ATOMIC) {
            throw world.unexpected(qp, "no result for an atomic that was never executed", reply);
        } else {
            world.expect(
                    qp,
                    reply,
                    Step.expect(Operation.ATOMIC_ACKNOWLEDGE, Psn.distance(qp.expectedPsn, original.psn))
                            .set(Field.VALUE, original.original));
        }
    }

    private static boolean isRefusal(PacketView reply) {
        return reply.opcode().kind() == Kind.ACKNOWLEDGE
                && (reply.syndrome() == Syndrome.NAK_INVALID_REQUEST || reply.syndrome() == Syndrome.NAK_REMOTE_ACCESS);
    }

    /** The ACK names the newest PSN executed, with or without the requests at the end that have responses of their own. */
    private void acknowledgement(QpModel qp, boolean owed) {
        boolean hasPast = qp.expectedPsn != qp.firstPsn;
        PacketView reply = world.reply(qp, owed && hasPast ? Wait.PATIENT : Wait.QUIET);
        if (reply == null && !(owed && hasPast)) {
            return;
        }
        int oldest = qp.expectedPsn;
        for (QpModel.Executed earlier : qp.history) {
            oldest = Psn.add(earlier.psn, earlier.psnCount) == oldest ? earlier.psn : oldest;
        }
        int psn = reply == null ? -1 : Psn.distance(qp.expectedPsn, reply.psn());
        boolean fits = !hasPast || (psn < 0 && psn >= Psn.distance(qp.expectedPsn, oldest) - 1);
        world.expect(qp, reply, world.ack(fits ? psn : -1, 0));
    }
}
