package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.lab.StorageRecorder.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Fresh recordings of Linux's own NVMe-oF and NFS must add up to their workload, and accuse nobody. */
@Tag("lab")
class StorageLabTest {
    private static final Workload WORKLOAD = new Workload(40, 30, 24);

    private static StorageRecorder recorder;

    @BeforeAll
    static void start() throws IOException {
        recorder = new StorageRecorder(Lab.shared(), Files.createDirectories(Verdicts.CAPTURES));
    }

    @Test
    void nvmeOnALossyLink() throws IOException {
        assertLossIsBlamed(addUp(recorder.nvme("nvme-lossy", WORKLOAD, 2), WORKLOAD, List.of()));
    }

    @Test
    void nvmeOnASlowDisk() throws IOException {
        Workload few = new Workload(4, 3, 24);
        assertThat(addUp(recorder.slowNvme("nvme-slow-target", few), few, List.of(Rule.COMMAND_FAILED)))
                .allMatch(command -> command.splitMicros().waiting() > 0.9 * StorageRecorder.HELD_MILLIS * 1000);
    }

    @Test
    void nfs3() throws IOException {
        addUp(recorder.nfs("nfs3", "3", WORKLOAD, 0), WORKLOAD, List.of());
    }

    @Test
    void nfs4OnALossyLink() throws IOException {
        assertLossIsBlamed(addUp(recorder.nfs("nfs4-lossy", "4.2", WORKLOAD, 2), WORKLOAD, List.of()));
    }

    private static void assertLossIsBlamed(List<CommandReport.Command> commands) {
        assertThat(commands).anyMatch(command -> command.splitMicros().recovery() > 0);
    }

    /** Returns the workload's commands, which their size tells from the kernel's own. */
    private static List<CommandReport.Command> addUp(Path capture, Workload workload, List<Rule> errors)
            throws IOException {
        Report report = Analyzer.analyze(capture);
        assertThat(report.findings().stream()
                        .filter(finding -> finding.severity().isAtLeast(Severity.ERROR))
                        .map(Finding::rule))
                .as("errors in %s", capture)
                .containsExactlyElementsOf(errors);
        List<CommandReport.Command> commands = report.commands().sample().stream()
                .filter(command -> command.size() == workload.kibibytes() * 1024L)
                .toList();
        assertThat(commands.stream()
                        .collect(Collectors.groupingBy(command -> command.kind().toLowerCase(), Collectors.counting())))
                .as("commands in %s", capture)
                .isEqualTo(Map.of("write", (long) workload.writes(), "read", (long) workload.reads()));
        return commands;
    }
}
