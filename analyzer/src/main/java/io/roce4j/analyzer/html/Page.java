package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The report in words, for the template, which escapes all of it. */
record Page(
        String headline,
        String reason,
        String severity,
        String start,
        List<Figure> figures,
        List<FindingText> findings,
        List<Row> connections,
        List<KeyText> keys,
        List<Report.Pauses> pauses,
        List<Report.Lost> lost,
        List<String> leftOut) {

    private static final String CLEAN = "clean";

    record Figure(String value, String label) {}

    record FindingText(
            int index,
            String rule,
            String severity,
            String place,
            Finding finding,
            String explanation,
            List<CauseText> causes) {}

    record CauseText(String heading, String id, String evidence, String advice) {}

    record Row(int id, String severity, int rank, List<Cell> cells) {}

    /** A number has a key to sort by. */
    record Cell(String text, @Nullable Long key) {}

    record KeyText(Report.Key key, String otherTags) {}

    static Page of(Report report, List<String> leftOut) {
        Report.BetweenEnds ends = report.betweenEnds();
        // The first sentence is the headline.
        String[] verdict = report.verdict().split("(?<=\\.)(?= )", 2);
        return new Page(
                verdict[0],
                verdict.length > 1 ? verdict[1] : "",
                report.worst()
                        .filter(worst -> worst != Severity.NOTE)
                        .map(Severity::id)
                        .orElse(CLEAN),
                Instant.ofEpochSecond(0, report.capture().startNanos())
                        .truncatedTo(ChronoUnit.SECONDS)
                        .toString(),
                figuresOf(report),
                IntStream.range(0, Math.min(Limits.FINDINGS, report.findings().size()))
                        .mapToObj(i -> textOf(i, report.findings().get(i)))
                        .toList(),
                report.connections().stream()
                        .limit(Limits.CONNECTIONS)
                        .map(Page::rowOf)
                        .toList(),
                report.keys().stream()
                        .limit(Limits.KEYS)
                        .map(key -> new KeyText(
                                key,
                                key.otherTags().stream().limit(16).collect(Collectors.joining(", "))
                                        + (key.otherTags().size() > 16 ? ", ..." : "")))
                        .toList(),
                report.congestion().pauses(),
                ends == null
                        ? List.of()
                        : ends.lost().stream().limit(Limits.LOST_PACKETS).toList(),
                leftOut);
    }

    private static List<Figure> figuresOf(Report report) {
        Report.Capture capture = report.capture();
        List<Figure> figures = new ArrayList<>(List.of(
                new Figure(count(capture.rocePackets()), "RoCE packets in " + count(capture.frames()) + " frames"),
                new Figure(duration(capture.durationNanos()), "captured"),
                new Figure(
                        count(report.connections().size() + report.omitted().connections()),
                        report.connections().size() == 1 ? "connection" : "connections"),
                new Figure(count(report.icrc().good()), "good ICRCs")));
        addIfAny(figures, report.icrc().bad(), "bad ICRCs");
        addIfAny(figures, report.icrc().unchecked(), "unchecked ICRCs");
        addIfAny(figures, capture.droppedFrames(), "dropped by the capture");
        addIfAny(figures, report.congestion().ecnMarked(), "ECN marks");
        addIfAny(figures, report.congestion().cnps(), "CNPs");
        return figures;
    }

    private static void addIfAny(List<Figure> figures, long number, String label) {
        if (number > 0) {
            figures.add(new Figure(count(number), label));
        }
    }

    private static FindingText textOf(int index, Finding finding) {
        List<CauseText> causes = new ArrayList<>();
        Cause likeliest = finding.cause();
        if (likeliest != null) {
            String evidence = Objects.requireNonNullElse(finding.causeEvidence(), likeliest.evidence());
            causes.add(new CauseText("Likely cause", likeliest.id(), evidence, likeliest.advice()));
        }
        finding.otherCauses()
                .forEach(other ->
                        causes.add(new CauseText("Also possible", other.id(), other.evidence(), other.advice())));
        String place = "frame " + finding.frame()
                + (finding.connection() == null ? "" : ", connection " + finding.connection())
                + (finding.count() == 1 ? "" : ", " + count(finding.count()) + " times");
        return new FindingText(
                index,
                finding.rule().id(),
                finding.severity().id(),
                place,
                finding,
                finding.rule().explanation(),
                causes);
    }

    private static Row rowOf(Connection connection) {
        long resent = connection.a().resentPackets() + connection.b().resentPackets();
        long congestion = Stream.of(connection.a(), connection.b())
                .mapToLong(side -> side.ecnMarked() + side.cnps())
                .sum();
        Integer mtu = connection.mtu();
        Severity worst = connection.worst();
        return new Row(
                connection.id(),
                worst == null ? CLEAN : worst.id(),
                worst == null ? 0 : worst.ordinal() + 1,
                List.of(
                        new Cell(connection.transport().name(), null),
                        new Cell(connection.a().label(), null),
                        new Cell(connection.b().label(), null),
                        new Cell(Objects.requireNonNullElse(connection.service(), ""), null),
                        new Cell(connection.pairing(), null),
                        new Cell(mtu == null ? "?" : mtu.toString(), mtu == null ? 0L : mtu),
                        new Cell(count(connection.packets()), connection.packets()),
                        new Cell(count(resent), resent),
                        new Cell(count(congestion), congestion),
                        new Cell(duration(connection.durationNanos()), connection.durationNanos()),
                        new Cell(
                                scaled(connection.goodputBitsPerSecond(), "bit/s", "kbit/s", "Mbit/s", "Gbit/s"),
                                connection.goodputBitsPerSecond())));
    }

    static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    private static String duration(long nanos) {
        return scaled(nanos, "ns", "\u00b5s", "ms", "s");
    }

    private static String scaled(long value, String... units) {
        BigDecimal rounded = new BigDecimal(value, new MathContext(3));
        int unit = Math.min(units.length - 1, (rounded.precision() - rounded.scale() - 1) / 3);
        return rounded.movePointLeft(3 * unit).stripTrailingZeros().toPlainString() + " " + units[unit];
    }
}
