package io.roce4j.analyzer.internal.report;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The sections of the text report. */
public final class TextLayout {
    private static final int CONNECTIONS_ON_SCREEN = 5;
    private static final int FINDINGS_ON_SCREEN = 4;
    private static final int ROWS_ON_SCREEN = 4;

    /** Up to this many connections, there is room for each one's operations. */
    private static final int DETAILED_CONNECTIONS = 2;

    private final Terminal out;
    private final Report report;
    private final boolean all;

    public TextLayout(Terminal out, Report report, boolean all) {
        this.out = out;
        this.report = report;
        this.all = all;
    }

    public void write() {
        writeVerdict();
        TimeLayout.writeAnswer(out, report);
        FabricLayout fabric = new FabricLayout(out, report, all);
        if (report.fabric().diagnosis().isEmpty()) {
            writeConnections();
            writeFindings();
        } else {
            fabric.writeDiagnosis();
            writeFindings();
            fabric.writeHosts();
            writeConnections();
        }
        if (report.commands() != null) {
            new CommandLayout(out, report.commands(), all).write();
        }
        writeKeys();
        fabric.writePauses();
        fabric.writeCongestion();
        writeLostPackets();
        writeOperations();
        if (!report.findings().isEmpty()) {
            out.blankLine();
            out.line("'roce explain " + report.findings().get(0).rule().id() + "' gives the long answer.");
        }
    }

    private void writeVerdict() {
        Severity worst =
                report.worst().filter(severity -> severity != Severity.NOTE).orElse(null);
        for (String line : Terminal.wrap(report.verdict())) {
            out.line(line, worst, "");
        }
        Report.IcrcCounts icrc = report.icrc();
        out.line(Words.count(report.capture().frames(), "frame") + " over "
                + Words.duration((double) report.capture().durationNanos()) + ", "
                + Words.count(report.capture().rocePackets(), "RoCE packet") + "; ICRC " + icrc.good() + " good, "
                + icrc.bad() + " bad, " + icrc.unchecked() + " unchecked");
    }

    private void writeConnections() {
        List<Connection> connections = report.connections();
        if (connections.isEmpty()) {
            return;
        }
        out.blankLine();
        out.line("Connections");
        List<Connection> shown = first(connections, CONNECTIONS_ON_SCREEN);
        List<List<String>> rows = new ArrayList<>();
        for (Connection connection : shown) {
            rows.add(row(connection));
            if (all || connections.size() <= DETAILED_CONNECTIONS) {
                addClasses(rows, connection);
                addOperations(rows, connection.a());
                addOperations(rows, connection.b());
                TimeLayout.addRow(rows, connection.a());
                TimeLayout.addRow(rows, connection.b());
            }
        }
        out.table("  ", rows);
        out.more(connections.size() - shown.size(), "connection");
        if (report.omitted().connections() > 0) {
            out.line("  ... and " + report.omitted().connections()
                    + " without findings of their own, past the report's limit");
        }
    }

    private static List<String> row(Connection connection) {
        Severity worst = connection.worst();
        List<String> remarks = new ArrayList<>();
        remarks.add(worst == null || worst == Severity.NOTE ? "ok" : worst.id());
        if (connection.service() != null) {
            remarks.add(connection.service());
        }
        if (connection.pairing().equals("ambiguous")) {
            remarks.add("pairing ambiguous");
        }
        boolean oneWay = connection.b().packets() == 0;
        return List.of(
                "#" + connection.id(),
                connection.transport() + " " + connection.a().label() + (oneWay ? " -> " : " <-> ")
                        + connection.b().label(),
                connection.mtu() == null ? "" : "MTU " + connection.mtu(),
                Words.count(connection.packets(), "packet"),
                connection.goodputBitsPerSecond() == 0 ? "" : Words.rate(connection.goodputBitsPerSecond()),
                String.join(", ", remarks));
    }

    private static void addClasses(List<List<String>> rows, Connection connection) {
        for (Connection.Side side : List.of(connection.a(), connection.b())) {
            Connection.TrafficClass travels = side.trafficClass();
            if (travels != null) {
                List<Integer> ports = travels.sourcePorts();
                rows.add(List.of(
                        "",
                        "  " + side.address() + " sends with DSCP " + travels.dscp()
                                + (travels.ecnCapable() ? ", ECN on" : ", ECN off")
                                + (travels.vlan() == null
                                        ? ""
                                        : ", VLAN " + travels.vlan() + " priority " + travels.priority())
                                + (travels.vni() == null ? "" : ", VNI " + travels.vni())
                                + (ports.isEmpty()
                                        ? ""
                                        : ", from port "
                                                + ports.stream()
                                                        .map(String::valueOf)
                                                        .collect(Collectors.joining(" ")))));
            }
        }
    }

    private static void addOperations(List<List<String>> rows, Connection.Side side) {
        for (Connection.Operations operations : side.operations()) {
            StringBuilder text = new StringBuilder(
                    "  " + operations.kind() + " from " + side.address() + ": " + operations.completed() + " done");
            text.append(operations.failed() == 0 ? "" : ", " + operations.failed() + " failed");
            text.append(operations.unfinished() == 0 ? "" : ", " + operations.unfinished() + " unfinished");
            Long least = operations.minSize();
            Long most = operations.maxSize();
            if (least != null && most != null) {
                text.append("; ")
                        .append(Words.bytes(least))
                        .append(least.equals(most) ? "" : " to " + Words.bytes(most));
            }
            Connection.Latency latency = operations.latencyMicros();
            if (latency != null) {
                text.append("; p50 ")
                        .append(Words.duration(latency.p50() * 1000))
                        .append(", p99 ")
                        .append(Words.duration(latency.p99() * 1000));
            }
            rows.add(List.of("", text.toString()));
        }
    }

    private void writeFindings() {
        List<Finding> findings = report.findings();
        if (findings.isEmpty()) {
            return;
        }
        out.blankLine();
        out.line("Findings");
        boolean whole = all || findings.size() <= FINDINGS_ON_SCREEN;
        // With little room, a second rule tells more than the same rule on a second connection.
        Set<Rule> seen = EnumSet.noneOf(Rule.class);
        int shown = 0;
        for (int i = 0; i < findings.size() && (whole || shown < FINDINGS_ON_SCREEN); i++) {
            Finding finding = findings.get(i);
            if (whole || seen.add(finding.rule())) {
                writeFinding(out, finding, i + 1, whole ? 0 : othersLike(finding));
                shown++;
            }
        }
        out.more(findings.size() - shown, "finding");
    }

    /** How many more connections, or hosts, have a finding of the same rule. */
    private long othersLike(Finding shown) {
        long count = 0;
        for (Finding finding : report.findings()) {
            count += finding.rule() == shown.rule() ? connectionsOf(finding) : 0;
        }
        return count - connectionsOf(shown);
    }

    private static long connectionsOf(Finding finding) {
        return finding.details().get("connections") instanceof Long merged ? merged : 1;
    }

    public static void writeFinding(Terminal out, Finding finding) {
        writeFinding(out, finding, 0, 0);
    }

    /** The number is what roce extract takes. It is 0 until the report is finished. */
    private static void writeFinding(Terminal out, Finding finding, int number, long othersLikeIt) {
        StringBuilder place = new StringBuilder(" " + finding.rule().id() + "  frame " + finding.frame());
        place.append(finding.count() == 1 ? "" : " (" + finding.count() + " times)");
        place.append(finding.connection() == null ? "" : ", connection #" + finding.connection());
        place.append(connectionsOf(finding) == 1 ? "" : ", on " + connectionsOf(finding) + " connections");
        if (!finding.evidence().isEmpty()) {
            place.append(", see ")
                    .append(finding.evidence().stream()
                            .limit(6)
                            .map(String::valueOf)
                            .collect(Collectors.joining(", ")));
        }
        place.append(number == 0 ? "" : " (finding " + number + ")");
        out.line(
                "  " + finding.severity().id(),
                finding.severity(),
                place + (othersLikeIt == 0 ? "" : "; " + othersLikeIt + " more like it"));
        out.paragraph("    ", finding.message());
        if (!finding.culprits().isEmpty()) {
            out.paragraph("    ", "At fault: " + String.join(", ", finding.culprits()) + ".");
        }
        Cause cause = finding.cause();
        if (cause != null) {
            out.paragraph("    ", "Likely " + cause.id() + ": " + finding.causeEvidence());
            out.paragraph("    ", cause.advice());
            finding.otherCauses().forEach(other -> out.paragraph("    ", other.advice()));
        }
    }

    private void writeKeys() {
        List<Report.Key> keys = report.keys();
        if (keys.isEmpty() || (!all && keys.get(0).firstRefusedFrame() == null)) {
            return;
        }
        out.blankLine();
        out.line("R_Keys");
        List<List<String>> rows = new ArrayList<>();
        for (Report.Key key : first(keys, ROWS_ON_SCREEN)) {
            List<String> history = new ArrayList<>();
            key.worked()
                    .forEach(use -> history.add(use.operation() + " worked in " + use.start() + "-" + use.end()
                            + ", last in frame " + use.lastFrame()));
            if (key.invalidatedFrame() != null) {
                history.add("invalidated in frame " + key.invalidatedFrame());
            }
            if (key.firstRefusedFrame() != null) {
                history.add("refused in frame " + key.firstRefusedFrame());
            }
            for (int i = 0; i < history.size(); i++) {
                rows.add(List.of(i == 0 ? key.key() + " at " + key.responder() : "", history.get(i)));
            }
        }
        out.table("  ", rows);
        out.more(keys.size() - first(keys, ROWS_ON_SCREEN).size(), "key");
    }

    private void writeLostPackets() {
        Report.BetweenEnds ends = report.betweenEnds();
        if (ends == null) {
            return;
        }
        out.blankLine();
        out.line("Between the "
                + (ends.points().size() == 2 ? "two ends" : ends.points().size() + " capture points")
                + ": " + ends.matched() + " arrived, " + ends.lostCount() + " lost, " + ends.reordered()
                + " reordered, "
                + ends.missedByCapture() + " missed by a capture"
                + (ends.undecided() == 0 ? "" : ", " + ends.undecided() + " either lost or missed"));
        List<List<String>> hops = new ArrayList<>();
        for (Report.Hop hop : first(ends.hops(), ROWS_ON_SCREEN)) {
            hops.add(List.of(
                    "after " + hop.after(),
                    "before " + hop.before(),
                    hop.lost() + " lost",
                    hop.undecided() == 0 ? "" : hop.undecided() + " lost or missed"));
        }
        out.table("  ", hops);
        out.more(ends.hops().size() - hops.size(), "hop");
        List<List<String>> rows = new ArrayList<>();
        for (Report.Lost lost : first(ends.lost(), 2 * ROWS_ON_SCREEN)) {
            rows.add(List.of(
                    "frame " + lost.frame() + (lost.seenIn().equals("this") ? "" : " of the other end"),
                    lost.source() + " -> " + lost.destination() + " QP " + lost.qp(),
                    "PSN " + lost.psn(),
                    lost.opcode(),
                    ends.hops().size() == 1 ? "" : "before " + lost.before()));
        }
        out.table("  ", rows);
        out.more(ends.lost().size() - rows.size(), "lost packet");
    }

    private void writeOperations() {
        List<OperationRecord> operations = report.operations();
        if (operations == null) {
            return;
        }
        out.blankLine();
        out.line("Operations");
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("frame", "connection", "requester", "kind", "PSN", "bytes", "result", "latency"));
        for (OperationRecord operation : operations) {
            Double latency = operation.latencyMicros();
            rows.add(List.of(
                    String.valueOf(operation.frame()),
                    "#" + operation.connection(),
                    operation.requester(),
                    operation.kind(),
                    String.valueOf(operation.psn()),
                    String.valueOf(operation.size()),
                    operation.result(),
                    latency == null ? "" : Words.duration(latency * 1000)));
        }
        out.table("  ", rows);
        if (report.omitted().operations() > 0) {
            out.line("  ... and " + report.omitted().operations() + " more, past the report's limit");
        }
    }

    private <T> List<T> first(List<T> items, int onScreen) {
        return all || items.size() <= onScreen ? items : items.subList(0, onScreen);
    }
}
