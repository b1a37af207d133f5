package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** What the findings about the fabric say. {@link RulesTest} has the near miss of each threshold. */
@ParameterizedClass
@CsvSource({"false, 64", "true, 1024", "true, 8"})
class FabricTest {
    private final Wire wire = new Wire();
    private final Cluster cluster;

    FabricTest(boolean ipv6, int size) {
        cluster = new Cluster(wire, ipv6, size);
    }

    @Test
    void anIncastIsOneEventThatLeadsTheReport() {
        cluster.congest(12, 4, true);
        Report report = wire.analyze();
        assertThat(Captures.rules(report)).containsExactly(Rule.INCAST, Rule.ECN_MARKED, Rule.CNP);
        assertThat(report.verdict()).contains("12 hosts congest " + cluster.address(0) + ".");
        assertThat(Captures.finding(report, Rule.ECN_MARKED).count()).isEqualTo(48);
        Fabric.Host worst = report.fabric().hosts().get(0);
        assertThat(List.of(worst.address(), worst.ecnMarked(), worst.cnps()))
                .containsExactly(cluster.address(0), 48L, 48L);
    }

    @Test
    void marksThatTheSendersMeetEverywhereAreNoIncast() {
        for (int i = 0; i < 4 * 36; i++) {
            if (i % 6 != i / 6 % 6) {
                cluster.write(i % 6, i / 6 % 6, true);
            }
        }
        assertThat(Captures.rules(wire.analyze())).doesNotContain(Rule.INCAST);
        assertThat(wire.analyze().fabric().diagnosis().toString()).contains("to 6 of 6 hosts", "not at one receiver");
    }

    @Test
    void marksWithoutTheReceiversRepliesProveNothing() {
        cluster.congest(2, 20, false);
        assertThat(wire.finding(Rule.ECN_IGNORED).message()).startsWith(cluster.address(0) + " answers 40 ECN marks");
        for (int i = wire.steps.size() - 1; i > 0; i -= 2) {
            wire.steps.remove(i);
        }
        assertThat(Captures.rules(wire.analyze())).doesNotContain(Rule.ECN_IGNORED);
    }

    @Test
    void theSenderThatDiffersIsNamed() {
        cluster.dscp(5, 0).ring(8, 1);
        Report report = wire.analyze();
        assertThat(Captures.finding(report, Rule.TRAFFIC_CLASS_DIFFERS).message())
                .isEqualTo(cluster.address(5) + " sends with DSCP 0, and 7 other hosts with DSCP 26.");
        assertThat(report.connections())
                .extracting(connection -> connection.a().trafficClass().dscp())
                .containsExactly(0, 26, 26, 26, 26, 26, 26, 26);
    }

    @Test
    void theSlowRankIsNamed() {
        cluster.delay(3, 90).ring(16, 8);
        assertThat(wire.finding(Rule.LATENCY_OUTLIER).message())
                .isEqualTo(
                        cluster.address(3) + " answers WRITEs in 100 us, where the other 15 hosts take about 10 us.");
    }

    @Test
    void aSlowConnectionIsToldFromItsHost() {
        for (int i = 0; i < 6 * 8; i++) {
            cluster.delay(0, i % 6 == 2 ? 90 : 0).write(1 + i % 6, 0, false);
        }
        assertThat(wire.finding(Rule.LATENCY_OUTLIER).message())
                .startsWith("The WRITEs from " + cluster.address(3) + " QP");
    }

    @Test
    void theLossyPairIsNamed() {
        cluster.lose(2, 10).ring(8, 30);
        Report report = wire.analyze();
        assertThat(Captures.finding(report, Rule.LOSS_OUTLIER).details())
                .containsEntry("hosts", List.of(cluster.address(1), cluster.address(2)));
        assertThat(report.fabric().hostPairs().get(0).resentPackets()).isEqualTo(10);
    }

    @Test
    void aHostThatLosesFromAllIsNamedAlone() {
        cluster.ring(8, 30).lose(0, 12);
        for (int i = 0; i < 12; i++) {
            cluster.write(2 + i % 4, 0, false);
        }
        assertThat(wire.finding(Rule.LOSS_OUTLIER).details()).containsEntry("hosts", List.of(cluster.address(0)));
    }

    @Test
    void aStormNamesItsPortAndTheConnectionsBehindIt() {
        cluster.ring(4, 2).hold(2, 3, 200);
        Report report = wire.analyze();
        assertThat(Captures.finding(report, Rule.PFC_STORM).message())
                .contains("02:00:00:00:01:02 pauses priority 3 for 200 ms", cluster.address(2), "#2, #3.");
        assertThat(report.fabric().pauseSenders())
                .singleElement()
                .extracting(Fabric.PauseSender::longestNanos)
                .isEqualTo(200_000_000L);
    }

    @Test
    void twoEndsThatPauseEachOtherAreOneFindingWithNoRoceAtAll() {
        for (int i = 0; i < 600; i++) {
            cluster.pause(i % 2, 3, 0xFFFF);
            wire.waitMillis(0.2);
        }
        assertThat(wire.finding(Rule.PFC_STORM).message())
                .contains("02:00:00:00:01:00", "02:00:00:00:01:01", "deadlock");
    }

    @Test
    void pausesThatAreEndedOrLetTrafficPassAreFlowControl() {
        for (int i = 0; i < 300; i++) {
            cluster.pause(1, 3, 0xFFFF);
            cluster.pause(2, 3, i % 2 * 0xFFFF);
            wire.waitMillis(1);
            cluster.write(0, 1, false);
        }
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.PFC_PAUSE);
    }

    @Test
    void lossIsBlamedOnThePriorityOnlyIfThatIsNotPaused() {
        cluster.dscp(0, 0).lose(1, 1).ring(2, 2).pause(0, 5, 100);
        assertThat(wire.finding(Rule.RETRANSMISSION).cause()).isEqualTo(Cause.PRIORITY_UNPROTECTED);
        cluster.pause(0, 0, 100);
        assertThat(wire.finding(Rule.RETRANSMISSION).cause()).isNull();
    }

    @Test
    void whichPriorityADscpGetsIsNotAssumed() {
        cluster.lose(1, 1).ring(2, 2).pause(0, 5, 100);
        assertThat(wire.finding(Rule.RETRANSMISSION).cause()).isNull();
    }

    @Test
    void thePaceAfterACnpIsHeldAgainstThatBefore() {
        wire.warmUp().request(Operation.SEND_FIRST, 100, 1024);
        for (int psn = 101; psn < 130; psn++) {
            if (psn == 115) {
                wire.fromB(Operation.CNP.on(Transport.CNP), 0);
            }
            wire.waitMillis(psn > 115 ? 0.01 : 0).request(Operation.SEND_MIDDLE, psn, 1024);
        }
        assertThat(wire.analyze().connections().get(0).a().paceAfterCnps()).isEqualTo(0.5);
        assertThat(wire.finding(Rule.CNP).message()).contains("50% of its earlier pace");
    }
}
