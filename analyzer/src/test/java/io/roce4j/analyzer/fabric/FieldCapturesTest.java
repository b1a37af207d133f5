package io.roce4j.analyzer.fabric;

import static io.roce4j.analyzer.fabric.SharedAnswersTest.rules;
import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Other people's captures from hardware and mirrors, with the answers that their SOURCES.md gives. */
@Tag("external")
class FieldCapturesTest {
    private static Path file(String name) {
        return SharedAnswersTest.SHARED.resolve("field-captures/" + name + ".pcap");
    }

    @ParameterizedTest
    @CsvSource({
        "connectx-nvme-discover, NOTE,",
        "connectx-nvme-joined-late, NOTE,",
        "connectx-16-qps-sparse, WARNING, capture-sparse",
        "connectx-v1-and-v2, NOTE, roce-versions-interwork",
        "connectx-dc-mirrored, NOTE,",
        "connectx-uc-mirrored, ERROR, capture-rewritten",
        "depth-sniffer-order, ERROR,",
        "rep-initiator-depth, ERROR,"
    })
    void isNoWorseThanItsAnswer(String name, Severity worst, String rule) throws IOException {
        Report report = Analyzer.analyze(file(name));
        assertThat(report.findings()).as(name).allMatch(finding -> worst.isAtLeast(finding.severity()));
        if (rule != null) {
            assertThat(rules(report)).as(name).contains(rule);
        }
    }

    @Test
    void acksRecordedBeforeTheirRequestsLeaveNoGap() throws IOException {
        Report report = Analyzer.analyze(file("connectx-nvme-discover"));
        assertThat(rules(report)).doesNotContain("capture-gap");
        assertThat(Totals.of(report).unfinished()).isZero();
    }

    /** By tshark, each QP's SEND Firsts share one PSN modulo 4 and its Lasts another, and packets carry 1,024 bytes. */
    @Test
    void partsOfMessagesInASparseCaptureAreNoSizes() throws IOException {
        Connection first = Analyzer.analyze(file("connectx-16-qps-sparse")).connections().stream()
                .filter(connection -> connection.id() == 1)
                .findFirst()
                .orElseThrow();
        assertThat(first.a().operations().get(0))
                .extracting("minSize", "meanSize", "maxSize")
                .containsOnly(4096L);
    }

    @Test
    void aCleanExchangeDrawsNoFinding() throws IOException {
        assertThat(Analyzer.analyze(file("connectx-cm-write")).findings()).isEmpty();
    }

    @Test
    void nativeInfiniBandIsAnalyzedLikeRoce() throws IOException {
        Report report = Analyzer.analyze(file("infiniband-rping-erf"));
        assertThat(report.findings()).allMatch(finding -> finding.severity() == Severity.NOTE);
        assertThat(report.icrc().bad()).isZero();
        assertThat(report.connections()).extracting(Connection::pairing).contains("cm");
        assertThat(Totals.of(report).completed()).isPositive();
    }

    @Test
    void aWrongVcrcIsAViolation() throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        try (CaptureReader reader = CaptureReader.open(file("infiniband-rping-erf"))) {
            while (reader.next()) {
                StoredFrame frame = StoredFrame.copyOf(reader);
                FrameView view = new FrameView();
                view.wrap(frame);
                int vcrc = view.transportOffset() + view.transportLength();
                frame.buffer().setByte(vcrc, ~frame.buffer().getByte(vcrc));
                analyzer.accept(frame);
            }
        }
        assertThat(rules(analyzer.finish())).contains("vcrc-mismatch").doesNotContain("icrc-mismatch");
        assertThat(rules(Analyzer.analyze(file("infiniband-rping-erf")))).doesNotContain("vcrc-mismatch");
    }

    @Test
    void aReadWhosePsnsAreReusedIsNoNewConnection() throws IOException {
        assertThat(rules(Analyzer.analyze(file("rxe-against-own-stack"))))
                .containsOnlyOnce("read-psn-overlap")
                .doesNotContain("qp-reused");
    }

    @Test
    void nothingIsLostBetweenTwoHostsOfOneRun() throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        try (CaptureReader other = CaptureReader.open(file("rxe-nccl-node1"));
                CaptureReader here = CaptureReader.open(file("rxe-nccl-node0"))) {
            analyzer.readOtherEnd(other);
            analyzer.read(here);
            Report.BetweenEnds between = analyzer.finish().betweenEnds();
            assertThat(between.matched()).isPositive();
            assertThat(between.lostCount()).isZero();
        }
    }
}
