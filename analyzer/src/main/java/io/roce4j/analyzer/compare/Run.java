package io.roce4j.analyzer.compare;

import io.roce4j.analyzer.Connection.Latency;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.compare.SavedReport.Connection;
import io.roce4j.analyzer.compare.SavedReport.Side;
import io.roce4j.analyzer.compare.SavedReport.Work;
import io.roce4j.analyzer.internal.spent.Use;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The figures of one run by hosts and kind of work, which stay when QP numbers change. */
public final class Run {
    /** Stands for a host in the pause frames whose MAC address is no host's. */
    static final String OTHER_PORTS = "switches and unknown ports";

    /** Control messages are other work than the data beside them. Few programs use a size near this one. */
    private static final int SMALL_BYTES = 1500;

    /** So many operations of a connection may be under way as its capture starts or ends. */
    private static final double AT_THE_EDGES = 16;

    /** @param work such as "WRITE", "small SEND" or "NVMe-oF Read"; empty for all */
    record Topic(Measure measure, String work) {}

    /** What the connections of one route did of one kind of work. */
    private static final class Transfer {
        private final List<Connection> connections = new ArrayList<>(1);
        private double bytes;
        private double operations;

        /** Reports give no connection's start, so frame numbers tell how far they ran side by side. */
        double nanos() {
            connections.sort(Comparator.comparingLong(Connection::firstFrame));
            double nanos = 0;
            long reached = Long.MIN_VALUE;
            for (Connection each : connections) {
                double beyond = Math.max(0, (double) each.lastFrame() - (double) Math.max(reached, each.firstFrame()));
                nanos += (double) each.durationNanos()
                        * beyond
                        / (double) Math.max(1, each.lastFrame() - each.firstFrame());
                reached = Math.max(reached, each.lastFrame());
            }
            return nanos;
        }
    }

    final SavedReport report;
    final Map<Topic, Map<Route, Reading>> readings =
            new TreeMap<>(Comparator.comparing(Topic::measure).thenComparing(Topic::work));
    final Map<Setting, Map<Route, Set<String>>> settings = new TreeMap<>();
    final Set<String> hosts = new TreeSet<>();

    /** The operations that each host answered, and those whose data it sent. */
    private final Map<String, Double> answered = new HashMap<>();

    private final Map<String, Double> sent = new HashMap<>();

    private Run(SavedReport report) {
        this.report = report;
        Map<String, Map<Route, Transfer>> transfers = new HashMap<>();
        for (Connection connection : report.connections()) {
            add(connection, connection.a(), connection.b(), transfers);
            add(connection, connection.b(), connection.a(), transfers);
        }
        if (isWhole()) {
            transfers.forEach((work, routes) -> routes.forEach((route, transfer) -> addGoodput(work, route, transfer)));
        }
        addCommands();
        addRoutes();
        addHosts();
    }

    /** Takes the report of an analysis. */
    public static Run of(Report report) {
        return new Run(SavedReport.of(report));
    }

    /** Reads a JSON report of this or an earlier release, and closes the stream. The name is for error messages. */
    public static Run read(InputStream json, String name) throws IOException {
        return new Run(SavedReport.read(json, name));
    }

    /** Whether the report has about all the traffic, so that rates mean something. */
    boolean isWhole() {
        return (report.omitted() == null || report.omitted().connections() == 0) && count(Rule.CAPTURE_SPARSE) == 0;
    }

    /** Roughly the share of its traffic that the capture missed. */
    double blindness() {
        double operations = 1;
        double oneWay = 0;
        for (Connection each : report.connections()) {
            double own = Stream.concat(each.a().operations().stream(), each.b().operations().stream())
                    .mapToDouble(work -> (double) work.completed() + (double) work.unfinished())
                    .sum();
            operations += own;
            oneWay += each.b().packets() == 0 ? own : 0;
        }
        TimeSplit split = report.time() == null ? null : report.time().split();
        return Math.min(
                1, (count(Rule.CAPTURE_GAP) + oneWay) / operations + (split == null ? 0 : Use.UNKNOWN.shareOf(split)));
    }

    private double count(Rule rule) {
        String id = rule.id();
        return report.findings().stream()
                .filter(finding -> finding.rule().equals(id))
                .mapToDouble(SavedReport.Finding::count)
                .sum();
    }

    private void add(Connection connection, Side side, Side peer, Map<String, Map<Route, Transfer>> transfers) {
        Route route = new Route(side.address(), peer.address());
        hosts.add(side.address());
        for (Setting setting : Setting.values()) {
            String value = setting.of(connection, side);
            if (value != null) {
                settings.computeIfAbsent(setting, unused -> new LinkedHashMap<>())
                        .computeIfAbsent(route, unused -> new TreeSet<>())
                        .add(value);
            }
        }
        for (Work work : side.operations()) {
            if (work.completed() > 0) {
                String name =
                        (work.meanSize() < SMALL_BYTES && work.kind().matches("(SEND|WRITE|READ).*") ? "small " : "")
                                + work.kind();
                add(name, route, work, work.completed());
                Transfer transfer = transfers
                        .computeIfAbsent(name, unused -> new LinkedHashMap<>())
                        .computeIfAbsent(route, unused -> new Transfer());
                transfer.connections.add(connection);
                transfer.bytes += (double) work.bytes();
                transfer.operations += (double) work.completed();
                answered.merge(route.to(), (double) work.completed(), Double::sum);
                sent.merge(
                        work.kind().equals("READ") ? route.to() : route.from(), (double) work.completed(), Double::sum);
            }
        }
    }

    private void add(String name, Route route, Work work, long count) {
        add(Measure.SIZE, name, route, Reading.of((double) work.meanSize(), (double) count, 0));
        Latency latency = work.latencyMicros();
        if (latency != null && report.capture().durationNanos() > 0) {
            add(Measure.LATENCY, name, route, Reading.ofPercentile(latency.p50(), latency.p90(), (double) count));
            add(Measure.LATENCY_TAIL, name, route, Reading.ofPercentile(latency.p99(), latency.max(), (double) count));
        }
    }

    private void addGoodput(String work, Route route, Transfer transfer) {
        double nanos = transfer.nanos();
        // A connection with so few may show one burst, and none of the time between two.
        if (nanos > 0 && transfer.bytes > 0 && transfer.operations >= AT_THE_EDGES / 4 * transfer.connections.size()) {
            double edges = Math.log1p(AT_THE_EDGES * transfer.connections.size() / transfer.operations);
            add(Measure.GOODPUT, work, route, Reading.of(8e9 * transfer.bytes / nanos, transfer.operations, edges));
        }
    }

    private void addCommands() {
        if (report.commands() != null) {
            for (SavedReport.Queue queue : report.commands().queues()) {
                for (Work work : queue.kinds()) {
                    add(
                            queue.protocol() + " " + work.kind(),
                            new Route(queue.host(), queue.target()),
                            work,
                            work.succeeded());
                }
            }
        }
    }

    private void addRoutes() {
        List<SavedReport.HostPair> pairs = new ArrayList<>();
        if (report.fabric() != null) {
            pairs.addAll(report.fabric().hostPairs());
        } else {
            for (Connection connection : report.connections()) {
                pairs.add(pairOf(connection.a(), connection.b()));
                pairs.add(pairOf(connection.b(), connection.a()));
            }
        }
        // One loss makes a requester resend many packets, so the retries are the events.
        double retries = count(Rule.RETRANSMISSION);
        double resent =
                pairs.stream().mapToDouble(SavedReport.HostPair::resentPackets).sum();
        double retriesPerPacket = Math.min(1, Math.max(1, retries) / Math.max(1, resent));
        for (SavedReport.HostPair pair : pairs) {
            Route route = new Route(pair.source(), pair.destination());
            double packets = (double) pair.packets();
            double lost = (double) pair.resentPackets();
            double marked = (double) pair.ecnMarked();
            add(Measure.LOSS, "", route, Reading.ofEvents(lost, lost * retriesPerPacket, packets));
            add(Measure.MARKS, "", route, Reading.ofEvents(marked, marked, packets));
        }
    }

    private static SavedReport.HostPair pairOf(Side side, Side peer) {
        return new SavedReport.HostPair(
                side.address(), peer.address(), side.packets(), side.resentPackets(), side.ecnMarked());
    }

    private void addHosts() {
        if (report.fabric() == null) {
            return;
        }
        double frames = (double) report.capture().frames();
        double others = report.fabric().pauseSenders().stream()
                        .mapToDouble(SavedReport.PauseSender::frames)
                        .sum()
                - report.fabric().hosts().stream()
                        .mapToDouble(SavedReport.Host::pauseFrames)
                        .sum();
        add(Measure.PAUSES, "", Route.at(OTHER_PORTS), Reading.ofEvents(others, others, frames));
        for (SavedReport.Host host : report.fabric().hosts()) {
            Route at = Route.at(host.address());
            double pauses = (double) host.pauseFrames();
            double replies = answered.getOrDefault(host.address(), 0.0);
            add(Measure.PAUSES, "", at, Reading.ofEvents(pauses, pauses, frames));
            if (report.capture().durationNanos() == 0) {
                continue;
            }
            if (host.sendingBitsPerSecond() != null) {
                add(
                        Measure.SENDING_RATE,
                        "",
                        at,
                        Reading.of((double) host.sendingBitsPerSecond(), sent.getOrDefault(host.address(), 0.0), 0));
            }
            if (host.replyMicros() != null && host.replyTailMicros() != null) {
                add(
                        Measure.REPLY_TIME,
                        "",
                        at,
                        Reading.ofPercentile(host.replyMicros(), host.replyTailMicros(), replies));
                add(Measure.REPLY_TAIL, "", at, Reading.of(host.replyTailMicros(), replies, 0));
            }
            if (host.turnaroundMicros() != null) {
                add(Measure.TURNAROUND, "", at, Reading.of(host.turnaroundMicros(), replies, 0));
            }
        }
    }

    private void add(Measure measure, String work, Route route, Reading reading) {
        if (reading.weight() > 0 && reading.value() >= 0 && Double.isFinite(reading.value())) {
            readings.computeIfAbsent(new Topic(measure, work), unused -> new LinkedHashMap<>())
                    .merge(route, reading, measure::sum);
        }
    }
}
