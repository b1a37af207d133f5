package io.roce4j.fuzztargets;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.JsonReport;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.TextReport;
import io.roce4j.analyzer.dissect.Dissector;
import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.NotACaptureException;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;

/** Any frames give a report that adds up and prints. An input is a capture, or else a recipe for {@link Traffic}. */
class AnalyzerFuzzTest {
    private static final int MOST_FRAMES = 500;
    private static final ObjectMapper JSON = new ObjectMapper();

    @FuzzTest
    void analyze(byte[] input) throws IOException {
        List<Frame> frames = framesOf(input);
        AnalyzerOptions options =
                new AnalyzerOptions().strict(input.length % 2 == 0).listOperations(input.length % 3 == 0);
        Analyzer analyzer = new Analyzer(options);
        frames.forEach(analyzer::accept);
        if (!frames.isEmpty()) {
            assertThat(new Dissector()
                            .dissect(1, frames.get(frames.size() - 1), FrameNotes.NONE)
                            .summary())
                    .isNotBlank();
        }
        try {
            Report report = analyzer.finish();
            check(report, frames.size());
            assertThat(analyzeAsFile(frames, options)).isEqualTo(report);
        } catch (NoRoceException none) {
            assertThat(none.getMessage()).contains("RoCE");
        }
    }

    /** A file is read in batches, and single frames are not. */
    private static Report analyzeAsFile(List<Frame> frames, AnalyzerOptions options) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (CaptureWriter writer = CaptureWriter.pcapng(file)) {
            for (Frame frame : frames) {
                writer.write(frame);
            }
        }
        Analyzer analyzer = new Analyzer(options);
        analyzer.read(CaptureReader.open(new ByteArrayInputStream(file.toByteArray()), "frames"));
        return analyzer.finish();
    }

    private static void check(Report report, int frames) throws IOException {
        assertThat(report.capture().frames()).isEqualTo(frames);
        assertThat(report.icrc().good() + report.icrc().bad() + report.icrc().unchecked())
                .isEqualTo(report.capture().rocePackets());
        for (Finding finding : report.findings()) {
            assertThat(finding.frame()).as(finding.message()).isBetween(1L, (long) frames);
            assertThat(finding.evidence()).as(finding.message()).allMatch(frame -> frame >= 1 && frame <= frames);
            assertThat(finding.count()).isPositive();
        }
        StringWriter json = new StringWriter();
        JsonReport.write(report, json);
        assertThat(JSON.readTree(json.toString()).get("findings"))
                .hasSize(report.findings().size());
        StringWriter text = new StringWriter();
        TextReport.write(report, new PrintWriter(text), true, false);
        assertThat(text.toString()).doesNotContain("\u001b", "NaN", "Infinity");
    }

    private static List<Frame> framesOf(byte[] input) throws IOException {
        List<Frame> frames = new ArrayList<>();
        try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(input), "input")) {
            while (frames.size() < MOST_FRAMES && reader.next()) {
                frames.add(StoredFrame.copyOf(reader));
            }
            return frames;
        } catch (NotACaptureException e) {
            return Traffic.from(input);
        } catch (DamagedCaptureException e) {
            return frames;
        }
    }
}
