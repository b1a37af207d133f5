package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Expectation;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Needs;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpType;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** The target as the model of the responder sees it, and the checks that all transports share. */
final class World {
    static final int QPS = 4;
    static final int REGIONS = 4;
    static final int WINDOWS = 3;

    /** The part of memory that steps may use, in MTUs. The bystander's region follows it. */
    static final int MEMORY_MTUS = 8;

    final Session session;
    final Host host;

    final Wire wire;
    final int mtu;
    final ExpectedMemory memory;
    final Grants grants = new Grants();
    final @Nullable QpModel[] qps = new QpModel[QPS];

    World(Session session, int mtu) {
        this.session = session;
        this.mtu = mtu;
        host = session.host;
        wire = session.wire;
        memory = session.isFixed()
                ? new ExpectedMemory(session.fixed().regionLength, 0)
                : host.fill(MEMORY_MTUS * mtu + Bystander.MEMORY, 0);
    }

    /** Whether the target has what a packet uses. A fixed device has one QP, hears one address, and is spared FLUSH. */
    boolean implementsAllOf(Step packet) {
        if (!session.isFixed()) {
            return wire.lacks.isEmpty() || Collections.disjoint(wire.lacks, Needs.of(packet));
        }
        return !packet.has(Field.QPN)
                && !packet.has(Field.STRANGER)
                && Needs.of(packet).stream().allMatch(need -> need != Need.EXTENDED && host.meets(need));
    }
    /** An ACK, with its PSN and MSN counted from where the QP stands. */
    Step ack(int psn, int messages) {
        Step ack = Step.expect(Operation.ACKNOWLEDGE, psn);
        return wire.lacks.contains(Need.MSN) ? ack : ack.set(Field.MSN, messages);
    }

    void expect(QpModel qp, @Nullable PacketView reply, Step expected) {
        Expectation.check(expected, reply, qp.connection());
    }

    int usableMemory() {
        return MEMORY_MTUS * mtu;
    }

    @Nullable
    PacketView reply(QpModel qp, Wait wait) {
        PacketView reply = wire.receive(wait);
        if (reply != null
                && (qp.type != QpType.RC
                        || (!session.isFixed() && reply.destinationQp() != qp.connection().probeQp)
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
            return Harm.MISSING_REPLY.of("expected " + expected + ", got silence");
        }
        boolean carriesMemory = reply.payloadLength() > 0 || reply.opcode().kind() == Kind.ATOMIC_ACKNOWLEDGE;
        return (carriesMemory ? Harm.MEMORY_DISCLOSED : Harm.ILLEGAL_REPLY)
                .of("expected " + expected + ", got [" + PacketText.of(reply, qp.expectedPsn) + "]");
    }

    /** Checks the responses to a READ, of which the first is in hand. */
    void expectRead(QpModel qp, @Nullable PacketView first, int psn, int target, int length, boolean resumed) {
        Step read = Step.of(Verb.EXPECT_READ_DATA, target, length).set(Field.RESUMED, resumed);
        read.set(Field.PSN, Psn.distance(qp.expectedPsn, psn));
        Expectation.checkRead(read, qp.connection(), mtu, memory, i -> i == 0 ? first : reply(qp, Wait.PATIENT));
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
            memory.store(target, packet.payload());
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
        int kind = WorkDone.receiveOpcode(opcode.kind() != Kind.SEND);
        WorkDone expected = new WorkDone(qp.receives.remove().id(), 0, kind, length, extra);
        WorkDone done = host.poll(qp.slot, Wait.PATIENT);
        if (!expected.equals(done)) {
            throw WorkDone.unexpected(expected.toString(), done);
        }
    }

    /** Checks that the oldest receive fails, or with {@link Wait#NONE} that it fails or stays. */
    void expectFailure(QpModel qp, Wait wait, boolean onlyFlushed) {
        WorkDone done = host.poll(qp.slot, wait);
        if (done == null && wait == Wait.NONE) {
            return;
        }
        QpModel.Posted receive = qp.receives.poll();
        if (done == null
                || receive == null
                || done.id() != receive.id()
                || done.succeeded()
                || (onlyFlushed && done.status() != CompletionStatus.FLUSHED.code())) {
            throw WorkDone.unexpected("the oldest receive to " + (onlyFlushed ? "be flushed" : "fail"), done);
        }
    }

    /** The QP enters ERR. Its own receives all complete; of the shared ones, only one that is in use does. */
    void end(QpModel qp) {
        qp.ended = true;
        expectSilence(qp, session.isSelf() ? Wait.NONE : Wait.QUIET);
        if (qp.sharesQueue) {
            expectFailure(qp, qp.open == Kind.SEND ? Wait.PATIENT : Wait.NONE, false);
        } else {
            for (boolean first = true; !qp.receives.isEmpty(); first = false) {
                expectFailure(qp, Wait.PATIENT, !first);
            }
        }
        qp.open = null;
    }

    /** Checks that nothing else has happened on a QP. */
    void audit(QpModel qp) {
        if (!qp.closed) {
            host.expectNoCompletion(qp.slot);
            Violation.checkState(!host.hasEnded(qp.slot), !qp.ended);
        }
    }
}
