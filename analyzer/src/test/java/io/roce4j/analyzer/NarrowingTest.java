package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.roce4j.analyzer.internal.scope.Times;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A report that is narrowed to hosts, QPs or a time shows less, and nothing new. */
class NarrowingTest {
    private static final long START = Instant.parse("2023-11-14T22:13:20Z").getEpochSecond() * 1_000_000_000;

    private static Report analyze(String sample, AnalyzerOptions options) throws IOException {
        return Analyzer.analyze(Captures.SAMPLES.resolve(sample + ".pcap"), options);
    }

    private static String at(String sample, long frame) throws IOException {
        return Captures.load(Captures.SAMPLES.resolve(sample + ".pcap"))
                        .get((int) frame - 1)
                        .timestampNanos()
                + "";
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "2023-11-14T22:13:21.5Z|1500",
                "2023-11-14 23:13:21,500 +01:00|1500",
                "2023-11-14T17:13:21-0500|1000",
                "2023/11/14 22:13:21 UTC|1000",
                "Nov 14, 2023 22:13:21.25 UTC|1250",
                "Nov 14 22:13:21 UTC|1000",
                "[Tue Nov 14 22:13:21 UTC 2023]|1000",
                "E1114 22:13:21.500000Z|1500",
                "22:13:19Z|-1000",
                "0:13:20Z|7200000",
                "1700000001.5|1500",
                "1700000001500|1500",
                "1700000001500000000|1500",
                "1.5|1500",
                "+250ms|250",
                "2 min|120000"
            })
    void timesAreReadAsLogsPrintThem(String text, long millis) {
        assertThat(Times.parse(text).applyAsLong(START)).isEqualTo(START + millis * 1_000_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "noon", "-5s", "14/11/2023 22:13", "2023-02-30 10:00", "25:00", "Feb 30 10:00", "99999999h"})
    void whatIsNoTimeIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Times.parse(text)).withMessageContaining("is no time");
    }

    @Test
    void theTimeIsThatOfWhatWasChosen() throws IOException {
        Connection one = analyze("rc-four-connections", new AnalyzerOptions())
                .connections()
                .get(0);
        TimeReport time = analyze(
                        "rc-four-connections", new AnalyzerOptions().qp(one.a().qp()))
                .time();
        double bits = time.timeline().stream()
                .mapToDouble(each -> each.goodputBitsPerSecond() * 1e-9 * each.durationNanos())
                .sum();
        assertThat(bits / (one.goodputBitsPerSecond() * 1e-9 * one.durationNanos()))
                .isBetween(0.99, 1.01);

        Report lossy = analyze("lossy-link", new AnalyzerOptions());
        long firstLoss = lossy.findings().stream()
                .flatMap(finding -> finding.evidence().stream())
                .min(Long::compare)
                .orElseThrow();
        assertThat(lossy.time().split().recoveringNanos()).isPositive();
        assertThat(analyze("lossy-link", new AnalyzerOptions().to(at("lossy-link", firstLoss)))
                        .time()
                        .split()
                        .recoveringNanos())
                .isZero();
    }

    @Test
    void eitherQpGivesItsWholeConnection() throws IOException {
        for (String sample : List.of("rc-four-connections", "nvme-over-fabrics", "cm-rping")) {
            for (Connection whole : analyze(sample, new AnalyzerOptions()).connections()) {
                for (Connection.Side side : List.of(whole.a(), whole.b())) {
                    assertThat(analyze(
                                            sample,
                                            new AnalyzerOptions().qp(side.qp()).host(side.address()))
                                    .connections())
                            .contains(whole)
                            .allMatch(each ->
                                    List.of(each.a().qp(), each.b().qp()).contains(side.qp()));
                }
            }
        }
    }

    @Test
    void aWindowCountsItsOwnPacketsAndKeepsTheFilesFrameNumbers() throws IOException {
        Report whole = analyze("lossy-link", new AnalyzerOptions());
        Report early = analyze("lossy-link", new AnalyzerOptions().to(at("lossy-link", 199)));
        Report late = analyze("lossy-link", new AnalyzerOptions().from(at("lossy-link", 200)));

        assertThat(late.connections().get(0).packets()).isBetween(189L, 191L);
        assertThat(early.connections().get(0).packets()
                        + late.connections().get(0).packets())
                .isEqualTo(whole.connections().get(0).packets());
        Finding before = Captures.finding(early, Rule.RETRANSMISSION);
        Finding after = Captures.finding(late, Rule.RETRANSMISSION);
        Finding all = Captures.finding(whole, Rule.RETRANSMISSION);
        assertThat(after.frame()).isGreaterThanOrEqualTo(200);
        assertThat(before.count() + after.count()).isEqualTo(all.count());
        assertThat((Long) before.details().get("packetsResent")
                        + (Long) after.details().get("packetsResent"))
                .isEqualTo(all.details().get("packetsResent"));
    }

    @Test
    void aCauseFromBeforeTheWindowIsStillGiven() throws IOException {
        Finding whole =
                Captures.finding(analyze("window-type2-stale-key", new AnalyzerOptions()), Rule.NAK_REMOTE_ACCESS);

        assertThat(analyze(
                                "window-type2-stale-key",
                                new AnalyzerOptions().from(at("window-type2-stale-key", whole.frame())))
                        .findings())
                .contains(whole);
        assertThat(whole.cause()).isEqualTo(Cause.KEY_INVALIDATED);
    }

    @Test
    void aSelectionThatMatchesNothingSaysWhatTheCaptureSpans() {
        for (AnalyzerOptions options : List.of(
                new AnalyzerOptions().host("192.0.2.99"),
                new AnalyzerOptions().qp(99_999),
                new AnalyzerOptions().from("1h"))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> analyze("lossy-link", options))
                    .withMessageContainingAll("no RDMA traffic for", "it runs from");
        }
    }

    @Test
    void theCsvHasARowForEachListedOperation() throws IOException {
        StringWriter text = new StringWriter();
        Report report;
        try (OperationsCsv csv = new OperationsCsv(text)) {
            report = analyze(
                    "lossy-link", new AnalyzerOptions().listOperations(true).eachOperation(csv));
        }
        List<StoredFrame> frames = Captures.load(Captures.SAMPLES.resolve("lossy-link.pcap"));
        List<String[]> rows =
                text.toString().lines().skip(1).map(row -> row.split(",", -1)).toList();

        assertThat(rows).hasSize(64).hasSameSizeAs(report.operations()).allSatisfy(row -> {
            assertThat(row).hasSize(11);
            assertThat(Instant.parse(row[0]))
                    .isEqualTo(Instant.ofEpochSecond(
                            0, frames.get(Integer.parseInt(row[1]) - 1).timestampNanos()));
        });
    }

    @Test
    void noSampleGetsAFindingFromBeingNarrowed() throws IOException {
        inventsNothingIn(Captures.under(Captures.SAMPLES));
    }

    @Test
    @Tag("external")
    void norDoesAReferenceCapture() throws IOException {
        inventsNothingIn(Captures.under(Captures.ROOT.resolve("../shared")));
    }

    private static void inventsNothingIn(List<Path> captures) throws IOException {
        SoftAssertions softly = new SoftAssertions();
        for (Path capture : captures) {
            Report whole;
            try {
                whole = Analyzer.analyze(capture);
            } catch (NoRoceException e) {
                continue;
            }
            List<StoredFrame> frames = Captures.load(capture);
            Random random = new Random(frames.size());
            List<AnalyzerOptions> selections = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                long[] times = random.ints(2, 0, frames.size())
                        .mapToLong(index -> frames.get(index).timestampNanos()
                                - frames.get(0).timestampNanos())
                        .map(nanos -> Math.max(0, nanos))
                        .sorted()
                        .toArray();
                selections.add(new AnalyzerOptions()
                        .from(i == 0 ? "0" : times[0] + "ns")
                        .to(times[1] + "ns"));
            }
            whole.connections().stream().limit(2).forEach(connection -> {
                selections.add(new AnalyzerOptions().host(connection.a().address()));
                selections.add(new AnalyzerOptions().qp(connection.b().qp()));
            });
            for (AnalyzerOptions options : selections) {
                try {
                    Report narrowed = Analyzer.analyze(capture, options);
                    softly.assertThat(Captures.rules(narrowed))
                            .as("%s: %s", capture, narrowed.verdict())
                            .isSubsetOf(Captures.rules(whole));
                } catch (IllegalArgumentException e) {
                    assertThat(e).hasMessageContaining("no RDMA traffic for the time");
                }
            }
        }
        softly.assertAll();
    }
}
