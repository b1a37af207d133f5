package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Expectation;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;

/** A healthy connection in a PD of its own, which nothing done to the others may disturb. */
final class Bystander {
    static final int MEMORY = 64;
    private static final int DOMAIN = 2;

    final Connection connection;
    private final Session session;
    private final ExpectedMemory memory;
    private final Step write = Step.inject(Operation.WRITE_ONLY).set(Field.BYTES, Long.BYTES);
    private int psn;

    /** Takes the end of the memory, and enters its region in the model. */
    Bystander(Session session, ExpectedMemory memory, Grant region) {
        this.session = session;
        this.memory = memory;

        int offset = memory.length() - MEMORY;
        int key = session.host.register(Grants.BYSTANDER, DOMAIN, offset, MEMORY, Access.readWrite());
        region.register(
                key,
                Step.of(Verb.REGISTER, offset, MEMORY).set(Field.PD, DOMAIN).set(Field.ACCESS, Access.readWrite()));
        write.set(Field.AT, offset).set(Field.RKEY, key);
        connection = session.host.createQp(World.QPS, Host.plainQp(Mtu.MIN).set(Field.PD, DOMAIN), 0xB0B);
    }

    /** Writes through the connection, and expects the ACK and the bytes. */
    void check() {
        session.wire.send(connection, write.set(Field.PSN, psn), write.payload(psn));
        PacketView reply = session.wire.receive(Wait.PATIENT);
        Step ack = Step.expect(Operation.ACKNOWLEDGE, psn).set(Field.MSN, psn + 1L);
        boolean right =
                Expectation.difference(session.host.meets(Need.MSN) ? ack : ack.unset(Field.MSN), reply, connection)
                        == null;
        if (reply == null || !right || reply.destinationQp() != connection.probeQp) {
            String answer = reply == null ? "silence" : "[" + PacketText.of(reply, psn) + "]";
            throw Harm.BYSTANDER_HARMED.of("a WRITE on the healthy connection drew " + answer);
        }
        WorkDone stray = session.host.poll(World.QPS, Wait.NONE);
        if (stray != null) {
            throw Harm.BYSTANDER_HARMED.of("the healthy connection got a completion: " + stray);
        }
        memory.store(write.integer(Field.AT), write.payload(psn++));
        session.host.check(memory);
    }
}
