package io.roce4j.analyzer.internal.report;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.TimeReport;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.spent.Use;
import java.util.ArrayList;
import java.util.List;

/** The lines of the text report about where the time went. */
final class TimeLayout {
    /** Plain characters, from nothing to the most, since a terminal may know no others. */
    private static final String LEVELS = "_.:-=+*#";

    private static final int COLUMNS = 48;

    /** Fewer make no curve. */
    private static final int FEWEST_PACKETS = 100;

    private TimeLayout() {}

    static void writeAnswer(Terminal out, Report report) {
        TimeReport time = report.time();
        TimeSplit split = time.split();
        if (report.connections().isEmpty()) {
            return;
        }
        out.blankLine();
        out.paragraph("", "Is it the network? " + time.answer());
        if (split == null) {
            return;
        }
        out.paragraph("  ", "Time: " + Use.describe(split));
        List<TimeReport.Interval> timeline = time.timeline();
        int step = (timeline.size() + COLUMNS - 1) / COLUMNS;
        // The last column would be partly past the end.
        double[] goodput = new double[Math.max(1, (timeline.size() - 1) / step)];
        double[] outstanding = new double[goodput.length];
        for (int i = 0; i < step * goodput.length; i++) {
            goodput[i / step] += (double) timeline.get(i).goodputBitsPerSecond() / step;
            outstanding[i / step] += timeline.get(i).outstanding() / step;
        }
        if (most(goodput) > 0 && report.capture().rocePackets() >= FEWEST_PACKETS) {
            out.line("  Goodput      " + curve(goodput) + "  up to " + Words.rate(Math.round(most(goodput))));
            out.line("  Outstanding  " + curve(outstanding) + "  up to " + Words.rounded(most(outstanding)));
        }
    }

    static void writeHosts(Terminal out, List<Fabric.Host> hosts) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(
                "Time by host", "sending", "idle", "peer", "loss", "receive", "paused", "unknown", "outstanding"));
        for (Fabric.Host host : hosts) {
            TimeSplit split = host.time();
            if (split != null) {
                List<String> row = new ArrayList<>(List.of("  " + FabricLayout.nameOf(host)));
                for (Use use : Use.ALL) {
                    row.add(use.of(split) == 0 ? "-" : Use.percent(use.shareOf(split)));
                }
                row.add(Words.rounded(split.outstanding()));
                rows.add(row);
            }
        }
        if (rows.size() > 1) {
            out.blankLine();
            out.table("", rows);
        }
    }

    static void addRow(List<List<String>> rows, Connection.Side side) {
        TimeSplit split = side.time();
        if (split != null) {
            rows.add(List.of(
                    "",
                    "  " + side.address() + ": " + Use.describe(split) + "; " + Words.rounded(split.outstanding())
                            + " outstanding"));
        }
    }

    private static double most(double[] values) {
        double most = 0;
        for (double value : values) {
            most = Math.max(most, value);
        }
        return most;
    }

    private static String curve(double[] values) {
        double most = most(values);
        StringBuilder curve = new StringBuilder();
        for (double value : values) {
            curve.append(LEVELS.charAt(value <= 0 ? 0 : (int) Math.ceil(value / most * (LEVELS.length() - 1))));
        }
        return curve.toString();
    }
}
