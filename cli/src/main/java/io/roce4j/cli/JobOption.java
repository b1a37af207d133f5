package io.roce4j.cli;

import io.roce4j.run.RunningJob;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Names the run that a command acts on. */
final class JobOption {
    @Option(
            names = "--job",
            paramLabel = "PID",
            description = "The roce run with this PID. Default: the one that this command is in.")
    private @Nullable Long pid;

    RunningJob find() {
        return pid == null ? RunningJob.around() : RunningJob.of(pid);
    }
}
