package io.roce4j.probe;

import io.roce4j.codec.Kind;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
import java.io.IOException;
import java.util.List;

/** Runs case after case on the one QP that the user set up. An empty WRITE between them finds its PSN and MSN. */
final class SingleQpBench implements Bench {
    private static final int ATTEMPTS = 4;
    private static final int SILENCES = 2;

    private final Session session;
    private Connection connection;
    private boolean alive;

    SingleQpBench(Session session, Connection given) throws IOException {
        this.session = session;
        connection = given;
        alive = resynchronize(0);
        if (!alive) {
            throw new IOException(session.wire().peer().getHostAddress() + " does not acknowledge an empty WRITE to QP "
                    + given.qpNumber() + ": check that the QP is up, allows WRITE and is connected to "
                    + session.wire().local().getHostAddress() + ", and that UDP port 4791 is open both ways");
        }
    }

    @Override
    public void run(Plan plan, List<String> trace, Recording recording) {
        if (plan.needsAgent) {
            throw new Unavailable("needs an agent");
        }
        if (!alive) {
            throw new Unavailable("an earlier case ended the QP: set it up again and select this case");
        }
        CaseRun run = new CaseRun(session, plan, connection, trace);
        session.wire().recordTo(recording);
        try {
            run.play();
            alive = resynchronize(run.psnsUsed());
        } catch (Violation | Unavailable e) {
            session.wire().recordTo(null);
            session.wire().discardPending(Wait.QUIET);
            alive = resynchronize(run.psnsUsed());
            throw e;
        } finally {
            session.wire().recordTo(null);
        }
        if (plan.fate == (alive ? Plan.Fate.ENDS : Plan.Fate.SURVIVES)) {
            throw new Violation(
                    Violation.Harm.WRONG_STATE,
                    alive
                            ? "the QP still answers, and should be in ERR"
                            : "the QP no longer answers, and should have stayed up");
        }
    }

    /** A wrong guess draws a sequence NAK or a duplicate's ACK, and either tells the right one. */
    private boolean resynchronize(int guess) {
        int psn = guess;
        for (int attempt = 0, silences = 0; attempt < ATTEMPTS && silences < SILENCES; attempt++) {
            Packet.write(0).sendOver(session.wire(), connection, psn, new byte[0]);
            PacketView reply = session.wire().receive(Wait.PATIENT);
            if (reply == null || reply.opcode().kind() != Kind.ACKNOWLEDGE) {
                silences++;
                continue;
            }
            int named = Psn.distance(connection.firstPsn(), reply.psn());
            boolean acknowledged = Syndrome.isAck(reply.syndrome());
            if (acknowledged && named == psn) {
                connection = connection.startingAt(Psn.add(reply.psn(), 1), reply.msn());
                session.wire().discardPending(attempt == 0 ? Wait.NONE : Wait.QUIET);
                return true;
            }
            psn = acknowledged ? named + 1 : named;
        }
        return false;
    }
}
