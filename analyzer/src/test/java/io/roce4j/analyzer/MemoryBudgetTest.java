package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.PacketView;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Only open work counts against the memory limit, and a limit that costs a result shows in the verdict. */
class MemoryBudgetTest {
    private static final int DEPTH = 128;

    private final Wire wire = new Wire();
    private final Analyzer analyzer = new Analyzer(wire.options);

    @Test
    void aFailedCommandIsSeenAfterManyQueuesHadTheirTurn() throws IOException {
        int queues = 800;
        for (int queue = 0; queue < queues; queue++) {
            useConnection(queue);
            StorageWire storage = new StorageWire(wire).warmUp();
            for (int id = 0; id < DEPTH; id++) {
                storage.read(id);
            }
            for (int id = 0; id < DEPTH; id++) {
                storage.complete(id, queue == queues - 1 && id == 0 ? 0x281 : 0);
            }
            feed();
        }
        Report report = analyzer.finish();
        assertThat(Captures.rules(report)).containsExactly(Rule.COMMAND_FAILED);
        assertThat(report.commands().queues().stream().flatMap(queue -> queue.kinds().stream()))
                .hasSize(queues)
                .allMatch(kind -> kind.unfinished() == 0);
    }

    @Test
    void acknowledgedWritesAreCompleteOnAnyNumberOfConnections() throws IOException {
        int connections = 16_000;
        for (int connection = 0; connection < connections; connection++) {
            useConnection(connection);
            writeAndAcknowledge(connection * 1000, DEPTH, 1);
        }
        Report report = analyzer.finish();
        assertThat(report.verdict()).isEqualTo("OK: no rule was broken and nothing failed.");
        assertThat(report.connections())
                .hasSize(connections)
                .allMatch(connection -> connection.a().operations().get(0).completed() == DEPTH);
    }

    @Test
    void workPastTheLimitIsNotCalledOk() throws IOException {
        writeAndAcknowledge(99, 1, 1);
        writeAndAcknowledge(100, 20_000, 2);
        Report report = analyzer.finish();
        assertThat(report.connections().get(0).a().operations().get(0).unfinished())
                .isPositive();
        assertThat(report.verdict()).startsWith("UNCONFIRMED").contains("capture-limit");
    }

    private void writeAndAcknowledge(int firstPsn, int writes, int firstMsn) {
        for (int i = 0; i < writes; i++) {
            wire.write(firstPsn + i, Wire.VA, Wire.KEY);
        }
        wire.ack(firstPsn + writes - 1, firstMsn + writes - 1);
        feed();
    }

    private void useConnection(int number) {
        wire.requesterQp = 2 + number;
        wire.responderQp = 0x8000 + number;
    }

    /** Each side's source port names its QP, so the pairing is beyond doubt. */
    private void feed() {
        for (Wire.Step step : wire.steps) {
            PacketView packet = PacketView.of(step.packet.toBytes());
            boolean toResponder = packet.destinationQp() == wire.responderQp;
            step.frame.sourcePort(toResponder ? wire.requesterQp : wire.responderQp);
        }
        wire.frames().forEach(analyzer::accept);
        wire.steps.clear();
    }
}
