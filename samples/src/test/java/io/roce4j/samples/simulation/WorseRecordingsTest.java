package io.roce4j.samples.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Severity;
import io.roce4j.codec.capture.CaptureReader;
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
        for (long seed = 0; seed < Integer.getInteger("roce4j.seeds", 150); seed++) {
            Random random = new Random(seed * 7919);
            for (Path recording : SimulatedRun.run(seed, directory).recordings()) {
                for (int view = 0; view < 4; view++) {
                    for (Finding finding : findingsWithFramesMissing(recording, random)) {
                        if (finding.severity() == Severity.VIOLATION) {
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
        try (CaptureReader reader = CaptureReader.open(recording)) {
            while (reader.next()) {
                if (skipped-- <= 0 && random.nextDouble() >= loss) {
                    analyzer.accept(reader);
                    kept++;
                }
            }
        }
        return kept == 0 ? List.of() : analyzer.finish().findings();
    }
}
