package io.roce4j.cli;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Anonymizer;
import io.roce4j.analyzer.Extract;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.codec.capture.CaptureWriter;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "extract", description = "Cut a finding, a connection or a selection out of a capture, for a ticket.")
final class ExtractCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "FILE", arity = "1..*", description = CaptureFiles.DESCRIPTION)
    List<String> fileNames = new ArrayList<>();

    @Option(
            names = "--finding",
            paramLabel = "N",
            description =
                    "This finding of roce analyze (run without --anonymize), and what is needed to find it again.")
    @Nullable
    Integer finding;

    @Option(names = "--connection", paramLabel = "N", description = "Connection #N of roce analyze.")
    @Nullable
    String connection;

    @Mixin
    ScopeOptions scope;

    @Option(names = "--anonymize", description = "Remove payload and names, and replace every address.")
    boolean anonymize;

    @Option(names = "-w", paramLabel = "OUT", required = true, description = "The pcapng file to write. - is stdout.")
    Path saved = Path.of("-");

    @Option(names = "--hex", description = "FILE holds frames as hex text or a simulator's log.")
    boolean hex;

    @Mixin
    AnalysisOptions analysis;

    @Override
    public Integer call() throws IOException {
        if (connection != null && (finding != null || scope.isSet())) {
            throw new ParameterException(
                    spec.commandLine(), "--connection goes with none of --finding, --host, --qp, --from and --to");
        }
        if (connection != null && !connection.matches("#?\\d{1,9}")) {
            throw new ParameterException(spec.commandLine(), "--connection takes a number, not '" + connection + "'");
        }
        PrintWriter err = spec.commandLine().getErr();
        AnalyzerOptions options = scope.narrow(analysis.toOptions(), host -> host);
        Anonymizer anonymizer = anonymize ? new Anonymizer(options) : null;
        try (CaptureInput input = new CaptureInput(err);
                Extract extract = new Extract(options)) {
            input.open(fileNames.stream().map(Converters::path).toList(), hex, true, options);
            Analyzer analyzer = new Analyzer(options);
            input.readEach("Analyzing", analyzer::read);
            Report report = analyzer.finish();
            Extract.Cut cut = choose(anonymizer == null ? extract : extract.anonymize(anonymizer), report);
            try (CaptureWriter writer = CaptureWriter.pcapng(OutputFile.orStdout(saved))) {
                input.readEach("Extracting", source -> cut.copy(source, writer));
            }
            describe(report, cut, err);
        }
        if (anonymizer != null) {
            printAliases(anonymizer, err);
        }
        return ExitStatus.DONE;
    }

    private Extract.Cut choose(Extract extract, Report report) throws IOException {
        if (connection != null) {
            return extract.connection(report, Integer.parseInt(connection.replace("#", "")));
        }
        return finding != null ? extract.finding(report, finding) : extract.selection(report);
    }

    private void describe(Report report, Extract.Cut cut, PrintWriter err) {
        report.findings().stream()
                .filter(each -> each.rule() == Rule.CAPTURE_TRUNCATED)
                .forEach(damage -> err.println("warning capture-truncated: " + damage.message()));
        err.println("Wrote " + cut.frames() + " of " + report.capture().frames() + " frames."
                + (cut.leftOut() == 0 ? "" : " Left out as not understood: " + cut.leftOut() + "."));
        if (finding != null) {
            Finding chosen = report.findings().get(finding - 1);
            long frame = cut.numberOf(chosen.frame());
            if (frame > 0) {
                err.println(chosen.rule().id() + " is at frame " + frame + " there.");
            }
            if (anonymize && Extract.mayNeedPayload(report, chosen)) {
                err.println("Storage commands are payload, so roce analyze will not see them there.");
            }
        }
    }

    /** The owner needs them to understand the answer to the ticket, and they go into no file that is passed on. */
    static void printAliases(Anonymizer anonymizer, PrintWriter err) {
        StringBuilder lines = new StringBuilder("Keep these aliases to yourself; the next run gives others:\n");
        anonymizer.originals().forEach((alias, real) -> lines.append("  " + alias + " is " + real + "\n"));
        err.print(lines);
        err.flush();
    }
}
