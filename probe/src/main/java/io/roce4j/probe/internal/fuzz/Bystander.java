package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.transport.Access;

/** A healthy connection in a PD of its own, which nothing done to the others may disturb. */
final class Bystander {
    static final int MEMORY = 64;
    static final int DOMAIN = Step.DOMAINS;

    private static final int QP = Step.QPS;
    private static final int PROBE_QP = 0xB0B;

    private final Session session;
    private final Shadow shadow;
    private final int offset;
    private final int key;
    private final int number;
    private int psn;

    /** Takes the end of the memory. */
    Bystander(Session session, Shadow shadow) {
        this.session = session;
        this.shadow = shadow;
        offset = shadow.length() - MEMORY;
        key = session.host().register(Grants.BYSTANDER, DOMAIN, offset, MEMORY, Access.readWrite());
        number = session.host().createQp(QP, QpSetup.plain(DOMAIN, Mtu.MIN, PROBE_QP, 0));
    }

    int qpNumber() {
        return number;
    }

    void enterInto(Grant grant) {
        grant.exists = true;
        grant.rekey(key);
        grant.domain = DOMAIN;
        grant.access = Access.readWrite();
        grant.offset = offset;
        grant.length = MEMORY;
    }

    /** Writes through the connection, and expects the ACK and the bytes. */
    void check() {
        byte[] data = Inject.payload(psn, Long.BYTES);
        session.wire()
                .send(PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                        .destinationQp(number)
                        .psn(psn)
                        .ackRequest(true)
                        .reth(Host.BASE + offset, key, data.length)
                        .payload(data));
        PacketView reply = session.wire().receive(Wait.PATIENT);
        if (reply == null
                || reply.opcode() != Operation.ACKNOWLEDGE.on(Transport.RC)
                || reply.destinationQp() != PROBE_QP
                || reply.psn() != psn
                || !Syndrome.isAck(reply.syndrome())
                || reply.msn() != psn + 1) {
            String answer = reply == null ? "silence" : "[" + PacketText.of(reply, psn) + "]";
            throw new Violation(Violation.Harm.BYSTANDER_HARMED, "a WRITE on the healthy connection drew " + answer);
        }
        WorkDone stray = session.host().poll(QP, Wait.NONE);
        if (stray != null) {
            throw new Violation(Violation.Harm.BYSTANDER_HARMED, "the healthy connection got a completion: " + stray);
        }
        psn++;
        shadow.store(offset, data);
        shadow.check();
    }
}
