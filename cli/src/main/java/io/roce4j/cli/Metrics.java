package io.roce4j.cli;

import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.roce4j.analyzer.Counts;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.FindingChange;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.Watcher;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A watched capture's counts and standing findings, as Prometheus takes them. */
final class Metrics implements Watcher, MultiCollector {
    private static final int MOST_FINDING_SERIES = 2000;
    private static final double NANOS_A_SECOND = 1e9;

    private static final List<Double> LATENCY_BOUNDS = Stream.concat(
                    Counts.LATENCY_NANOS.stream().map(nanos -> nanos / NANOS_A_SECOND),
                    Stream.of(Double.POSITIVE_INFINITY))
            .toList();

    private record Series(Rule rule, Severity severity, String host, boolean isCulprit) {
        static final Comparator<Series> WORST_FIRST = Comparator.comparing(Series::isCulprit)
                .thenComparing(Series::severity)
                .reversed()
                .thenComparing(Series::rule)
                .thenComparing(Series::host);

        Labels labels(boolean namesHost) {
            return Labels.of(
                    "rule",
                    rule.id(),
                    "severity",
                    severity.id(),
                    "host",
                    namesHost ? host : "other",
                    "role",
                    isCulprit ? "culprit" : "involved");
        }
    }

    private final Map<Long, List<Series>> standing = new HashMap<>();
    private final Map<Labels, Long> raised = new HashMap<>();
    private Counts counts = new Counts(0, 0, List.of());

    @Override
    public synchronized void onChange(FindingChange change) {
        Finding finding = change.finding();
        if (change.event() == FindingChange.Event.CLEARED) {
            standing.remove(change.id());
            return;
        }
        boolean blames = !finding.culprits().isEmpty();
        List<String> hosts = blames ? finding.culprits() : change.hosts().isEmpty() ? List.of("") : change.hosts();
        List<Series> series = hosts.stream()
                .distinct()
                .map(host -> new Series(finding.rule(), finding.severity(), host, blames))
                .toList();
        if (standing.put(change.id(), series) == null) {
            raised.merge(
                    Labels.of(
                            "rule",
                            finding.rule().id(),
                            "severity",
                            finding.severity().id()),
                    1L,
                    Long::sum);
        }
    }

    @Override
    public synchronized void onReviewed(Counts latest) {
        counts = latest;
    }

    @Override
    public synchronized MetricSnapshots collect() {
        return MetricSnapshots.of(
                counter("roce_capture_frames", "Frames analyzed.", Map.of(Labels.EMPTY, counts.frames())),
                counter(
                        "roce_capture_dropped_frames",
                        "Frames that the capturing system dropped.",
                        Map.of(Labels.EMPTY, counts.droppedFrames())),
                byHost("roce_sent_packets", "Packets from a host.", Counts.Host::packetsSent),
                byHost("roce_sent_bytes", "Payload from a host, resends included.", Counts.Host::bytesSent),
                byHost("roce_received_bytes", "Payload on its way to a host.", Counts.Host::bytesReceived),
                byHost(
                        "roce_resent_packets",
                        "Requests that a host sent again after loss.",
                        Counts.Host::resentPackets),
                byHost("roce_ecn_marked_packets", "Marked packets on their way to a host.", Counts.Host::ecnMarked),
                byHost("roce_cnps", "CNPs from a host.", Counts.Host::cnps),
                byHost("roce_pause_frames", "Pause frames from a host or port.", Counts.Host::pauseFrames),
                byHost(
                        "roce_paused_seconds",
                        "How long those hold traffic up, summed over priorities.",
                        host -> host.pausedNanos() / NANOS_A_SECOND),
                latencies(),
                findings(),
                counter("roce_findings_raised", "How often a finding was raised, or recurred after clearing.", raised));
    }

    private CounterSnapshot byHost(String name, String help, ToDoubleFunction<Counts.Host> value) {
        return counter(
                name,
                help,
                counts.hosts().stream()
                        .collect(Collectors.toMap(host -> Labels.of("host", host.address()), value::applyAsDouble)));
    }

    private static CounterSnapshot counter(String name, String help, Map<Labels, ? extends Number> values) {
        CounterSnapshot.Builder counter = CounterSnapshot.builder().name(name).help(help);
        values.forEach((labels, value) -> counter.dataPoint(CounterDataPointSnapshot.builder()
                .labels(labels)
                .value(value.doubleValue())
                .build()));
        return counter.build();
    }

    private HistogramSnapshot latencies() {
        HistogramSnapshot.Builder histogram = HistogramSnapshot.builder()
                .name("roce_latency_seconds")
                .help("From an operation's first packet to the reply that completes it, by the host that answers.");
        for (Counts.Host host : counts.hosts()) {
            histogram.dataPoint(HistogramDataPointSnapshot.builder()
                    .labels(Labels.of("host", host.address()))
                    .classicHistogramBuckets(ClassicHistogramBuckets.of(LATENCY_BOUNDS, host.latencies()))
                    .sum(host.latencyNanos() / NANOS_A_SECOND)
                    .build());
        }
        return histogram.build();
    }

    private GaugeSnapshot findings() {
        Map<Series, Long> all = standing.values().stream()
                .flatMap(List::stream)
                .collect(Collectors.groupingBy(series -> series, Collectors.counting()));
        List<Series> worstFirst = new ArrayList<>(all.keySet());
        worstFirst.sort(Series.WORST_FIRST);
        Map<Labels, Long> shown = new HashMap<>();
        for (Series series : worstFirst) {
            shown.merge(series.labels(shown.size() < MOST_FINDING_SERIES), all.getOrDefault(series, 0L), Long::sum);
        }
        GaugeSnapshot.Builder gauge = GaugeSnapshot.builder()
                .name("roce_findings")
                .help("Findings that stand, by their culprits, or else by the hosts that they are about.");
        shown.forEach((labels, count) -> gauge.dataPoint(GaugeDataPointSnapshot.builder()
                .labels(labels)
                .value(count.doubleValue())
                .build()));
        return gauge.build();
    }
}
