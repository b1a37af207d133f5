package io.roce4j.cli;

import io.roce4j.probe.FuzzReport;
import io.roce4j.probe.Fuzzer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "fuzz",
        description = "Send a device spoiled packets on live connections, and check all that it does.",
        footer = {
            "",
            "Examples:",
            "  roce fuzz --self --seconds 60",
            "  roce fuzz --bind 192.0.2.1 --peer 192.0.2.2 --agent 'ssh dut verbs-shell' --seconds 600",
            "  roce fuzz --self --replay roce-failures/fuzz-7-1.roce"
        })
final class FuzzCommand implements Callable<Integer> {
    private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final int REPORT_SECONDS = 60;

    @Spec
    CommandSpec spec;

    @Mixin
    TargetOptions options;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            description = "Stop after this time (default: 10, unless --packets is given).")
    @Nullable
    Long seconds;

    @Option(names = "--packets", paramLabel = "N", description = "Stop after this many packets.")
    @Nullable
    Long packets;

    @Option(names = "--seed", paramLabel = "N", description = "Repeat the run with this seed (default: a random one).")
    @Nullable
    Long seed;

    @Option(
            names = "--failures",
            paramLabel = "N",
            description = "Stop after this many distinct failures (default: 1).")
    @Nullable
    Integer failures;

    @Option(
            names = "--shrink-seconds",
            paramLabel = "N",
            description = "The most time to shrink each failure (default: 60).")
    @Nullable
    Long shrinkSeconds;

    @Option(
            names = "--cm-port",
            paramLabel = "PORT",
            description = "Also fuzz the peer's connection manager, asking for this port.")
    @Nullable
    Integer cmPort;

    @Option(names = "--replay", paramLabel = "FILE", description = "Play a saved failure instead.")
    @Nullable
    Path replay;

    private long lastProgress = System.nanoTime();

    @Override
    public Integer call() throws IOException {
        Fuzzer fuzzer = new Fuzzer(options.target());
        Optional.ofNullable(seconds).map(Duration::ofSeconds).ifPresent(fuzzer::time);
        Optional.ofNullable(packets).ifPresent(fuzzer::packets);
        Optional.ofNullable(seed).ifPresent(fuzzer::seed);
        Optional.ofNullable(failures).ifPresent(fuzzer::failures);
        Optional.ofNullable(shrinkSeconds).map(Duration::ofSeconds).ifPresent(fuzzer::shrinkTime);
        Optional.ofNullable(cmPort).ifPresent(fuzzer::cmPort);
        CountDownLatch reported = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            fuzzer.stop();
            awaitReport(reported);
        }));
        try {
            return run(fuzzer);
        } finally {
            reported.countDown();
        }
    }

    /** Holds the exit after Ctrl-C until the failures are saved. */
    private static void awaitReport(CountDownLatch reported) {
        try {
            if (!reported.await(REPORT_SECONDS, TimeUnit.SECONDS)) {
                System.err.println("roce: the target did not let the run end in " + REPORT_SECONDS + " s");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private int run(Fuzzer fuzzer) throws IOException {
        FuzzReport report =
                replay != null ? fuzzer.replay(replay) : fuzzer.run(sent -> showProgress(fuzzer.seed(), sent));
        try {
            if (replay == null) {
                OutputFile.writeTo(options.out, () -> report.saveFailures(options.out));
            }
        } finally {
            spec.commandLine().getOut().print(options.json ? report.toJson() : report.toText());
            spec.commandLine().getOut().flush();
        }
        return report.failures().isEmpty() ? ExitStatus.DONE : ExitStatus.FAULT_FOUND;
    }

    private void showProgress(long usedSeed, long sent) {
        if (System.nanoTime() - lastProgress >= PROGRESS_NANOS) {
            lastProgress = System.nanoTime();
            spec.commandLine().getErr().printf(Locale.ROOT, "seed %d: %,d packets%n", usedSeed, sent);
        }
    }
}
