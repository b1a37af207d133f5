package io.roce4j.cli;

import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.dissect.CaptureDissector;
import io.roce4j.analyzer.dissect.Fields;
import io.roce4j.analyzer.dissect.Filter;
import io.roce4j.analyzer.dissect.Printer;
import io.roce4j.analyzer.dissect.Printer.Detail;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "dissect", description = "Print packets and their fields. Flags and field names are tshark's.")
final class DissectCommand implements Callable<Integer> {
    enum Output {
        TEXT,
        FIELDS,
        JSON
    }

    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "FILE", description = CaptureFiles.DESCRIPTION)
    List<String> fileNames = new ArrayList<>();

    @Option(names = "-r", paramLabel = "FILE", hidden = true)
    @Nullable
    Path tsharkFile;

    @Option(names = "-V", description = "Print each packet's field tree, with its ICRC checked.")
    boolean tree;

    @Option(names = "-x", description = "Print each frame's bytes.")
    boolean bytes;

    @Option(names = "-Y", paramLabel = "FILTER", description = "Keep only the frames that match a display filter.")
    String filterText = "";

    @Option(names = "-c", paramLabel = "N", description = "Stop after reading N frames.")
    long count = Long.MAX_VALUE;

    @Option(names = "-T", paramLabel = "FORMAT", description = "text (default), fields or json.")
    Output output = Output.TEXT;

    @Option(
            names = "-e",
            paramLabel = "FIELD",
            completionCandidates = Names.class,
            description = "A column of -T fields.")
    List<String> columns = new ArrayList<>();

    @Option(
            names = "-E",
            paramLabel = "KEY=VALUE",
            description = "For -T fields: header, separator, occurrence, aggregator, quote.")
    List<String> columnOptions = new ArrayList<>();

    @Option(names = "--json", description = "The same as -T json.")
    boolean json;

    @Option(
            names = "-w",
            paramLabel = "OUT",
            description = "Write the frames as pcapng, with findings as comments. - is stdout.")
    @Nullable
    Path saved;

    @Option(names = "--hex", description = "FILE, or stdin without it, holds frames as hex text.")
    boolean hex;

    @Option(names = "--findings", description = "Analyze the capture first, and show each frame's findings.")
    boolean findings;

    @Option(names = "--list-fields", description = "Print the name, format and label of every field.")
    boolean listFields;

    @Mixin
    AnalysisOptions analysis;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        if (listFields) {
            Fields.catalogue().forEach(out::println);
            return ExitStatus.DONE;
        }
        List<Path> files = files();
        AnalyzerOptions options = analysis.toOptions();
        Filter filter = Filter.parse(filterText);
        boolean analyzed = findings
                || saved != null
                || filter.needsAnalysis()
                || columns.stream().anyMatch(Fields::needsAnalysis);
        Printer printer = printer(out);
        try (CaptureInput input = new CaptureInput(spec.commandLine().getErr());
                CaptureDissector dissector =
                        new CaptureDissector(filter).limit(count).explainIcrcs(hex || tree)) {
            Plugins.load(analysis.plugins).forEach(dissector::upperLayer);
            analysis.statements.forEach(dissector::decodeAs);
            input.open(files, hex, analyzed, options);
            if (printer != null) {
                dissector.printTo(printer);
            }
            if (analyzed) {
                input.readAsOne("Analyzing", source -> dissector.analyze(source, options));
            }
            // Progress would get in the way of lines that scroll by.
            String activity = saved == null && Terminal.isTerminal(Terminal.STDOUT) ? null : "Dissecting";
            input.readAsOne(activity, source -> dissect(source, dissector));
        }
        return ExitStatus.DONE;
    }

    private void dissect(CaptureReader capture, CaptureDissector dissector) throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        try (CaptureWriter writer = saved == null ? null : CaptureWriter.pcapng(OutputFile.orStdout(saved))) {
            if (writer != null) {
                dissector.saveTo(writer);
            }
            // Asking flushes too, so a slow pipe's frames show at once.
            dissector.run(capture, () -> !StandardOutput.hasFailed(out));
        } catch (DamagedCaptureException e) {
            warnOfDamage(e);
        } catch (NoRoceException e) {
            Stream.of(e.getSuppressed()).forEach(damage -> warnOfDamage((DamagedCaptureException) damage));
            throw e;
        }
        if (StandardOutput.hasFailed(out) && saved != null && !CaptureFiles.isStdin(saved)) {
            throw new IOException(StandardOutput.FAILURE + ", so " + saved + " is incomplete");
        }
    }

    private void warnOfDamage(DamagedCaptureException damage) {
        spec.commandLine().getOut().flush();
        spec.commandLine()
                .getErr()
                .println("warning capture-truncated: at byte " + damage.offset() + ", " + damage.reason());
    }

    private List<Path> files() {
        List<Path> files = Stream.concat(
                        Stream.ofNullable(tsharkFile), fileNames.stream().map(Converters::path))
                .toList();
        refuseIf(files.isEmpty() && !hex, "name a capture file, or - for stdin");
        refuseIf(count < 1, "-c takes a number above 0");
        return files.isEmpty() ? List.of(Path.of("-")) : files;
    }

    private @Nullable Printer printer(PrintWriter out) throws IOException {
        refuseIf(json && output == Output.FIELDS, "choose either --json or -T fields");
        refuseIf(output == Output.FIELDS && columns.isEmpty(), "-T fields needs a field: add -e FIELD");
        refuseIf(
                output != Output.FIELDS && !(columns.isEmpty() && columnOptions.isEmpty()), "-e and -E need -T fields");
        refuseIf(
                saved != null && CaptureFiles.isStdin(saved) && (json || output != Output.TEXT || tree || bytes),
                "-w - takes stdout, so nothing else can be printed");
        if (json || output == Output.JSON) {
            return Printer.json(out, bytes);
        }
        if (output == Output.FIELDS) {
            return Printer.fields(out, columns, columnOptions);
        }
        if (saved != null && !tree && !bytes) {
            return null; // As in tshark, -w replaces the lines.
        }
        Map<Detail, Boolean> asked = Map.of(
                Detail.TREE, tree, Detail.BYTES, bytes, Detail.GOOD_ICRC, hex, Detail.COLOUR, terminal.hasColour());
        return Printer.text(out, asked.keySet().stream().filter(asked::get).collect(Collectors.toSet()));
    }

    private void refuseIf(boolean mistake, String message) {
        if (mistake) {
            throw new ParameterException(spec.commandLine(), message);
        }
    }

    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Fields.names().iterator();
        }
    }
}
