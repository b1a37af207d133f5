package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.capture.FrameSource;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VantagePointsTest {
    @TempDir
    Path directory;

    private Path save(String name, List<StoredFrame> frames) throws IOException {
        return Files.write(directory.resolve(name), Captures.pcap(frames));
    }

    private static Report analyze(List<Path> files) throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        try (FrameSource merged =
                VantagePoints.among(files, new AnalyzerOptions()).orElseThrow().merged()) {
            analyzer.read(merged);
        }
        return analyzer.finish();
    }

    /** Taps along a path, each with its own clock. Every packet is missed by at most one of them. */
    @Test
    void eachPacketCountsOnceAndInItsOrder() throws IOException {
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            Wire wire = new Wire().warmUp();
            IntStream.range(100, 300).forEach(wire::send);
            wire.ack(299, 201);
            for (int psn = 300; psn < 330; psn++) {
                wire.send(psn);
                wire.ack(psn, psn - 98);
            }
            List<StoredFrame> all = wire.frames();
            int taps = 2 + random.nextInt(4);
            int[] missedBy = random.ints(all.size(), 0, 20 * taps).toArray();
            List<Path> files = new ArrayList<>();
            FrameView view = new FrameView();
            for (int tap = 0; tap < taps; tap++) {
                long clock = random.nextLong(random.nextBoolean() ? 4_000_000 : 3_600_000_000_000L);
                List<StoredFrame> seen = new ArrayList<>();
                for (int i = 0; i < all.size(); i++) {
                    StoredFrame frame = all.get(i);
                    view.wrap(frame);
                    long way = 25_000L * ((view.sourceLow() & 0xFF) == 1 ? tap : taps - 1 - tap);
                    if (missedBy[i] != tap) {
                        seen.add(Captures.cut(frame, 128, frame.timestampNanos() + clock + way));
                    }
                }
                files.add(save(tap + ".pcap", seen));
            }

            Report report = analyze(files);

            assertThat(report.capture().frames()).as("seed %d", seed).isEqualTo(all.size());
            assertThat(report.findings())
                    .as("seed %d", seed)
                    .extracting(Finding::rule)
                    .doesNotContain(Rule.REORDERED, Rule.RETRANSMISSION, Rule.CAPTURE_GAP);
        }
    }

    /** A queue between the taps holds each packet a little longer than the one before. */
    @ParameterizedTest
    @CsvSource({"1, false", "9, true"})
    void theVerdictSaysWhenCopiesMayLieTooFarApart(int nanosLongerEach, boolean limited) throws IOException {
        Wire wire = new Wire();
        IntStream.range(0, 300_000).forEach(wire::send);
        List<StoredFrame> all = wire.frames();
        List<Path> files = new ArrayList<>();
        for (long gap : new long[] {1, 1 + nanosLongerEach}) {
            files.add(save(
                    gap + ".pcap",
                    IntStream.range(0, all.size())
                            .mapToObj(i ->
                                    Captures.cut(all.get(i), 128, all.get(0).timestampNanos() + gap * i))
                            .toList()));
        }

        assertThat(analyze(files).verdict().contains("capture-limit")).isEqualTo(limited);
    }

    @Test
    void resendsAcrossARotationMakeNoVantagePoints() throws IOException {
        Wire wire = new Wire().warmUp();
        IntStream.range(100, 140).forEach(wire::send);
        wire.reply(100, Syndrome.NAK_SEQUENCE, 1);
        IntStream.range(100, 140).forEach(wire::send);
        wire.ack(139, 41);
        wire.steps.forEach(step -> step.frame.identification(0));
        List<StoredFrame> all = wire.frames();

        List<Path> files = List.of(save("0", all.subList(0, 43)), save("1", all.subList(43, all.size())));

        assertThat(VantagePoints.among(files, new AnalyzerOptions())).isEmpty();
    }

    @Test
    @Tag("external")
    void aRingCapturedOnEachHostHasNoResends() throws IOException {
        Path folder = Captures.SAMPLES.resolve("../../../shared/diagnoses/vantages");

        Report report = analyze(IntStream.range(0, 4)
                .mapToObj(host -> folder.resolve("one-file-from-each-host-" + host + ".pcap.gz"))
                .toList());

        assertThat(report.connections()).hasSize(4);
        assertThat(report.findings())
                .allMatch(finding -> finding.severity() == Severity.NOTE)
                .extracting(Finding::rule)
                .doesNotContain(Rule.QP_REUSED, Rule.REORDERED);
    }
}
