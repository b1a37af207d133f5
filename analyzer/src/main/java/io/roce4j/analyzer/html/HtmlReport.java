package io.roce4j.analyzer.html;

import com.github.mustachejava.DefaultMustacheFactory;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.TextReport;
import io.roce4j.codec.capture.FrameSource;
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

/**
 * Writes a report as one self-contained page of under 10 MB, with ladder diagrams and plots. Only a finished report
 * says which packets matter, so this reads the same frames a second time.
 *
 * <pre>{@code
 * HtmlReport page = new HtmlReport(Analyzer.analyze(path), new AnalyzerOptions());
 * try (CaptureReader reader = CaptureReader.open(path)) {
 *     page.read(reader);
 * }
 * page.write("trace.pcap", writer);
 * }</pre>
 */
public final class HtmlReport {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final String PAKO = "/META-INF/resources/webjars/pako/2.1.0/dist/";
    private static final List<String> STYLES =
            List.of(UPLOT + "uPlot.min.css", "report.css", "ladder.css", "print.css");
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
            "ledgers.js",
            "report.js");

    private final Report report;
    private final Contents contents;
    private final StorageCommands storage;
    private final Choice choice;
    private final Collector collector;
    private final Analyzer analyzer;

    /**
     * What a page holds.
     *
     * @param withPayload false ends every frame after its headers, and a CM message before its private data
     * @param connections the ids of those that get all the room for plots and ladders; with none, the worst get it
     */
    public record Contents(boolean withPayload, List<Integer> connections) {}

    /**
     * Starts a page with payload, about the whole capture.
     *
     * @param options a new instance with the settings that made the report
     */
    public HtmlReport(Report report, AnalyzerOptions options) {
        this(report, options, new Contents(true, List.of()));
    }

    /**
     * Starts a page.
     *
     * @param options a new instance with the settings that made the report
     * @throws IllegalArgumentException if the report does not list a connection that is asked for
     */
    public HtmlReport(Report report, AnalyzerOptions options, Contents contents) {
        this.report = report;
        this.contents = contents;
        storage = StorageCommands.of(report, contents.withPayload());
        choice = Choice.of(report, storage, contents.connections());
        collector = new Collector(report, choice, storage);
        analyzer = new Analyzer(options.listener(collector));
    }

    /** Reads the frames behind the report. Several sources in turn are one capture. */
    public void read(FrameSource source) throws IOException {
        analyzer.read(source);
    }

    /** Writes the page, which declares UTF-8. The title names the capture. */
    public void write(String title, Writer out) throws IOException {
        collector.finish();
        PageData data = new PageData(
                report, choice, collector, storage, Summary.of(title, report, contents, collector.overall()));
        StringWriter text = new StringWriter();
        TextReport.write(report, new PrintWriter(text), false, false);
        Map<String, Object> scope = Map.of(
                "title", title,
                "header", Header.of(report),
                "withPayload", contents.withPayload(),
                "text", text.toString(),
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
