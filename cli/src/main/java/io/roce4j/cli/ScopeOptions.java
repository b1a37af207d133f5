package io.roce4j.cli;

import io.roce4j.analyzer.AnalyzerOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that narrow a report or an extract to what a log line names. */
final class ScopeOptions {
    @Option(names = "--host", paramLabel = "ADDRESS", split = ",", description = "Only this host's connections.")
    List<String> hosts = new ArrayList<>();

    @Option(names = "--qp", paramLabel = "N", split = ",", description = "Only this QP's connections: 17 or 0x11.")
    List<String> qps = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description = "Only from this time on: as a log has it, or such as 1.5s after the first frame.")
    @Nullable
    String from;

    @Option(names = "--to", paramLabel = "TIME", description = "Only up to this time.")
    @Nullable
    String to;

    boolean isSet() {
        return !hosts.isEmpty() || !qps.isEmpty() || from != null || to != null;
    }

    /** {@code alias} gives the address that a host has in the frames that are analyzed. */
    AnalyzerOptions narrow(AnalyzerOptions options, UnaryOperator<String> alias) {
        hosts.forEach(host -> options.host(alias.apply(host)));
        qps.forEach(qp -> options.qp(Converters.queuePair("--qp", qp)));
        if (from != null) {
            options.from(from);
        }
        return to == null ? options : options.to(to);
    }
}
