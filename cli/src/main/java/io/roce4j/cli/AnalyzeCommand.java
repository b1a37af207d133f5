package io.roce4j.cli;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Anonymizer;
import io.roce4j.analyzer.Extract;
import io.roce4j.analyzer.JsonReport;
import io.roce4j.analyzer.OperationsCsv;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.TextReport;
import io.roce4j.analyzer.VantagePoints;
import io.roce4j.analyzer.html.HtmlReport;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "analyze",
        description = "Check a capture against the rules, and say why a connection failed.",
        footer = "%nExit status: 0 done; 1 a finding at or above --fail-on; 2 could not run, or no RoCE found.")
final class AnalyzeCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "FILE", description = CaptureFiles.DESCRIPTION)
    List<String> fileNames = new ArrayList<>();

    @Option(names = "--hex", description = "FILE, or stdin without it, holds frames as hex text or a simulator's log.")
    boolean hex;

    @Option(names = "--json", description = "Print the report as JSON.")
    boolean json;

    @Option(names = "--html", paramLabel = "OUT", description = "Also write the report as one HTML file.")
    @Nullable
    Path html;

    @Option(
            names = "--html-no-payload",
            description = "Leave payload out of the HTML file, so that it can be passed on.")
    boolean htmlWithoutPayload;

    @Option(
            names = "--html-connection",
            paramLabel = "ID",
            split = ",",
            description = "Give the HTML file's room for plots and ladders to these connections.")
    List<Integer> htmlConnections = new ArrayList<>();

    @Option(names = "--anonymize", description = "In every output, remove payload and names, and replace addresses.")
    boolean anonymize;

    @Option(names = "--all", description = "Print every connection, finding and key, not just a screenful.")
    boolean all;

    @Option(names = "--operations", description = "List each operation with its size, result and latency.")
    boolean operations;

    @Option(names = "--operations-csv", paramLabel = "OUT", description = "Also write every operation as CSV.")
    @Nullable
    Path operationsCsv;

    @Mixin
    ScopeOptions scope;

    @Option(names = "--fail-on", paramLabel = "SEVERITY", description = "note, warning, error or violation (default).")
    Severity failOn = Severity.VIOLATION;

    @Mixin
    AnalysisOptions analysis;

    @Option(names = "--other-end", paramLabel = "FILE", description = "The same traffic captured at the other host.")
    @Nullable
    Path otherEnd;

    @Option(
            names = {"-i", "--interface"},
            paramLabel = "INTERFACE",
            description = "Capture live on a network interface or RDMA device, until Ctrl-C.")
    @Nullable
    String device;

    @Option(names = "-f", paramLabel = "FILTER", description = "With -i: a capture filter, as tcpdump takes it.")
    @Nullable
    String captureFilter;

    @Option(names = "-w", paramLabel = "OUT", description = "Also save the frames as pcapng.")
    @Nullable
    Path saved;

    @Option(
            names = "--json-lines",
            description = "Print a line of JSON when a finding is raised, recurs or clears. The report goes to stderr.")
    boolean jsonLines;

    @Option(
            names = "--metrics",
            paramLabel = "[ADDRESS:]PORT",
            converter = Converters.Listening.class,
            description = "Live or on a pipe: serve Prometheus, on loopback unless an address is named.")
    @Nullable
    InetSocketAddress metrics;

    @Mixin
    Terminal terminal;

    private final Interruption interruption = new Interruption();
    private List<Path> files = List.of();
    private @Nullable VantagePoints vantages;
    private @Nullable Anonymizer anonymizer;

    @Override
    public Integer call() throws Exception {
        // Picocli would call a name that it cannot convert an unmatched argument.
        files = hex && fileNames.isEmpty() && device == null
                ? List.of(Path.of("-"))
                : fileNames.stream().map(Converters::path).toList();
        check();
        files = hex ? files : CaptureFiles.inOrderOfTime(files);
        if (!isLive()) {
            return run();
        }
        interruption.install();
        CommandLine command = spec.commandLine();
        int status = ExitStatus.COULD_NOT_RUN;
        try {
            status = run();
        } catch (IOException | RuntimeException e) {
            // After Ctrl-C the program ends with finish(), so the message must be out before.
            status = command.getExecutionExceptionHandler()
                    .handleExecutionException(e, command, command.getParseResult());
        } finally {
            interruption.finish(status);
        }
        return status;
    }

    private void check() throws IOException {
        if (files.isEmpty() == (device == null)) {
            throw new ParameterException(spec.commandLine(), "name either capture files, or an interface with -i");
        }
        if (captureFilter != null && device == null) {
            throw new ParameterException(spec.commandLine(), "-f filters a live capture, and needs -i");
        }
        if (hex && device != null) {
            throw new ParameterException(spec.commandLine(), "--hex reads text, and does not go with -i");
        }
        if (html == null && (htmlWithoutPayload || !htmlConnections.isEmpty())) {
            throw new ParameterException(spec.commandLine(), "--html-no-payload and --html-connection need --html");
        }
        List<Path> inputs = new ArrayList<>(files);
        if (otherEnd != null) {
            inputs.add(otherEnd);
        }
        if (inputs.stream().filter(CaptureFiles::isStdin).count() > 1) {
            throw new ParameterException(spec.commandLine(), "stdin (-) can be read only once");
        }
        for (Path input : inputs) {
            CaptureFiles.check(input);
        }
        if (metrics != null && !isLive()) {
            throw new ParameterException(
                    spec.commandLine(), "--metrics serves while frames come, and needs -i or a pipe");
        }
    }

    private boolean isLive() {
        return device != null || (!hex && files.stream().anyMatch(CaptureFiles::isStream));
    }

    private int run() throws IOException {
        AnalyzerOptions options = analysis.toOptions().listOperations(operations);
        anonymizer = anonymize ? new Anonymizer(options) : null;
        scope.narrow(options, anonymizer == null ? host -> host : anonymizer::aliasOf);
        vantages = hex || isLive() ? null : VantagePoints.among(files, options).orElse(null);
        if (vantages != null) {
            spec.commandLine()
                    .getErr()
                    .println(
                            "roce: the files hold the same packets, and are merged. Frame numbers are those of the capture that -w saves");
        }
        // The HTML report reads the frames a second time, once it is known which of them matter.
        boolean readsCopy = isLive() || vantages != null || anonymize;
        // A live capture is saved whole and at once, as it cannot be had again.
        boolean cuts = saved != null && !isLive() && (scope.isSet() || anonymize);
        boolean needsCopy = readsCopy && (cuts || (html != null && saved == null));
        HtmlReport.Contents contents = new HtmlReport.Contents(!htmlWithoutPayload && !anonymize, htmlConnections);
        try (HtmlReport page = html == null ? null : new HtmlReport(options, contents);
                Extract extract = cuts ? new Extract(options).nameFrames() : null;
                TemporaryFile copy = needsCopy ? TemporaryFile.create() : null;
                TemporaryFile fromHex = hex ? TemporaryFile.create() : null) {
            if (fromHex != null) {
                CaptureFiles.convertHex(
                        files, fromHex.path(), spec.commandLine().getErr());
            }
            List<Path> captures = fromHex == null ? files : List.of(fromHex.path());
            Path recorded = copy != null ? copy.path() : cuts ? null : saved;
            PrintWriter out = spec.commandLine().getOut();
            JsonLines lines = jsonLines ? new JsonLines(out, interruption::request) : null;
            if (lines != null) {
                options.watch(lines);
            }
            Report report = analyze(options, captures, recorded);
            if (lines != null && json) {
                lines.print(report);
            } else if (lines != null) {
                out.flush();
                TextReport.write(report, spec.commandLine().getErr(), all, false);
            } else if (json) {
                JsonReport.write(report, out);
            } else {
                TextReport.write(report, out, all, terminal.hasColour());
            }
            out.flush();
            List<Path> again = recorded != null && readsCopy ? List.of(recorded) : captures;
            if (extract != null && saved != null) {
                writeCut((anonymize ? extract.dropUnknownFrames() : extract).selection(report), again, saved);
            }
            if (anonymizer != null) {
                ExtractCommand.printAliases(anonymizer, spec.commandLine().getErr());
            }
            if (page != null && html != null) {
                page.show(report);
                writeHtml(page, again, html);
            }
            StandardOutput.check(out); // After Ctrl-C, Main does not get to it.
            boolean failed =
                    report.worst().filter(worst -> worst.isAtLeast(failOn)).isPresent();
            return failed ? ExitStatus.FAULT_FOUND : ExitStatus.DONE;
        }
    }

    private Report analyze(AnalyzerOptions options, List<Path> captures, @Nullable Path recorded) throws IOException {
        PrintWriter err = spec.commandLine().getErr();
        LiveFindings live = new LiveFindings(json ? err : spec.commandLine().getOut(), !json && terminal.hasColour());
        if (isLive() && !jsonLines) {
            options.watch(live);
        }
        try (MetricsServer server = metrics == null ? null : new MetricsServer(metrics, options);
                Recording recording = recorded == null ? null : new Recording(recorded);
                OperationsCsv csv = operationsCsv == null ? null : new OperationsCsv(OutputFile.text(operationsCsv))) {
            if (server != null) {
                err.println("Serving metrics on " + server.url());
            }
            if (csv != null) {
                options.eachOperation(csv);
            }
            Analyzer analyzer = new Analyzer(recording == null ? options : options.listener(recording));
            Runnable whenQuiet = () -> {
                if (recording != null) {
                    recording.flush();
                }
                if (csv != null) {
                    csv.flush();
                }
                live.flush();
            };
            if (otherEnd != null) {
                read(otherEnd, "Reading the other end", whenQuiet, source -> analyzer.readOtherEnd(shown(source)));
            }
            if (device != null) {
                capture(analyzer, NetworkInterfaces.SYSTEM.resolve(device), whenQuiet);
            }
            if (vantages != null) {
                try (FrameSource merged = vantages.merged();
                        Progress progress = Progress.over(captures, "Merging", merged, err)) {
                    analyzer.read(shown(merged));
                }
            } else {
                for (Path file : captures) {
                    read(file, "Analyzing", whenQuiet, source -> analyzer.read(shown(source)));
                }
            }
            live.end();
            return analyzer.finish();
        }
    }

    /** An anonymous report is made from anonymous frames, so that it has nothing to leak. */
    private FrameSource shown(FrameSource source) {
        return anonymizer == null ? source : anonymizer.copiesOf(source);
    }

    private void capture(Analyzer analyzer, String name, Runnable whenQuiet) throws IOException {
        PrintWriter err = spec.commandLine().getErr();
        Runnable whenWireIsQuiet = () -> {
            analyzer.noteQuiet();
            whenQuiet.run();
        };
        try (LiveCapture capture = new LiveCapture(name, captureFilter, whenWireIsQuiet, interruption::isRequested)) {
            err.println("Capturing on " + name + ". Ctrl-C stops and prints the report.");
            analyzer.read(shown(capture));
            if (capture.failure() != null) {
                err.println("The capture ended: " + capture.failure());
            }
            err.println(capture.droppedFrames() + " frames dropped by the kernel");
        }
    }

    private void read(Path file, String activity, Runnable whenQuiet, CaptureFiles.SourceConsumer consumer)
            throws IOException {
        if (!CaptureFiles.isStream(file)) {
            CaptureFiles.read(file, activity, spec.commandLine().getErr(), consumer);
            return;
        }
        PatientInput pipe = new PatientInput(file, whenQuiet, interruption::isRequested);
        try (CaptureReader reader = CaptureReader.open(pipe, CaptureFiles.name(file))) {
            consumer.accept(reader);
        }
    }

    private void writeCut(Extract.Cut cut, List<Path> sources, Path target) throws IOException {
        try (CaptureWriter writer = CaptureWriter.pcapng(new OutputFile(target))) {
            for (Path source : sources) {
                CaptureFiles.read(source, "Saving", spec.commandLine().getErr(), frames -> cut.copy(frames, writer));
            }
        }
    }

    private void writeHtml(HtmlReport page, List<Path> sources, Path target) throws IOException {
        for (Path source : sources) {
            CaptureFiles.read(source, "Drawing", spec.commandLine().getErr(), page::read);
        }
        List<String> names = files.stream()
                .map(file -> CaptureFiles.name(file.getFileName()))
                .toList();
        try (Writer out = OutputFile.text(target)) {
            String title = device != null ? "live on " + device : String.join(", ", names);
            page.write(anonymize ? "An anonymized capture" : title, out);
        }
    }
}
