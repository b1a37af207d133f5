package io.roce4j.cli;

import io.roce4j.probe.CaseResult;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.ProbeReport;
import io.roce4j.probe.Target;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

@Command(
        name = "probe",
        description = "Run conformance cases against a responder.",
        footer = {
            "",
            "Examples:",
            "  roce probe --self",
            "  roce probe --bind 192.0.2.1 --peer 192.0.2.2 --agent 'ssh dut verbs-shell' --case psn",
            "  roce probe --bind 192.0.2.1 --peer 192.0.2.2 --qpn 17 --psn 0 --rkey 0x1234 --va 0x10000"
        })
final class ProbeCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TargetOptions options;

    @Option(
            names = "--qpn",
            paramLabel = "N",
            converter = Unsigned.class,
            description = "With no agent: the RC QP that you set up.")
    @Nullable
    Long qpn;

    @Option(
            names = "--psn",
            paramLabel = "N",
            converter = Unsigned.class,
            description = "With no agent: the PSN that it expects.")
    @Nullable
    Long psn;

    @Option(
            names = "--rkey",
            paramLabel = "N",
            converter = Unsigned.class,
            description = "With no agent: a key for WRITE, READ and atomics.")
    @Nullable
    Long rkey;

    @Option(
            names = "--va",
            paramLabel = "N",
            converter = Unsigned.class,
            description = "With no agent: the start of four MTUs to overwrite.")
    @Nullable
    Long va;

    @Option(
            names = "--case",
            paramLabel = "NAME",
            split = ",",
            description = "Run only this case or group; * matches any text.")
    List<String> only = new ArrayList<>();

    @Option(names = "--skip", paramLabel = "NAME", split = ",", description = "Leave out this case or group.")
    List<String> except = new ArrayList<>();

    @Option(names = "--list", description = "Print the cases, what each expects and why, and run none.")
    boolean list;

    @Option(names = "--junit", paramLabel = "FILE", description = "Also write the report as JUnit XML.")
    @Nullable
    Path junit;

    /** Decimal, or hexadecimal after 0x, up to 2^64 - 1. */
    static final class Unsigned implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            String digits = text.strip().toLowerCase(Locale.ROOT);
            try {
                return digits.startsWith("0x")
                        ? Long.parseUnsignedLong(digits.substring(2), 16)
                        : Long.parseUnsignedLong(digits);
            } catch (NumberFormatException e) {
                throw new TypeConversionException("'" + text + "' is not a number such as 4660 or 0x1234");
            }
        }
    }

    @Override
    public Integer call() throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        List<ProbeCase> cases = Probe.select(Probe.standardCases(), only, except);
        if (list) {
            cases.forEach(
                    each -> out.print(each.name() + "\n    " + each.expectation() + "\n    " + each.ground() + "\n"));
            out.flush();
            return ExitStatus.DONE;
        }
        boolean describesQp = qpn != null || psn != null || rkey != null || va != null;
        Target target = options.target(
                describesQp ? this::withQueuePair : null, "--agent or with --qpn, --psn, --rkey and --va");
        ProbeReport report;
        // Opened first, so that a wrong path does not cost the user a whole run.
        try (Writer xml = junit == null ? Writer.nullWriter() : OutputFile.text(junit)) {
            report = Probe.run(target, cases, result -> {
                if (!options.json) {
                    out.println(result.outcome().name().toLowerCase(Locale.ROOT) + "  "
                            + result.probeCase().name());
                }
            });
            try {
                OutputFile.writeTo(options.out, () -> report.saveCaptures(options.out));
            } finally {
                out.print(options.json ? report.toJson() : "\n" + report.toText());
                out.flush();
                xml.write(report.toJUnitXml());
            }
        }
        if (report.with(CaseResult.Outcome.SKIP).size() == cases.size()) {
            throw new IllegalArgumentException("none of the selected cases can run on this target");
        }
        return report.with(CaseResult.Outcome.FAIL).isEmpty() ? ExitStatus.DONE : ExitStatus.FAULT_FOUND;
    }

    private Target withQueuePair(InetAddress bind, InetAddress peer) {
        if (qpn == null || psn == null || rkey == null || va == null) {
            throw new IllegalArgumentException("with no agent, give all of --qpn, --psn, --rkey and --va");
        }
        return Target.withQueuePair(
                bind, peer, bits("--qpn", qpn, 24), bits("--psn", psn, 24), bits("--rkey", rkey, 32), va);
    }

    private static int bits(String option, long value, int width) {
        if (value >>> width != 0) {
            throw new IllegalArgumentException(
                    option + " 0x" + Long.toHexString(value) + " does not fit in " + width + " bits");
        }
        return (int) value;
    }
}
