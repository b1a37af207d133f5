package io.roce4j.analyzer.internal.report;

import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** The sections of the text report about hosts, pauses and congestion. */
final class FabricLayout {
    private static final int ROWS_ON_SCREEN = 4;

    private final Terminal out;
    private final Report report;
    private final boolean all;

    FabricLayout(Terminal out, Report report, boolean all) {
        this.out = out;
        this.report = report;
        this.all = all;
    }

    void writeDiagnosis() {
        out.blankLine();
        out.line("Fabric: " + Words.count(report.fabric().hosts().size(), "host") + ", "
                + Words.count(report.connections().size() + report.omitted().connections(), "connection"));
        report.fabric().diagnosis().forEach(sentence -> out.paragraph("  ", sentence));
    }

    void writeHosts() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(
                "Hosts, worst first", "sent", "received", "resent", "marks", "CNPs", "pauses", "answers in", ""));
        for (Fabric.Host host : first(report.fabric().hosts())) {
            Double latency = host.latencyMicros();
            rows.add(List.of(
                    "  " + nameOf(host),
                    Words.bytes(host.bytesSent()),
                    Words.bytes(host.bytesReceived()),
                    Words.percent(host.resentPackets(), host.packetsSent()),
                    String.valueOf(host.ecnMarked()),
                    String.valueOf(host.cnps()),
                    String.valueOf(host.pauseFrames()),
                    latency == null ? "" : Words.duration(latency * 1000),
                    host.named().stream().map(Rule::id).collect(Collectors.joining(", "))));
        }
        out.blankLine();
        out.table("", rows);
        out.more(report.fabric().hosts().size() - (rows.size() - 1), "host");
        TimeLayout.writeHosts(out, first(report.fabric().hosts()));
    }

    static String nameOf(Fabric.Host host) {
        return host.address() + (host.vni() == null ? "" : " (VNI " + host.vni() + ")");
    }

    void writePauses() {
        List<Fabric.PauseSender> senders = report.fabric().pauseSenders();
        if (senders.isEmpty()) {
            return;
        }
        out.blankLine();
        out.line("Pauses");
        List<List<String>> rows = new ArrayList<>();
        for (Fabric.PauseSender sender : first(senders)) {
            rows.add(List.of(
                    "from " + sender.mac(),
                    sender.priority() == null ? "whole link" : "priority " + sender.priority(),
                    Words.count(sender.frames(), "frame"),
                    "paused " + Words.duration((double) sender.pausedNanos()),
                    sender.longestNanos() == 0 ? "" : "longest " + Words.duration((double) sender.longestNanos())));
        }
        out.table("  ", rows);
        out.more(senders.size() - rows.size(), "sender");
    }

    void writeCongestion() {
        List<Report.Interval> timeline = report.congestion().timeline();
        if (timeline.isEmpty()) {
            return;
        }
        out.blankLine();
        out.line("Congestion: " + Words.count(report.congestion().ecnMarked(), "ECN mark") + ", "
                + Words.count(report.congestion().cnps(), "CNP") + ", "
                + Words.count(
                        timeline.stream().mapToLong(Report.Interval::pauses).sum(), "pause frame"));
        List<Report.Interval> busiest = timeline.stream()
                .filter(interval -> signs(interval) > 0)
                .sorted(Comparator.comparingLong(interval -> -signs(interval)))
                .toList();
        List<List<String>> rows = new ArrayList<>();
        first(busiest).stream()
                .sorted(Comparator.comparingLong(Report.Interval::startNanos))
                .forEach(interval -> rows.add(List.of(
                        "from " + Words.duration((double) interval.startNanos()),
                        Words.count(interval.ecnMarked(), "mark"),
                        Words.count(interval.cnps(), "CNP"),
                        Words.count(interval.pauses(), "pause"))));
        out.table("  ", rows);
        out.more(busiest.size() - rows.size(), "quieter interval");
    }

    private static long signs(Report.Interval interval) {
        return interval.ecnMarked() + interval.cnps() + interval.pauses();
    }

    private <T> List<T> first(List<T> items) {
        return all || items.size() <= ROWS_ON_SCREEN ? items : items.subList(0, ROWS_ON_SCREEN);
    }
}
