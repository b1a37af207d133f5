package io.roce4j.analyzer.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.FindingChange;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.Watched;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Holds what a watcher is told against the planted faults. {@code -Dwatching.seeds} sets how many. */
class WatchedFabricTest {
    private static final int SEEDS = Integer.getInteger("watching.seeds", 60);
    private static final long SECOND = 1_000_000_000;

    private static StoredFrame idleAt(long time) {
        return StoredFrame.of(LinkType.ETHERNET, time, Unpooled.wrappedBuffer(Frames.lldp()));
    }

    private static boolean isAmong(List<Finding> findings, Finding wanted) {
        return findings.stream()
                .anyMatch(
                        each -> each.rule() == wanted.rule() && each.culprits().containsAll(wanted.culprits()));
    }

    @Test
    void aReviewAmidTheTrafficChangesNoReportAndBlamesNoInnocent() throws NoRoceException {
        int tried = 0;
        List<String> falseClaims = new ArrayList<>();
        List<String> untold = new ArrayList<>();
        for (long seed = 0; seed < SEEDS; seed++) {
            Trial trial = Trial.of(seed);
            if (trial == null || !trial.seen().view.clock()) {
                continue;
            }
            // With odd seeds, a period also ends there.
            List<StoredFrame> frames = new ArrayList<>(trial.frames());
            long middle = frames.get(frames.size() / 2).timestampNanos();
            frames.add(idleAt(frames.get(frames.size() - 1).timestampNanos() + 3 * SECOND));
            frames.add(0, idleAt(middle - (seed % 2 == 0 ? 10 : 30) * SECOND));
            Watched watched = new Watched(new AnalyzerOptions(), frames);
            List<Finding> told =
                    watched.changes.stream().map(FindingChange::finding).toList();
            Analyzer plain = new Analyzer(new AnalyzerOptions());
            frames.forEach(plain::accept);
            Report report = plain.finish();

            assertThat(watched.analyzer.finish()).as("seed %d", seed).isEqualTo(report);
            tried++;
            String name = "seed " + seed + " " + trial.faults() + ": ";
            told.stream()
                    .filter(finding -> !trial.isTrue(finding) && !isAmong(report.findings(), finding))
                    .limit(1)
                    .forEach(finding -> falseClaims.add(name + finding));
            if (seed % 2 == 0) {
                report.findings().stream()
                        .filter(finding -> finding.severity() != Severity.NOTE)
                        .filter(finding -> !isAmong(told, finding))
                        .limit(1)
                        .forEach(finding -> untold.add(name + finding));
            }
        }
        System.out.printf(
                "Of %d watched captures, %d drew a false claim and %d left a finding to the end.%n",
                tried, falseClaims.size(), untold.size());
        assertThat(falseClaims).hasSizeLessThanOrEqualTo(1 + tried / 100);
        assertThat(untold).hasSizeLessThanOrEqualTo(1 + tried / 50);
    }
}
