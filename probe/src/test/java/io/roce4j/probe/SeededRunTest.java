package io.roce4j.probe;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.transport.Device;
import java.io.ByteArrayInputStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jacoco.agent.rt.RT;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.tools.ExecFileLoader;
import org.junit.jupiter.api.Test;

class SeededRunTest {
    private static final String RESPONDER = "io/roce4j/transport/internal/responder";

    @Test
    void findsNoFailureAndReachesNineTenthsOfTheRespondersBranches() throws Exception {
        RT.getAgent().reset();

        FuzzReport report =
                new Fuzzer(Target.self().mtu(4096)).seed(4791).packets(300_000).run();

        report.saveFailures(Path.of("target", "roce-failures"));
        assertThat(report.failures()).as(report.toText()).isEmpty();
        assertThat(report.packets()).isGreaterThanOrEqualTo(300_000);
        CoverageBuilder coverage = coverage();
        ICounter branches = coverage.getBundle("responder").getBranchCounter();
        System.out.printf(
                "the fuzzer reached %d of the responder's %d branches%n",
                branches.getCoveredCount(), branches.getTotalCount());
        assertThat(branches.getTotalCount()).isGreaterThan(100);
        assertThat(branches.getCoveredRatio())
                .as("missed: %s", missedLines(coverage))
                .isGreaterThanOrEqualTo(0.9);
    }

    /** Counts every class of the package, loaded or not. */
    private static CoverageBuilder coverage() throws Exception {
        ExecFileLoader executed = new ExecFileLoader();
        executed.load(new ByteArrayInputStream(RT.getAgent().getExecutionData(false)));
        CoverageBuilder coverage = new CoverageBuilder();
        Analyzer analyzer = new Analyzer(executed.getExecutionDataStore(), coverage);
        Path transport = Path.of(
                Device.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        try (FileSystem jar = Files.isDirectory(transport) ? null : FileSystems.newFileSystem(transport);
                Stream<Path> classes =
                        Files.list(jar == null ? transport.resolve(RESPONDER) : jar.getPath(RESPONDER))) {
            for (Path file : classes.toList()) {
                analyzer.analyzeClass(Files.readAllBytes(file), file.toString());
            }
        }
        return coverage;
    }

    private static List<String> missedLines(CoverageBuilder coverage) {
        return coverage.getSourceFiles().stream()
                .flatMap(source -> IntStream.rangeClosed(source.getFirstLine(), source.getLastLine())
                        .filter(line -> source.getLine(line).getBranchCounter().getMissedCount() > 0)
                        .mapToObj(line -> source.getName() + ":" + line))
                .toList();
    }
}
