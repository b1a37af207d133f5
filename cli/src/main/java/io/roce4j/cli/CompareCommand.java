package io.roce4j.cli;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.compare.Comparison;
import io.roce4j.analyzer.compare.Run;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.NotACaptureException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.PushbackInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "compare",
        description = "Say what changed from a good run to a bad one, and at which host.",
        footer = "%nExit status: 0 done; 1 a new finding at or above --fail-on; 2 could not run, or no RoCE found.")
final class CompareCommand implements Callable<Integer> {
    private static final int PEEKED_BYTES = 256;

    /** A report starts with a brace, in any encoding. So does no capture. */
    private static final Pattern JSON = Pattern.compile("[\\s\\x00\\xEF\\xBB\\xBF\\xFE\\xFF]*[{\\[]");

    @Spec
    CommandSpec spec;

    @Parameters(
            index = "0",
            paramLabel = "GOOD",
            description = "A capture, or a report saved from roce analyze --json.")
    Path good = Path.of("");

    @Parameters(
            index = "1",
            paramLabel = "BAD",
            description = "The same for the other run. Either may be -, for stdin.")
    Path bad = Path.of("");

    @Option(names = "--json", description = "Print the comparison as JSON.")
    boolean json;

    @Option(names = "--all", description = "Print every change and finding, not just a screenful.")
    boolean all;

    @Option(names = "--fail-on", paramLabel = "SEVERITY", description = "warning, error or violation (default).")
    Severity failOn = Severity.VIOLATION;

    @Mixin
    AnalysisOptions analysis;

    @Override
    public Integer call() throws IOException {
        if (CaptureFiles.isStdin(good) && CaptureFiles.isStdin(bad)) {
            throw new ParameterException(spec.commandLine(), "stdin (-) can be read only once");
        }
        CaptureFiles.check(good);
        CaptureFiles.check(bad);
        Comparison comparison = Comparison.of(read(good), read(bad));
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.print(Json.of(comparison));
            out.flush();
        } else {
            comparison.write(out, all);
        }
        boolean failed = comparison.newFindings().stream()
                .anyMatch(finding -> finding.severity().isAtLeast(failOn));
        return failed ? ExitStatus.FAULT_FOUND : ExitStatus.DONE;
    }

    private Run read(Path file) throws IOException {
        String name = CaptureFiles.name(file);
        try (PushbackInputStream in = new PushbackInputStream(CaptureFiles.open(file), PEEKED_BYTES)) {
            byte[] start = in.readNBytes(PEEKED_BYTES);
            in.unread(start);
            return JSON.matcher(new String(start, StandardCharsets.ISO_8859_1)).lookingAt()
                    ? Run.read(in, name)
                    : analyze(file, in);
        } catch (NotACaptureException e) {
            throw new IOException(
                    name + " is neither a capture nor a plain JSON report; roce analyze --json saves one", e);
        } catch (NoRoceException e) {
            throw new IOException(name + ": " + e.getMessage(), e);
        }
    }

    private Run analyze(Path file, InputStream opened) throws IOException {
        Analyzer analyzer = new Analyzer(analysis.toOptions());
        if (CaptureFiles.isStream(file)) {
            try (CaptureReader reader = CaptureReader.open(opened, CaptureFiles.name(file))) {
                analyzer.read(reader);
            }
        } else {
            CaptureFiles.read(file, "Analyzing", spec.commandLine().getErr(), analyzer::read);
        }
        return Run.of(analyzer.finish());
    }
}
