package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.fabric.Ranking;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.ClosedConnection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
import org.agrona.collections.IntHashSet;
import org.jspecify.annotations.Nullable;

/** Collects the connections as they end. Counts and severities stay exact at any size; only the lists are cut. */
final class Results {
    private static final int MOST_FINDINGS = 20_000;
    private static final int MOST_CONNECTIONS = 40_000;

    /** For more findings than these, it pays to start threads. */
    private static final int WORDED_ALONE = 2000;

    private record Found(Draft draft, long frame, Rule rule, Severity severity, int connection) {}

    private static final Comparator<Connection> WORST_FIRST = (one, other) -> {
        int order = Integer.compare(rank(other.worst()), rank(one.worst()));
        order = order != 0 ? order : Long.compare(resent(other), resent(one));
        order = order != 0 ? order : Long.compare(other.packets(), one.packets());
        return order != 0 ? order : Integer.compare(one.id(), other.id());
    };

    private final Settings settings;
    private final Subjects subjects;
    private List<Connection> connections = new ArrayList<>();
    private List<Found> findings = new ArrayList<>();

    /** Those past the limit, merged by rule. */
    private final Map<Rule, Draft> merged = new EnumMap<>(Rule.class);

    private final long[] connectionsByWorst = new long[Severity.values().length];
    private long connectionCount;
    private long unheard;
    private long completed;
    private long unfinished;
    private long packets;
    private long gaps;
    private long missingPackets;

    Results(Settings settings, Subjects subjects) {
        this.settings = settings;
        this.subjects = subjects;
    }

    void add(ClosedConnection closed) {
        Connection connection = closed.connection();
        if (connection == null) {
            subjects.capture().absorb(closed.findings());
            return;
        }
        connections.add(connection);
        connectionCount++;
        connectionsByWorst[rank(connection.worst())]++;
        unheard += closed.unheard() ? 1 : 0;
        gaps += closed.gaps();
        missingPackets += closed.missingPackets();
        packets += connection.packets();
        for (Connection.Side side : List.of(connection.a(), connection.b())) {
            for (Connection.Operations operations : side.operations()) {
                completed += operations.completed();
                unfinished += operations.unfinished();
            }
        }
        for (Draft draft : closed.findings()) {
            findings.add(found(draft, connection.id()));
        }
        if (findings.size() > 8 * MOST_FINDINGS || connections.size() > 2 * MOST_CONNECTIONS) {
            cut();
        }
    }

    /** Raises {@code capture-sparse} where a switch sampled, or most packets are missing. */
    void noteIfSparse(int samplingRate) {
        // A single long gap is a pause in the capture.
        if (samplingRate > 1 || (missingPackets > packets && gaps >= 8)) {
            subjects.capture()
                    .raise(
                            Rule.CAPTURE_SPARSE,
                            1,
                            samplingRate > 1
                                    ? "The switch samples one packet in %d, so counts and rates are partial."
                                    : "The capture holds about one packet in %d, so counts and rates are partial.",
                            samplingRate > 1
                                    ? samplingRate
                                    : Math.round((double) (packets + missingPackets) / packets));
        }
    }

    void noteIfDropped(long dropped, long lastFrame) {
        if (dropped > 0) {
            subjects.capture()
                    .raise(
                            Rule.CAPTURE_DROPPED,
                            lastFrame,
                            "The capturing system dropped %s.",
                            Words.count(dropped, "frame"));
        }
    }

    void drop(Set<Draft> replaced) {
        if (!replaced.isEmpty()) {
            findings.removeIf(found -> replaced.contains(found.draft()));
        }
    }

    void amendEach(Consumer<Draft> change) {
        findings.forEach(found -> change.accept(found.draft()));
    }

    /** In the order of {@link Ranking}. */
    List<Finding> findings() {
        cut();
        if (!merged.isEmpty()) {
            subjects.capture()
                    .raise(Rule.CAPTURE_LIMIT, 1, "Past %d findings, the rest are merged by rule.", MOST_FINDINGS);
        }
        List<Found> all = new ArrayList<>(findings);
        merged.values().forEach(draft -> all.add(found(draft, 0)));
        subjects.all().forEach(draft -> all.add(found(draft, 0)));
        all.removeIf(found -> settings.distrusts(found.rule(), found.frame()));
        List<Finding> ranked = StreamSupport.stream(all.spliterator(), all.size() > WORDED_ALONE)
                .map(found -> new Ranking.Place(found.draft().toFinding(found.severity(), found.connection())))
                .sorted()
                .map(Ranking.Place::finding)
                .toList();
        passOnSeverities(ranked);
        return ranked;
    }

    private Found found(Draft draft, int connection) {
        return new Found(draft, draft.frame(), draft.rule(), settings.severityOf(draft.rule()), connection);
    }

    /** A connection that a storm holds up, or that a slow host answers, has no finding of its own and is not well. */
    private void passOnSeverities(List<Finding> worstFirst) {
        Map<Integer, Severity> named = new HashMap<>();
        for (Finding finding : worstFirst) {
            if (finding.connection() == null) {
                finding.connectionIds().forEach(id -> named.putIfAbsent(id, finding.severity()));
            }
        }
        connections.replaceAll(was -> rank(named.get(was.id())) <= rank(was.worst())
                ? was
                : new Connection(
                        was.id(),
                        was.aliases(),
                        was.transport(),
                        was.a(),
                        was.b(),
                        was.pairing(),
                        was.mtu(),
                        was.service(),
                        named.get(was.id()),
                        was.firstFrame(),
                        was.lastFrame(),
                        was.durationNanos(),
                        was.packets(),
                        was.goodputBitsPerSecond()));
    }

    /** The worst first, then the busiest. */
    List<Connection> connections() {
        connections.sort(WORST_FIRST);
        return List.copyOf(connections);
    }

    long omittedConnections() {
        return connectionCount - connections.size();
    }

    Verdict.Counts counts(long unheardExchanges) {
        return new Verdict.Counts(
                connectionCount,
                severity -> connectionsByWorst[severity.ordinal()],
                unheard + unheardExchanges,
                completed,
                unfinished);
    }

    /** Keeps the worst findings, with an equal share for each rule of a severity, and the connections that have them. */
    private void cut() {
        if (findings.size() > MOST_FINDINGS) {
            Map<Rule, ArrayDeque<Found>> byRule = new EnumMap<>(Rule.class);
            findings.sort((one, other) -> Long.compare(one.frame(), other.frame()));
            findings.forEach(found -> byRule.computeIfAbsent(found.rule(), rule -> new ArrayDeque<>())
                    .add(found));
            findings = new ArrayList<>();
            for (int severity = Severity.values().length - 1; severity >= 0; severity--) {
                takeInTurn(byRule.values(), Severity.values()[severity]);
            }
            byRule.forEach((rule, rest) ->
                    rest.forEach(found -> merged.merge(rule, found.draft().total("connections", 1), Draft::merge)));
        }
        if (connections.size() > MOST_CONNECTIONS) {
            IntHashSet withFindings = new IntHashSet();
            findings.forEach(found -> withFindings.add(found.connection()));
            List<Connection> all = connections();
            connections = new ArrayList<>(all.subList(0, MOST_CONNECTIONS));
            all.stream()
                    .skip(MOST_CONNECTIONS)
                    .filter(connection -> withFindings.contains(connection.id()))
                    .forEach(connections::add);
        }
    }

    private void takeInTurn(Collection<ArrayDeque<Found>> byRule, Severity severity) {
        for (int before = -1; before < findings.size(); ) {
            before = findings.size();
            for (ArrayDeque<Found> ofRule : byRule) {
                if (findings.size() < MOST_FINDINGS
                        && !ofRule.isEmpty()
                        && ofRule.element().severity() == severity) {
                    findings.add(ofRule.remove());
                }
            }
        }
    }

    /** Notes do not make a connection worse than another. */
    private static int rank(@Nullable Severity severity) {
        return severity == null ? 0 : severity.ordinal();
    }

    private static long resent(Connection connection) {
        return connection.a().resentPackets() + connection.b().resentPackets();
    }
}
