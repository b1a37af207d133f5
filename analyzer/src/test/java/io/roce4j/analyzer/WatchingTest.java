package io.roce4j.analyzer;

import static io.roce4j.analyzer.FindingChange.Event.CLEARED;
import static io.roce4j.analyzer.FindingChange.Event.RAISED;
import static io.roce4j.analyzer.FindingChange.Event.RECURRED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.roce4j.codec.Syndrome;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WatchingTest {
    private static final int HOSTS = 8;

    private final Wire wire = new Wire();
    private final Cluster cluster = new Cluster(wire, false, 64);

    private Watched watch() {
        wire.waitMillis(1500).other(Watched.IDLE);
        return new Watched(wire.options, wire.frames());
    }

    private void work(int seconds) {
        for (int i = 0; i < seconds; i++) {
            cluster.ring(HOSTS, 10);
            wire.waitMillis(1000);
        }
    }

    @Test
    void aHostThatTurnsSlowIsNamedAndClearedAndNamedAgain() throws NoRoceException {
        work(200);
        long turnedSlow = wire.last().time;
        cluster.delay(3, 900);
        work(30);
        cluster.delay(3, 0);
        work(100);
        cluster.delay(3, 900);
        work(40);
        Watched watched = watch();

        assertThat(watched.eventsOf(Rule.LATENCY_OUTLIER))
                .startsWith(RAISED)
                .containsOnlyOnce(CLEARED)
                .containsSequence(CLEARED, RECURRED)
                .endsWith(RECURRED);
        assertThat(watched.changes)
                .allSatisfy(change -> assertThat(change.finding().culprits()).containsExactly(cluster.address(3)));
        assertThat(Duration.between(
                        Instant.ofEpochSecond(0, turnedSlow),
                        Instant.parse(watched.changes.get(0).at())))
                .isBetween(Duration.ZERO, Duration.ofSeconds(30));
        assertThat(watched.analyzer.finish()).isEqualTo(wire.analyze());
    }

    @Test
    void lossInAPeriodCostsOnlyThatPeriodsTime() {
        for (int burst = 0; burst < 2; burst++) {
            cluster.lose(2, 20).ring(HOSTS, 40);
            work(100);
        }
        Watched watched = watch();
        assertThat(watched.eventsOf(Rule.RETRANSMISSION)).containsExactly(RAISED, CLEARED, RECURRED, CLEARED);
        assertThat(watched.of(Rule.RETRANSMISSION))
                .extracting(change -> change.finding().count())
                .containsExactly(20L, 20L, 40L, 40L);
        assertThat(watched.of(Rule.RETRANSMISSION).get(0).hosts())
                .containsExactly(cluster.address(1), cluster.address(2));
        assertThat(watched.of(Rule.LOSS_OUTLIER))
                .hasSize(4)
                .allSatisfy(
                        change -> assertThat((Long) change.finding().details().get("timeLostMicros"))
                                .isCloseTo(20 * 5010L, within(1L)));
    }

    @Test
    void aStallStandsUntilItEndsAndThenClearsAtOnce() {
        wire.warmUp();
        for (int i = 0; i < 3; i++) {
            wire.send(100);
            wire.reply(100, Syndrome.rnrNak(14), 1);
        }
        wire.waitMillis(200_000).other(Watched.IDLE);
        assertThat(watch().eventsOf(Rule.RNR_STALLED)).containsExactly(RAISED);
        wire.send(100);
        wire.ack(100, 2);
        assertThat(watch().eventsOf(Rule.RNR_STALLED)).containsExactly(RAISED, CLEARED);
    }

    @Test
    void workInFlightInACompleteCaptureIsNoFailure() {
        wire.options.complete(true);
        wire.warmUp();
        for (int i = 0; i < 5; i++) {
            wire.send(100 + i);
            wire.waitMillis(990).ack(100 + i, 2 + i);
        }
        assertThat(watch().changes).isEmpty();
    }

    @Test
    void theCountsOfHostsAreThoseOfTheReport() throws NoRoceException {
        work(45);
        cluster.lose(2, 20).ring(HOSTS, 40).congest(5, 10, true).hold(4, 3, 5);
        work(45);
        Watched watched = watch();
        Counts counts = watched.counts;
        Report report = watched.analyzer.finish();

        assertThat(counts.hosts()).hasSize(HOSTS).isEqualTo(watched.counts.hosts());
        for (Fabric.Host host : report.fabric().hosts()) {
            assertThat(counts.hosts())
                    .filteredOn(counted -> counted.address().equals(host.address()))
                    .singleElement()
                    .usingRecursiveComparison()
                    .ignoringFields("pausedNanos", "latencies", "latencyNanos")
                    .isEqualTo(host);
        }
        // Each of the WRITEs is answered in 10 us, but those that were lost take 5 ms.
        long answered = 90 * 10 + 40;
        assertThat(counts.hosts().get(2).latencies())
                .containsExactly(0L, 0L, answered - 20, 0L, 0L, 0L, 20L, 0L, 0L, 0L, 0L, 0L);
    }

    @Test
    void pastAThousandHostsTheRestAreCountedAsOne() {
        for (int host = 0; host < 1500; host++) {
            wire.add("2001:db8::1:" + host, "2001:db8::2", wire.send(0));
            wire.steps.remove(wire.steps.size() - 2);
        }
        List<Counts.Host> hosts = watch().counts.hosts();
        assertThat(hosts).hasSize(1001).extracting(Counts.Host::address).contains("other");
        assertThat(hosts.stream().mapToLong(Counts.Host::packetsSent).sum()).isEqualTo(1500);
    }

    @Test
    void everyRecordingIsToldBeforeItEndsAndGivesTheSameReport() throws IOException {
        for (Path sample : Captures.under(Captures.SAMPLES)) {
            List<StoredFrame> frames = new ArrayList<>(Captures.load(sample));
            long end = frames.get(frames.size() - 1).timestampNanos();
            frames.add(Captures.frame(Watched.IDLE, end + 2_500_000_000L, Watched.IDLE.length));
            Watched watched = new Watched(new AnalyzerOptions(), frames);
            List<Rule> told = watched.changes.stream()
                    .map(change -> change.finding().rule())
                    .toList();
            Report report = watched.analyzer.finish();

            assertThat(report).as("%s", sample).isEqualTo(Captures.analyze(frames, new AnalyzerOptions()));
            assertThat(told).as("%s", sample).containsAll(Captures.rules(report));
        }
    }
}
