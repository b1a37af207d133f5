package io.roce4j.analyzer.html;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.mustachejava.DefaultMustacheFactory;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Report;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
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
    private static final String CHART_LIBRARY = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

    private final Report report;
    private final Collector collector;
    private final Analyzer analyzer;

    /**
     * Starts a page.
     *
     * @param options a new instance with the settings that made the report
     */
    public HtmlReport(Report report, AnalyzerOptions options) {
        this.report = report;
        collector = new Collector(report);
        analyzer = new Analyzer(options.listener(collector));
    }

    /** Reads the frames behind the report. Several sources in turn are one capture. */
    public void read(FrameSource source) throws IOException {
        analyzer.read(source);
    }

    /** Writes the page, which declares UTF-8. The title names the capture. */
    public void write(String title, Writer out) throws IOException {
        ObjectMapper mapper = new ObjectMapper();
        PageData data = new PageData(report, collector, mapper);
        Map<String, Object> scope = Map.of(
                "title",
                title,
                "page",
                Page.of(report, data.leftOut()),
                "style",
                resource(CHART_LIBRARY + "uPlot.min.css") + resource("report.css"),
                "script",
                resource(CHART_LIBRARY + "uPlot.iife.min.js")
                        + resource("elements.js")
                        + resource("exchange.js")
                        + resource("plots.js")
                        + resource("report.js"),
                // Without any '<', nothing in the data can end its script element.
                "data",
                mapper.writeValueAsString(data.content()).replace("<", "\\u003c"));
        // Mustache would hide the writer's IOException in an exception of its own.
        StringWriter page = new StringWriter();
        new DefaultMustacheFactory()
                .compile(new StringReader(resource("report.mustache")), "report")
                .execute(page, scope);
        out.append(page.getBuffer()).flush();
    }

    private static String resource(String name) throws IOException {
        try (InputStream in = Objects.requireNonNull(HtmlReport.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
