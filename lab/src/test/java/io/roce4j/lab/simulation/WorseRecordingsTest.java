package io.roce4j.lab.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Traffic that is legal but full of loss and reordering, as a capture point that itself loses frames would show it. */
class WorseRecordingsTest {
    @Test
    void theAnalyzerStillAccusesNobody(@TempDir Path directory) throws IOException {
        List<String> accusations = new ArrayList<>();
        int first = Integer.getInteger("roce4j.seed", 0);
        for (long seed = first; seed < first + Integer.getInteger("roce4j.seeds", 150); seed++) {
            Random random = new Random(seed * 7919);
            for (Path recording : SimulatedRun.run(seed, directory).recordings()) {
                for (int view = 0; view < 4; view++) {
                    for (Finding finding : findingsWithFramesMissing(recording, random)) {
                        if (finding.severity() == Severity.VIOLATION || finding.rule() == Rule.MTU_DIFFERS) {
                            accusations.add("seed " + seed + ", " + recording.getFileName() + ", view " + view + ": "
                                    + finding);
                        }
                    }
                }
            }
        }
        assertThat(accusations).isEmpty();
    }

    private static List<Finding> findingsWithFramesMissing(Path recording, Random random) throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        double loss = random.nextDouble() * random.nextDouble() * 0.7;
        int skipped = random.nextBoolean() ? 0 : random.nextInt(100);
        int kept = 0;
        ByteArrayOutputStream view = new ByteArrayOutputStream();
        try (CaptureReader reader = CaptureReader.open(recording);
                CaptureWriter writer = CaptureWriter.pcapng(view)) {
            while (reader.next()) {
                if (skipped-- <= 0 && random.nextDouble() >= loss) {
                    analyzer.accept(reader);
                    writer.write(reader);
                    kept++;
                }
            }
        }
        if (kept == 0) {
            return List.of();
        }
        Analyzer inBatches = new Analyzer(new AnalyzerOptions());
        inBatches.read(CaptureReader.open(new ByteArrayInputStream(view.toByteArray()), "view"));
        Report report = analyzer.finish();
        assertThat(inBatches.finish()).as("%s", recording).isEqualTo(report);
        return report.findings();
    }
}
