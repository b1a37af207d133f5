package io.roce4j.analyzer.html;

import com.github.mustachejava.DefaultMustacheFactory;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.TextReport;
import io.roce4j.analyzer.internal.notes.NoteLog;
import io.roce4j.codec.capture.CaptureReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes a report as one self-contained page of under 10 MB, with ladder diagrams and plots. Only a finished report
 * says which packets matter, so this keeps the notes of the analysis, and then reads the frames a second time.
 *
 * <pre>{@code
 * try (HtmlReport page = new HtmlReport(options)) {
 *     page.show(Analyzer.analyze(path, options));
 *     try (CaptureReader reader = CaptureReader.open(path)) {
 *         page.read(reader);
 *     }
 *     page.write("trace.pcap", writer);
 * }
 * }</pre>
 */
public final class HtmlReport implements Closeable {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final String PAKO = "/META-INF/resources/webjars/pako/2.1.0/dist/";
    private static final List<String> STYLES =
            List.of(UPLOT + "uPlot.min.css", "report.css", "ladder.css", "time.css", "print.css");
    private static final List<String> SCRIPTS = List.of(
            UPLOT + "uPlot.iife.min.js",
            PAKO + "pako_inflate.min.js",
            "shelf.js",
            "words.js",
            "address.js",
            "elements.js",
            "table.js",
            "inspector.js",
            "ladder.js",
            "chart.js",
            "plots.js",
            "filter.js",
            "findings.js",
            "storage.js",
            "connections.js",
            "heatmap.js",
            "fabric.js",
            "time.js",
            "ledgers.js",
            "report.js");

    private record Subject(Report report, StorageCommands storage, Choice choice, Collector collector, Replay replay) {}

    private final Contents contents;
    private final int[] rocePorts;
    private final NoteLog notes = new NoteLog(Occurrences::needsWords);
    private @Nullable Subject subject;

    /**
     * What a page holds.
     *
     * @param withPayload false ends every frame after its headers, and a CM message before its private data
     * @param connections the ids of those that get all the room for plots and ladders; with none, the worst get it
     */
    public record Contents(boolean withPayload, List<Integer> connections) {}

    /** Starts a page with payload, about the whole capture. It listens to the analysis that is made with these options. */
    public HtmlReport(AnalyzerOptions options) throws IOException {
        this(options, new Contents(true, List.of()));
    }

    /** Starts a page, which listens to the analysis that is made with these options. */
    public HtmlReport(AnalyzerOptions options, Contents contents) throws IOException {
        this.contents = contents;
        rocePorts = options.rocePorts();
        options.listener(notes);
    }

    /**
     * Takes the report of that analysis.
     *
     * @throws IllegalArgumentException if it does not list a connection that is asked for
     */
    public void show(Report report) throws IOException {
        StorageCommands storage = StorageCommands.of(report, contents.withPayload());
        Choice choice = Choice.of(report, storage, contents.connections());
        Collector collector = new Collector(report, choice, storage, rocePorts);
        notes.rewind();
        subject = new Subject(report, storage, choice, collector, new Replay(notes, collector, rocePorts));
    }

    /** Reads the frames behind the report. Several sources in turn are one capture. */
    public void read(CaptureReader source) throws IOException {
        subject().replay().read(source);
    }

    /** Writes the page, which declares UTF-8. The title names the capture. */
    public void write(String title, Writer out) throws IOException {
        Report report = subject().report();
        Collector collector = subject().collector();
        collector.finish();
        PageData data = new PageData(
                report,
                subject().choice(),
                collector,
                subject().storage(),
                Summary.of(title, report, contents, collector.overall()));
        StringWriter text = new StringWriter();
        TextReport.write(report, new PrintWriter(text), false, false);
        Map<String, Object> scope = Map.of(
                "title", title,
                "header", Header.of(report),
                "withPayload", contents.withPayload(),
                "text", cut(text.getBuffer()),
                "leftOut", data.leftOut(),
                "style", resources(STYLES),
                "script", resources(SCRIPTS),
                "shelf", data.toJson());
        // Mustache would hide the writer's IOException in an exception of its own.
        StringWriter page = new StringWriter();
        new DefaultMustacheFactory()
                .compile(new StringReader(resources(List.of("report.mustache"))), "report")
                .execute(page, scope);
        out.append(page.getBuffer()).flush();
    }

    private static String cut(StringBuffer text) {
        return text.length() <= Limits.TEXT_CHARACTERS
                ? text.toString()
                : text.substring(0, text.lastIndexOf("\n", Limits.TEXT_CHARACTERS) + 1)
                        + "... the page has no room for the rest.";
    }

    /** Deletes the temporary file of the notes. */
    @Override
    public void close() throws IOException {
        notes.close();
    }

    private Subject subject() {
        if (subject == null) {
            throw new IllegalStateException("the page has no report yet; call show first");
        }
        return subject;
    }

    private static String resources(List<String> names) throws IOException {
        StringBuilder all = new StringBuilder();
        for (String name : names) {
            try (InputStream in = Objects.requireNonNull(HtmlReport.class.getResourceAsStream(name), name)) {
                all.append(new String(in.readAllBytes(), StandardCharsets.UTF_8))
                        .append('\n');
            }
        }
        return all.toString();
    }
}
