package io.roce4j.analyzer.internal.extract;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.extract.Topic.Kind;
import io.roce4j.analyzer.internal.scope.Scope;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.IntHashSet;

/** Chooses frames by their numbers, from the index and the finished report. */
public final class FrameChoice {
    /** How many packets of a connection go before a finding's first frame and after its last. */
    public static final int CONTEXT = 1000;

    private static final Set<String> IN_DOUBT = Set.of("ambiguous", "none");

    private final FrameIndex index;
    private final Report report;
    private final Int2ObjectHashMap<Connection> byId = new Int2ObjectHashMap<>();
    private final BitSet chosen = new BitSet();
    private boolean marksEnd;

    public FrameChoice(FrameIndex index, Report report) {
        this.index = index;
        this.report = report;
        for (Connection connection : report.connections()) {
            byId.put(connection.id(), connection);
            connection.aliases().forEach(alias -> byId.put(alias.intValue(), connection));
        }
    }

    public BitSet chosen() {
        return chosen;
    }

    /** The frame that is not chosen, and whose time must show how long a silence lasted; or 0. */
    public int endMark() {
        int last = index.frames();
        return marksEnd && !chosen.isEmpty() && !chosen.get(last) && index.window.has(last) ? last : 0;
    }

    /** What a report with this scope covers. */
    public void selection(Scope scope) throws IOException {
        if (!scope.choosesConnections()) {
            everything();
        } else if (report.omitted().connections() > 0) {
            throw new IllegalArgumentException(
                    "more connections match than a report lists; name fewer hosts or a time");
        } else {
            Set<String> hosts = endsOf(report.connections());
            hosts.addAll(scope.hosts);
            chosen.or(framesOf(report.connections(), topic -> false));
            addAround(
                    report.connections(),
                    hosts,
                    topic -> topic.hosts.size() == 2
                            && (topic.qps.isEmpty() ? Stream.of(-1) : topic.qps.stream())
                                    .anyMatch(qp -> scope.has(topic.hosts.get(0), topic.hosts.get(1), qp, null)));
        }
        keepToWindow();
        marksEnd = report.findings().stream().anyMatch(finding -> Reach.needsTheEnd(finding.rule()));
    }

    public void connection(int id) throws IOException {
        Connection connection = byId.get(id);
        if (connection == null || connection.id() != id) {
            throw new IllegalArgumentException(
                    "the report has no connection #" + id + "; roce analyze --all lists them");
        }
        List<Connection> only = withKin(List.of(connection), false);
        chosen.or(framesOf(only, topic -> false));
        addAround(only, endsOf(only), topic -> false);
        marksEnd = report.findings().stream()
                .filter(finding -> connectionsOf(finding).anyMatch(each -> each == id))
                .anyMatch(finding -> Reach.needsTheEnd(finding.rule()));
    }

    public void finding(Finding finding, int context) throws IOException {
        Reach reach = Reach.of(finding.rule());
        marksEnd = Reach.needsTheEnd(finding.rule());
        if (reach == Reach.FABRIC) {
            everything();
            keepToWindow();
            return;
        }
        BitSet anchors = new BitSet();
        Stream.concat(Stream.of(finding.frame()), finding.evidence().stream())
                .filter(frame -> frame <= index.frames())
                .forEach(frame -> anchors.set(frame.intValue()));
        Set<Integer> ids = new LinkedHashSet<>(connectionsOf(finding).toList());
        Set<Topic> topics = new HashSet<>();
        index.forEach((frame, subject) -> {
            if (anchors.get(frame) && subject > 0) {
                ids.add(subject);
            } else if (anchors.get(frame)) {
                topics.add(index.topics.get(~subject));
            }
        });
        report.connections().stream()
                .filter(each -> topics.stream()
                        .anyMatch(topic ->
                                sets(topic, each) && endsOf(List.of(each)).containsAll(topic.hosts)))
                .forEach(each -> ids.add(each.id()));
        List<Connection> own = withKin(
                ids.stream().map(byId::get).filter(Objects::nonNull).distinct().toList(), true);
        Set<String> hosts = endsOf(own);
        hosts.addAll(finding.culprits());
        topics.forEach(topic -> hosts.addAll(topic.hosts));

        BitSet frames = framesOf(own, topics::contains);
        int each = context * Math.max(1, own.size());
        boolean whole = reach == Reach.CONNECTION || Reach.mayNeedPayload(report, finding.rule());
        int first = whole ? 1 : before(frames, anchors.nextSetBit(0), each);
        int last = reach == Reach.NEARBY ? after(frames, anchors.length() - 1, each) : index.frames();
        List<Connection> connections = reach != Reach.HOSTS
                ? own
                : report.connections().stream()
                        .filter(other -> other.lastFrame() >= first || ids.contains(other.id()))
                        .filter(other -> hosts.contains(other.a().address())
                                || hosts.contains(other.b().address()))
                        .toList();
        if (reach == Reach.HOSTS) {
            frames.or(framesOf(connections, topic -> topic.kind != Kind.UNKNOWN && touches(topic, hosts)));
        }
        frames.clear(0, first);
        frames.clear(last + 1, Integer.MAX_VALUE);
        chosen.or(frames);
        chosen.or(anchors);
        addAround(connections, hosts, topic -> topic.kind == Kind.CM && topics.contains(topic));
        chosen.clear(last + 1, Integer.MAX_VALUE);
    }

    /**
     * Adds the other connections between the same hosts where one is not read right alone. Only both directions show
     * that a mirror spoiled the ICRCs, and a pairing that is in doubt depends on its rivals.
     */
    private List<Connection> withKin(List<Connection> connections, boolean ifInDoubt) {
        Set<Integer> rewritten = report.findings().stream()
                .filter(finding -> finding.rule() == Rule.CAPTURE_REWRITTEN)
                .flatMap(FrameChoice::connectionsOf)
                .collect(Collectors.toSet());
        Set<Set<String>> pairs = pairsOf(report.connections().stream()
                .filter(each -> rewritten.contains(each.id()) || (ifInDoubt && IN_DOUBT.contains(each.pairing()))));
        pairs.retainAll(pairsOf(connections.stream()));
        return Stream.concat(
                        connections.stream(),
                        report.connections().stream().filter(each -> pairs.contains(endsOf(List.of(each)))))
                .distinct()
                .toList();
    }

    private static Set<Set<String>> pairsOf(Stream<Connection> connections) {
        return connections.map(each -> endsOf(List.of(each))).collect(Collectors.toCollection(HashSet::new));
    }

    private static Stream<Integer> connectionsOf(Finding finding) {
        return finding.details().get("connectionIds") instanceof Collection<?> ids
                ? ids.stream().map(Integer.class::cast)
                : Stream.ofNullable(finding.connection());
    }

    private int before(BitSet frames, int frame, int count) {
        int first = frame;
        for (int i = 0; i < count && first > 0; i++) {
            first = frames.previousSetBit(first - 1);
        }
        return Math.max(1, first);
    }

    private int after(BitSet frames, int frame, int count) {
        int last = frame;
        for (int i = 0; i < count && last > 0; i++) {
            last = frames.nextSetBit(last + 1);
        }
        return last > 0 ? last : index.frames();
    }

    private void keepToWindow() {
        for (int frame = 1; index.window.isSet() && frame <= index.frames(); frame++) {
            if (!index.window.has(frame)) {
                chosen.clear(frame);
            }
        }
    }

    private void everything() {
        chosen.set(1, index.frames() + 1);
    }

    /** Adds the connections' CM messages, their hosts' ARP and ICMP, and the pauses amid what is chosen. */
    private void addAround(List<Connection> connections, Set<String> hosts, Predicate<Topic> more) throws IOException {
        Map<Set<String>, List<Connection>> byEnds = new HashMap<>();
        connections.forEach(
                connection -> byEnds.computeIfAbsent(endsOf(List.of(connection)), unused -> new ArrayList<>())
                        .add(connection));
        chosen.or(framesOf(List.of(), topic -> {
            List<Connection> between = byEnds.getOrDefault(new HashSet<>(topic.hosts), List.of());
            return switch (topic.kind) {
                case CM -> more.test(topic) || between.stream().anyMatch(each -> sets(topic, each));
                case LOOSE -> more.test(topic) || !between.isEmpty();
                case NEIGHBOURS -> touches(topic, hosts);
                default -> false;
            };
        }));
        BitSet pauses = framesOf(List.of(), topic -> topic.kind == Kind.PAUSE);
        pauses.clear(0, Math.max(0, chosen.nextSetBit(0)));
        pauses.clear(chosen.length(), Integer.MAX_VALUE);
        chosen.or(pauses);
    }

    /** Whether an exchange sets up or ends a connection, and not another life of its QPs. */
    private static boolean sets(Topic exchange, Connection connection) {
        return (exchange.qps.contains(connection.a().qp())
                        || exchange.qps.contains(connection.b().qp()))
                && (exchange.opened == 0
                        || (exchange.opened <= connection.lastFrame()
                                && exchange.lastFrame >= connection.firstFrame()));
    }

    private static boolean touches(Topic topic, Set<String> hosts) {
        return topic.hosts.isEmpty() || topic.hosts.stream().anyMatch(hosts::contains);
    }

    private static Set<String> endsOf(List<Connection> connections) {
        Set<String> ends = new HashSet<>();
        connections.forEach(
                each -> ends.addAll(List.of(each.a().address(), each.b().address())));
        return ends;
    }

    private BitSet framesOf(List<Connection> connections, Predicate<Topic> wanted) throws IOException {
        IntHashSet subjects = new IntHashSet();
        for (Connection connection : connections) {
            subjects.add(connection.id());
            subjects.addAll(connection.aliases());
        }
        for (int i = 0; i < index.topics.size(); i++) {
            if (wanted.test(index.topics.get(i))) {
                subjects.add(~i);
            }
        }
        BitSet frames = new BitSet();
        if (!subjects.isEmpty()) {
            index.forEach((frame, subject) -> {
                if (subjects.contains(subject)) {
                    frames.set(frame);
                }
            });
        }
        return frames;
    }

    /** Takes back the frames that have no anonymous copy, and returns how many. */
    public int dropUnknown() throws IOException {
        int before = chosen.cardinality();
        chosen.andNot(framesOf(List.of(), topic -> topic.kind == Kind.UNKNOWN));
        return before - chosen.cardinality();
    }
}
