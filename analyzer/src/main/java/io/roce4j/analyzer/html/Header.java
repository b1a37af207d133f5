package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.findings.Words;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** The top of the page, for the template, which escapes all of it. */
record Header(String headline, String reason, String severity, String start, List<Figure> figures) {
    record Figure(Object value, String label) {}

    static Header of(Report report) {
        // The first sentence is the headline.
        String[] verdict = report.verdict().split("(?<=\\.)(?= )", 2);
        return new Header(
                verdict[0],
                verdict.length > 1 ? verdict[1] : "",
                report.worst()
                        .filter(worst -> worst != Severity.NOTE)
                        .map(Severity::id)
                        .orElse("clean"),
                Instant.ofEpochSecond(0, report.capture().startNanos())
                        .truncatedTo(ChronoUnit.SECONDS)
                        .toString(),
                figuresOf(report));
    }

    private static List<Figure> figuresOf(Report report) {
        Report.Capture capture = report.capture();
        List<Figure> figures = new ArrayList<>(List.of(
                new Figure(capture.rocePackets(), "RoCE packets in " + capture.frames() + " frames"),
                new Figure(Words.duration((double) capture.durationNanos()), "captured"),
                new Figure(
                        report.connections().size() + report.omitted().connections(),
                        report.connections().size() == 1 ? "connection" : "connections")));
        addIfAny(figures, report.icrc().good(), "good ICRCs");
        addIfAny(figures, report.icrc().bad(), "bad ICRCs");
        addIfAny(figures, report.icrc().unchecked(), "unchecked ICRCs");
        addIfAny(figures, capture.droppedFrames(), "dropped by the capture");
        addIfAny(figures, report.congestion().ecnMarked(), "ECN marks");
        addIfAny(figures, report.congestion().cnps(), "CNPs");
        return figures;
    }

    private static void addIfAny(List<Figure> figures, long number, String label) {
        if (number > 0) {
            figures.add(new Figure(number, label));
        }
    }
}
