package io.roce4j.analyzer.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.VantagePoints;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds merged captures against the link that lost packets. {@code -Dhops.seeds} and {@code -Dhops.firstSeed} choose the seeds. */
class HopsTest {
    private static final long FIRST_SEED = Long.getLong("hops.firstSeed", 0);
    private static final int SEEDS = Integer.getInteger("hops.seeds", 64);

    @TempDir
    Path directory;

    private static Report.BetweenEnds compare(Sniffers sniffers) throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        try (FrameSource merged = VantagePoints.among(sniffers.files, new AnalyzerOptions())
                .orElseThrow(() -> new AssertionError("not merged: " + sniffers.setup))
                .merged()) {
            analyzer.read(merged);
        }
        for (Path file : sniffers.files) {
            Files.delete(file);
        }
        return analyzer.finish().betweenEnds();
    }

    @Test
    void theHopThatLosesPacketsLeads() throws IOException {
        List<String> wrong = new ArrayList<>();
        int lossy = 0;
        long lost = 0;
        long listed = 0;
        long neverLost = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Sniffers sniffers = new Sniffers(seed, true, directory);
            Report.BetweenEnds between = compare(sniffers);
            // An ACK that a later one makes up for leaves no trace.
            boolean felt = sniffers.losses.stream().anyMatch(loss -> !loss.isAck());
            lossy += felt ? 1 : 0;
            Report.Hop first = between.hops().stream().findFirst().orElse(null);
            if (felt
                    && sniffers.losses.stream()
                            .noneMatch(loss -> first != null
                                    && loss.after().equals(first.after())
                                    && loss.before().equals(first.before()))) {
                wrong.add("seed " + seed + " names " + first + " for " + sniffers.losses.get(0));
            }
            lost += sniffers.losses.size();
            listed += between.lost().size();
            neverLost += between.lost().stream()
                    .filter(packet -> sniffers.losses.stream()
                            .noneMatch(loss -> loss.psn() == packet.psn()
                                    && loss.qp() == packet.qp()
                                    && loss.source().equals(packet.source())))
                    .count();
        }
        System.out.printf(
                "The right hop leads in %d of %d seeds with loss. Of %d lost packets %d are listed, %d of them wrongly.%n",
                lossy - wrong.size(), lossy, lost, listed, neverLost);
        assertThat(wrong).hasSizeLessThanOrEqualTo(lossy / 50);
        assertThat(neverLost).isLessThanOrEqualTo(listed / 1000);
    }

    @Test
    void whatOnlySniffersDropIsNotLost() throws IOException {
        long missed = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Report.BetweenEnds between = compare(new Sniffers(seed, false, directory));
            assertThat(between.lost()).as("seed %d", seed).isEmpty();
            assertThat(between.reordered()).as("seed %d", seed).isZero();
            missed += between.missedByCapture();
        }
        assertThat(missed).isPositive();
    }
}
