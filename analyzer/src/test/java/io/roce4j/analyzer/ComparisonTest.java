package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.compare.Comparison;
import io.roce4j.analyzer.compare.Comparison.Change;
import io.roce4j.analyzer.compare.Run;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ComparisonTest {
    private static Run run(boolean ipv6, int size, Consumer<Cluster> job) {
        Wire wire = new Wire();
        job.accept(new Cluster(wire, ipv6, size));
        return Run.of(wire.analyze());
    }

    private static Comparison compare(Consumer<Cluster> good, Consumer<Cluster> bad) {
        return Comparison.of(run(false, 256, good), run(false, 256, bad));
    }

    @Test
    void aSlowHostIsNamedAmongTooFewForAnOutlier() {
        Comparison comparison =
                compare(good -> good.ring(3, 200), bad -> bad.delay(1, 500).ring(3, 200));
        assertThat(comparison.newFindings()).isEmpty();
        assertThat(comparison.verdict()).startsWith("WORSE at 198.51.100.2: reply time");
        assertThat(comparison.changes().get(0).badValue()
                        - comparison.changes().get(0).goodValue())
                .isBetween(499.0, 501.0);
        assertThat(comparison.changes()).extracting(Change::measure).contains("latency", "latency-tail", "goodput");
        assertThat(comparison.changes())
                .extracting(Change::factor)
                .isSortedAccordingTo((one, other) -> other.compareTo(one));
    }

    @Test
    void whatGotBetterBlamesNobody() {
        Comparison comparison = compare(good -> good.delay(1, 500).ring(6, 100), bad -> bad.ring(6, 100));
        assertThat(comparison.verdict()).isEqualTo("CHANGED, but nothing got worse.");
        assertThat(comparison.goneFindings())
                .extracting(Comparison.Trouble::rule)
                .containsExactly("latency-outlier");
    }

    @Test
    void aClassThatChangedComesFirst() {
        Comparison comparison =
                compare(good -> good.ring(3, 20), bad -> bad.dscp(2, 0).ring(3, 20));
        assertThat(comparison.culprits()).containsExactly("198.51.100.3");
        assertThat(comparison.changes().get(0))
                .extracting(Change::measure, Change::good, Change::bad)
                .containsExactly("class", "DSCP 26, ECN", "DSCP 0, ECN");
    }

    @Test
    void lossInBothRunsIsNewsOnlyIfItGrew() {
        Consumer<Cluster> some = good -> good.lose(1, 20).ring(3, 300);
        assertThat(compare(some, bad -> bad.lose(1, 24).ring(3, 300)).verdict()).startsWith("SAME");
        Comparison more = compare(some, bad -> bad.lose(1, 120).ring(3, 300));
        assertThat(more.newFindings()).isEmpty();
        assertThat(more.between()).containsExactly("198.51.100.1", "198.51.100.2");
        assertThat(more.changes())
                .anyMatch(change -> change.measure().equals("loss") && change.badValue() > 4 * change.goodValue());
    }

    @Test
    void marksPointAtTheirReceiverAndPausesAtTheirSender() {
        assertThat(compare(good -> good.ring(2, 50), bad -> bad.ring(2, 50).congest(1, 50, true))
                        .verdict())
                .startsWith("WORSE at 198.51.100.1: ECN marks");
        assertThat(compare(
                                good -> good.ring(3, 50),
                                bad -> bad.ring(3, 50).hold(2, 3, 8).ring(3, 1))
                        .culprits())
                .containsExactly("198.51.100.3");
    }

    @Test
    void aJobOnOtherHostsIsHeldAgainstTheUsualHost() {
        Run good = run(true, 256, job -> job.ring(3, 200));
        Comparison same = Comparison.of(good, run(false, 256, job -> job.ring(3, 200)));
        assertThat(same.verdict()).startsWith("SAME");
        assertThat(same.remarks()).contains("Hosts only in the good run: 2001:db8::1, 2001:db8::2, 2001:db8::3.");
        assertThat(Comparison.of(good, run(false, 256, job -> job.delay(0, 500).ring(3, 200)))
                        .culprits())
                .containsExactly("198.51.100.1");
    }

    @Test
    void otherWorkIsNotCalledTheSame() {
        Run small = run(false, 128, job -> job.ring(3, 200));
        assertThat(Comparison.of(small, run(false, 1024, job -> job.ring(3, 200)))
                        .changes())
                .extracting(Change::measure)
                .contains("size");
        assertThat(Comparison.of(small, run(false, 4096, job -> job.ring(3, 200)))
                        .verdict())
                .startsWith("UNKNOWN");
    }
}
