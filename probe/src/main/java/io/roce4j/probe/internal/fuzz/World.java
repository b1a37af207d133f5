package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.ReadResponses;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import org.jspecify.annotations.Nullable;

/** The target as the model of the responder sees it, and the checks that all transports share. */
final class World {
    /** The part of memory that steps may use, in MTUs. The bystander's region follows it. */
    static final int MEMORY_MTUS = 8;

    final Session session;

    final Wire wire;
    final int mtu;
    final Shadow shadow;
    final Grants grants = new Grants();
    final @Nullable QpModel[] qps = new QpModel[Step.QPS];

    World(Session session, int mtu) {
        this.session = session;
        this.mtu = mtu;

        wire = session.wire();
        shadow = session.isFixed()
                ? new Shadow(session.fixed().regionLength())
                : new Shadow(session.host(), usableMemory() + Bystander.MEMORY);
    }

    int usableMemory() {
        return MEMORY_MTUS * mtu;
    }

    @Nullable
    PacketView reply(QpModel qp, Wait wait) {
        PacketView reply = wire.receive(wait);
        if (reply != null
                && (qp.setup.type() != QpType.RC
                        || (!session.isFixed() && reply.destinationQp() != qp.setup.probeQp())
                        || reply.opcode().transport() != Transport.RC
                        || !reply.opcode().kind().isResponse()
                        || (reply.opcode().kind() != Kind.READ_RESPONSE && reply.payloadLength() > 0))) {
            throw unexpected(qp, "a response to our QP on RC, or silence", reply);
        }
        return reply;
    }

    void expectSilence(QpModel qp, Wait wait) {
        PacketView reply = wire.receive(wait);
        if (reply != null) {
            throw unexpected(qp, "silence", reply);
        }
    }

    Violation unexpected(QpModel qp, String expected, @Nullable PacketView reply) {
        if (reply == null) {
            return new Violation(Harm.MISSING_REPLY, "expected " + expected + ", got silence");
        }
        boolean carriesMemory = reply.payloadLength() > 0 || reply.opcode().kind() == Kind.ATOMIC_ACKNOWLEDGE;
        return new Violation(
                carriesMemory ? Harm.MEMORY_DISCLOSED : Harm.ILLEGAL_REPLY,
                "expected " + expected + ", got [" + PacketText.of(reply, qp.expectedPsn) + "]");
    }

    /** Checks the responses to a READ, of which the first is in hand. */
    void expectRead(QpModel qp, @Nullable PacketView first, int psn, int target, int length, boolean resumed) {
        int count = Mtu.packets(length, mtu);
        for (int i = 0; i < count; i++) {
            PacketView reply = i == 0 ? first : reply(qp, Wait.PATIENT);
            int size = Math.min(mtu, length - i * mtu);
            Position position = Position.of(i == 0, i == count - 1);
            if (reply == null || !ReadResponses.fits(reply, Psn.add(psn, i), position, resumed, size)) {
                throw unexpected(qp, "READ Response " + position + " of " + size + " bytes", reply);
            }
            if (size > 0 && !shadow.holds(target + i * mtu, reply.payload())) {
                throw shadow.misread(target + i * mtu, reply.payload());
            }
        }
    }

    /** Executes a packet of a SEND or WRITE that has no fault. */
    void place(QpModel qp, PacketView packet, int target) {
        Opcode opcode = packet.opcode();
        if (opcode.position().starts()) {
            qp.placed = 0;
        }
        if (opcode.has(Header.RETH)) {
            qp.writeKey = packet.remoteKey();
            qp.writeAddress = packet.virtualAddress();
            qp.writeLength = packet.dmaLength();
        }
        if (packet.payloadLength() > 0) {
            shadow.store(target, packet);
        }
        qp.placed += packet.payloadLength();
        qp.expectedPsn = Psn.add(packet.psn(), 1);
        qp.open = opcode.position().ends() ? null : opcode.kind();
        Grant invalidated = opcode.has(Header.IETH) ? grants.find(packet.invalidateKey()) : null;
        if (invalidated != null) {
            invalidated.length = 0;
        }
        if (qp.open == null && (opcode.kind() == Kind.SEND || opcode.has(Header.IMM_DT))) {
            expectDelivery(qp, packet, qp.placed);
        }
    }

    void expectDelivery(QpModel qp, PacketView last, int length) {
        Opcode opcode = last.opcode();
        int extra = opcode.has(Header.IMM_DT) ? last.immediate() : opcode.has(Header.IETH) ? last.invalidateKey() : 0;
        CompletionOpcode kind =
                opcode.kind() == Kind.SEND ? CompletionOpcode.RECEIVE : CompletionOpcode.RECEIVE_WRITE_IMMEDIATE;
        WorkDone expected =
                new WorkDone(qp.receives.remove().id(), CompletionStatus.SUCCESS.code(), kind.code(), length, extra);
        WorkDone done = session.host().poll(qp.slot, Wait.PATIENT);
        if (!expected.equals(done)) {
            throw wrongCompletion(expected.toString(), done);
        }
    }

    /** Checks that the oldest receive fails, or with {@link Wait#NONE} that it fails or stays. */
    void expectFailure(QpModel qp, Wait wait, boolean onlyFlushed) {
        WorkDone done = session.host().poll(qp.slot, wait);
        if (done == null && wait == Wait.NONE) {
            return;
        }
        QpModel.Posted receive = qp.receives.poll();
        if (done == null
                || receive == null
                || done.id() != receive.id()
                || done.succeeded()
                || (onlyFlushed && done.status() != CompletionStatus.FLUSHED.code())) {
            throw wrongCompletion("the oldest receive to " + (onlyFlushed ? "be flushed" : "fail"), done);
        }
    }

    private static Violation wrongCompletion(String expected, @Nullable WorkDone done) {
        return done == null
                ? new Violation(Harm.MISSING_COMPLETION, "expected " + expected + ", got no completion")
                : new Violation(Harm.WRONG_COMPLETION, "expected " + expected + ", got: " + done);
    }

    /** The QP enters ERR. Its own receives all complete; of the shared ones, only one that is in use does. */
    void end(QpModel qp) {
        qp.ended = true;
        expectSilence(qp, session.isSelf() ? Wait.NONE : Wait.QUIET);
        if (qp.setup.sharedQueue()) {
            expectFailure(qp, qp.open == Kind.SEND ? Wait.PATIENT : Wait.NONE, false);
        } else {
            for (boolean first = true; !qp.receives.isEmpty(); first = false) {
                expectFailure(qp, Wait.PATIENT, !first);
            }
        }
        qp.open = null;
    }

    boolean hasEnded(QpModel qp) {
        return session.host().state(qp.slot) == QpState.ERR.code();
    }

    /** Checks that nothing else has happened on a QP. */
    void audit(QpModel qp) {
        if (qp.closed) {
            return;
        }
        WorkDone extra = session.host().poll(qp.slot, Wait.NONE);
        if (extra != null) {
            throw new Violation(Harm.EXTRA_COMPLETION, "expected no completion, got: " + extra);
        }
        if (hasEnded(qp) != qp.ended) {
            throw new Violation(
                    Harm.WRONG_STATE,
                    qp.ended
                            ? "the QP stayed up, and should be in ERR"
                            : "the QP is in ERR, and should have stayed up");
        }
    }
}
