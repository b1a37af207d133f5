package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Expectation;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.transport.Access;

/** A healthy connection in a PD of its own, which nothing done to the others may disturb. */
final class Bystander {
    static final int MEMORY = 64;
    private static final int DOMAIN = 2;

    final Connection connection;
    private final Session session;
    private final ExpectedMemory memory;
    private final Grant region;
    private int psn;

    /** Takes the end of the memory, and enters its region in the model. */
    Bystander(Session session, ExpectedMemory memory, Grant region) {
        this.session = session;
        this.memory = memory;
        this.region = region;
        int offset = memory.length() - MEMORY;
        region.register(
                session.host.register(Grants.BYSTANDER, DOMAIN, offset, MEMORY, Access.readWrite()),
                DOMAIN,
                offset,
                MEMORY,
                Access.readWrite());
        connection = session.host.createQp(World.QPS, Host.plainQp(Mtu.MIN).set(Field.PD, DOMAIN), 0xB0B);
    }

    /** Writes through the connection, and expects the ACK and the bytes. */
    void check() {
        Step write = Step.inject(Operation.WRITE_ONLY)
                .set(Field.PSN, psn)
                .set(Field.AT, region.offset)
                .set(Field.RKEY, region.key)
                .set(Field.BYTES, Long.BYTES);
        session.wire.send(connection, write, write.payload(psn));
        PacketView reply = session.wire.receive(Wait.PATIENT);
        Step ack = Step.expect(Operation.ACKNOWLEDGE, psn).set(Field.MSN, psn + 1L);
        if (reply == null
                || reply.destinationQp() != connection.probeQp
                || Expectation.difference(
                                session.wire.lacks.contains(Need.MSN) ? ack.unset(Field.MSN) : ack, reply, connection)
                        != null) {
            String answer = reply == null ? "silence" : "[" + PacketText.of(reply, psn) + "]";
            throw new Violation(Harm.BYSTANDER_HARMED, "a WRITE on the healthy connection drew " + answer);
        }
        WorkDone stray = session.host.poll(World.QPS, Wait.NONE);
        if (stray != null) {
            throw new Violation(Harm.BYSTANDER_HARMED, "the healthy connection got a completion: " + stray);
        }
        memory.store(region.offset, write.payload(psn++));
        session.host.check(memory);
    }
}
