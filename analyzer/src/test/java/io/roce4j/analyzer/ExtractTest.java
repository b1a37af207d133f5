package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.roce4j.analyzer.Extracts.Result;
import io.roce4j.analyzer.Extracts.Sample;
import io.roce4j.analyzer.internal.extract.FrameChoice;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExtractTest {
    /** The samples are short, so only a small context cuts them. */
    private static final int SMALL_CONTEXT = 100;

    static Stream<Sample> own() throws IOException {
        return Extracts.own();
    }

    static Stream<Sample> shared() throws IOException {
        return Extracts.shared();
    }

    @ParameterizedTest
    @MethodSource("own")
    void eachFindingIsFoundAgainInItsExtract(Sample sample) throws IOException {
        Report whole = sample.analyze(sample.file());
        for (int i = 0; i < whole.findings().size(); i++) {
            assertFoundAgain(sample, whole, i + 1, FrameChoice.CONTEXT, false);
            assertFoundAgain(sample, whole, i + 1, SMALL_CONTEXT, true);
        }
    }

    @Tag("external")
    @ParameterizedTest
    @MethodSource("shared")
    void soIsEachOfTheReferenceCaptures(Sample sample) throws IOException {
        eachFindingIsFoundAgainInItsExtract(sample);
    }

    private static List<String> comments(byte[] file) {
        return Pattern.compile("(Evidence for|error|warning|note|violation) [ -~]+\\.")
                .matcher(new String(file, StandardCharsets.ISO_8859_1))
                .results()
                .map(MatchResult::group)
                .toList();
    }

    /** 6,000 WRITEs with their ACKs beside another connection's. The key is invalidated midway, and then used again. */
    private static byte[] longCapture() throws IOException {
        Wire wire = new Wire();
        for (int i = 0; i < 3000; i++) {
            for (int qp : new int[] {40, 17}) {
                wire.requesterQp = qp;
                wire.responderQp = qp + 1;
                wire.write(1000 * qp + i, Wire.VA, Wire.KEY + qp);
                wire.ack(1000 * qp + i, i + 1);
            }
        }
        wire.request(Operation.SEND_ONLY_WITH_INVALIDATE, 20_000, 8).ieth(Wire.KEY + 17);
        wire.ack(20_000, 3001);
        wire.write(20_001, Wire.VA, Wire.KEY + 17);
        wire.reply(20_001, Syndrome.NAK_REMOTE_ACCESS, 3001);
        return Captures.pcap(wire.frames());
    }

    @Test
    void aFindingComesWithSomeOfItsOwnConnectionAndCommentsInTheNewNumbers() throws IOException {
        byte[] file = longCapture();
        Finding finding = Captures.finding(Extracts.analyze(file, new AnalyzerOptions()), Rule.NAK_REMOTE_ACCESS);
        assertThat(finding.causeEvidence()).contains("rame 12001");

        Result result = Extracts.cut(file, new AnalyzerOptions(), (extract, report) -> extract.finding(report, 1));
        Report report = Extracts.analyze(result.file(), new AnalyzerOptions());
        Finding again = Captures.finding(report, Rule.NAK_REMOTE_ACCESS);
        assertThat(report.connections()).hasSize(1);
        assertThat(again.frame())
                .isBetween(1000L, 1010L)
                .isEqualTo(report.capture().frames());
        assertThat(comments(result.file()))
                .anyMatch(comment -> comment.contains(again.message() + " " + again.causeEvidence()))
                .filteredOn(("Evidence for nak-remote-access at frame " + again.frame() + ".")::equals)
                .hasSameSizeAs(again.evidence());
    }

    @Test
    void aConnectionOrASelectionGivesItsFramesAndNoOthers() throws IOException {
        byte[] file = longCapture();
        Result first = Extracts.cut(file, new AnalyzerOptions(), (extract, report) -> extract.connection(report, 1));
        assertThat(Extracts.frames(first.file())).hasSize(6000);
        // A frame comes every 10 us, and QP 17 has the last two of each four.
        AnalyzerOptions narrowed = new AnalyzerOptions().qp(17).from("1ms").to("1.995ms");
        Result selection = Extracts.cut(file, narrowed, Extract::selection);
        assertThat(LongStream.rangeClosed(1, 12_004)
                        .filter(frame -> selection.cut().numberOf(frame) > 0))
                .hasSize(50)
                .allMatch(frame -> frame > 100 && frame <= 200 && (frame - 1) % 4 >= 2);
    }

    @Test
    void aWindowShortensTheExtractOfAFindingThatComparesHosts() throws IOException {
        Wire wire = RulesTest.wire(Rule.LATENCY_OUTLIER, true);
        int last = wire.steps.size();
        List<StoredFrame> frames = wire.waitMillis(1000).warmUp().frames();
        AnalyzerOptions options = new AnalyzerOptions().to(frames.get(last - 1).timestampNanos() + "");
        Result result = Extracts.cut(
                Captures.pcap(frames),
                options,
                (extract, report) ->
                        extract.finding(report, 1 + Captures.rules(report).indexOf(Rule.LATENCY_OUTLIER)));
        assertThat(Extracts.frames(result.file())).hasSize(last);
    }

    @ParameterizedTest
    @MethodSource("own")
    void theConnectionsOfACaptureAreFoundAgainWithTheirHandshakes(Sample sample) throws IOException {
        for (Connection connection : sample.analyze(sample.file()).connections()) {
            if (connection.pairing().equals("cm")) {
                Result result = Extracts.cut(
                        sample.file(),
                        sample.options().get(),
                        (extract, report) -> extract.connection(report, connection.id()));
                assertThat(sample.analyze(result.file()).connections())
                        .extracting(Connection::pairing, Connection::packets, Connection::service)
                        .containsExactly(tuple("cm", connection.packets(), connection.service()));
            }
        }
    }

    private static void assertFoundAgain(Sample sample, Report whole, int number, int context, boolean anonymous)
            throws IOException {
        Finding finding = whole.findings().get(number - 1);
        if (finding.rule() == Rule.CAPTURE_TRUNCATED || finding.rule() == Rule.CAPTURE_DROPPED) {
            return;
        }
        boolean hides = anonymous && !Extract.mayNeedPayload(whole, finding);
        Result result = Extracts.cut(sample.file(), sample.options().get(), (extract, report) -> {
            extract.context = context;
            return (hides ? extract.anonymize(Extracts.anonymizer()) : extract).finding(report, number);
        });
        List<Finding> again = sample.analyze(result.file()).findings();
        assertThat(finding.evidence()).allMatch(frame -> result.cut().numberOf(frame) > 0);
        assertThat(again.stream().map(each -> describe(each, each.frame())))
                .as("%s, finding %d with a context of %d", sample, number, context)
                .contains(describe(finding, result.cut().numberOf(finding.frame())));
        assertThat(again)
                .as("violations that cutting %s made up", sample)
                .filteredOn(each -> each.severity() == Severity.VIOLATION)
                .allMatch(each -> Captures.rules(whole).contains(each.rule()));
    }

    private static String describe(Finding finding, long frame) {
        return finding.rule() + " " + finding.cause() + " at " + frame;
    }
}
