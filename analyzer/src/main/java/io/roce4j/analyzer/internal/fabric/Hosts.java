package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.rules.ClosedConnection;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.spent.Use;
import io.roce4j.analyzer.internal.timing.Durations;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Sums the connections by host, and by pair of hosts, as they end. */
public final class Hosts {
    private static final int MOST_HOSTS = 65_536;
    private static final int MOST_PAIRS = 262_144;
    private static final int MOST_LEGS = 131_072;
    private static final int LISTED_HOSTS = 10_000;
    private static final int LISTED_PAIRS = 20_000;

    private record Pair(Host source, Host destination, Totals totals) {}

    private final Map<Address, Host> hosts = new LinkedHashMap<>();
    private final List<Leg> legs = new ArrayList<>();
    private final Map<List<Object>, Leg> firstInClass = new LinkedHashMap<>();
    private final List<Leg> silent = new ArrayList<>();
    private final Totals all = new Totals();
    private double longestMicros;
    private int pairs;
    private long gaps;
    private int oneWay;
    private int onlyReplies;
    private Predicate<String> listedHosts = address -> true;
    private BiPredicate<String, String> listed = (source, destination) -> true;

    /** Narrows the tables to some pairs and their hosts. The rules still compare all. */
    public void listOnly(Predicate<String> addresses, BiPredicate<String, String> pairs) {
        listedHosts = addresses;
        listed = pairs;
    }

    public void add(ClosedConnection closed) {
        Connection connection = closed.connection();
        if (connection != null) {
            boolean whole = closed.gaps() == 0;
            gaps += closed.gaps();
            if (connection.pairing().equals(Ending.Basis.NONE.id())) {
                oneWay += connection.packets() >= Thresholds.SLOW_OPERATIONS ? 1 : 0;
                onlyReplies += closed.a().split().isEmpty() ? 1 : 0;
            }
            add(new Leg(connection, connection.a(), closed.a(), closed.b(), whole, closed.findings()));
            add(new Leg(connection, connection.b(), closed.b(), closed.a(), whole, closed.findings()));
        }
    }

    private void add(Leg leg) {
        all.add(leg);
        for (Connection.Operations work : leg.side().operations()) {
            Connection.Latency latency = work.latencyMicros();
            longestMicros = latency == null ? longestMicros : Math.max(longestMicros, latency.max());
        }
        if (hosts.size() >= MOST_HOSTS && !(hosts.containsKey(leg.source()) && hosts.containsKey(leg.destination()))) {
            return;
        }
        Host source = of(leg.source());
        Host destination = of(leg.destination());
        source.sent.add(leg);
        source.time = Use.sum(source.time, leg.side().time());
        source.mac = leg.sent().link().routed()
                ? source.mac
                : Math.max(source.mac, leg.sent().link().sourceMac());
        source.lastSent = Math.max(source.lastSent, leg.sent().active().to());
        destination.received.add(leg);
        source.addTimes(leg, destination);
        Totals between = source.sentTo.get(destination);
        if (between == null && leg.sent().packets() > 0 && pairs < MOST_PAIRS) {
            between = new Totals();
            source.sentTo.put(destination, between);
            pairs++;
        }
        if (between != null && legs.size() < MOST_LEGS) {
            between.add(leg);
        } else if (between != null) {
            between.addSparingly(leg);
        }
        if (legs.size() < MOST_LEGS && leg.sent().packets() > 0) {
            legs.add(leg);
            if (leg.silence() != null) {
                silent.add(leg);
            }
            source.outbound.add(leg);
            Connection.TrafficClass travels = leg.side().trafficClass();
            if (leg.sent().bytes() > 0 && travels != null) {
                firstInClass.putIfAbsent(
                        List.of(leg.source(), travels.dscp(), travels.ecnCapable(), leg.priority()), leg);
            }
            destination.inbound.add(leg);
            destination
                    .inboundFrom
                    .computeIfAbsent(leg.source(), unused -> new ArrayList<>(1))
                    .add(leg);
        }
    }

    Host of(Address address) {
        return hosts.computeIfAbsent(address, Host::new);
    }

    /** The legs from one host to another. */
    List<Leg> between(Address source, Address destination) {
        Host host = hosts.get(destination);
        return host == null ? List.of() : host.inboundFrom.getOrDefault(source, List.of());
    }

    boolean has(Address address) {
        return hosts.containsKey(address);
    }

    Collection<Host> list() {
        return hosts.values();
    }

    /** Those with packets, up to a limit. */
    List<Leg> legs() {
        return legs;
    }

    /** Of those with data, each host's first in each traffic class. */
    Collection<Leg> firstInClass() {
        return firstInClass.values();
    }

    /** Of any operation. */
    double longestMicros() {
        return longestMicros;
    }

    /** Whether every busy connection shows both its directions. */
    boolean seesBothWays() {
        return oneWay == 0;
    }

    /** How many connections show replies, and none of their requests. */
    int onlyReplies() {
        return onlyReplies;
    }

    /** Those of {@link #legs} whose requests got no reply, or still wait for one. */
    List<Leg> silent() {
        return silent;
    }

    /** Whether the capture lacks directions, or drops frames here and there. */
    boolean missesAny() {
        return oneWay > 0 || gaps >= Thresholds.LOSSY_RETRIES;
    }

    boolean missesMuch() {
        return 12 * gaps > all.packets;
    }

    Totals all() {
        return all;
    }

    /** Pairs of hosts, whichever way, that have a direction which passes a test. */
    int countPairs(Predicate<Totals> test) {
        int count = 0;
        for (Host host : list()) {
            for (Map.Entry<Host, Totals> route : host.sentTo.entrySet()) {
                Totals back = route.getKey().sentTo.get(host);
                boolean countedBack = back != null && test.test(back) && back.firstFrame < route.getValue().firstFrame;
                count += test.test(route.getValue()) && !countedBack ? 1 : 0;
            }
        }
        return count;
    }

    /** The host behind a MAC address, unless several share it. */
    Map<Long, Optional<Host>> byMac() {
        Map<Long, Optional<Host>> owners = new HashMap<>();
        for (Host host : list()) {
            owners.put(host.mac, host.mac < 0 || owners.containsKey(host.mac) ? Optional.empty() : Optional.of(host));
        }
        return owners;
    }

    List<Fabric.Host> describe(Collection<Pauser> pausers) {
        Map<Long, Optional<Host>> owners = byMac();
        Map<Host, Long> pauses = new HashMap<>();
        for (Pauser pauser : pausers) {
            owners.getOrDefault(pauser.mac(), Optional.empty())
                    .ifPresent(host -> pauses.merge(host, pauser.frames(), Long::sum));
        }
        Map<Host, Long> unanswered = new HashMap<>();
        silent.stream()
                .filter(leg -> leg.has(Rule.UNANSWERED))
                .forEach(leg -> unanswered.merge(of(leg.destination()), 1L, Long::sum));
        List<Host> worstFirst = new ArrayList<>(list());
        worstFirst.removeIf(host -> !listedHosts.test(host.address.toString()));
        worstFirst.sort((one, other) -> {
            int order = Integer.compare(other.named.size(), one.named.size());
            // Its peers resend, but that is for want of its replies.
            order = order != 0
                    ? order
                    : Long.compare(unanswered.getOrDefault(other, 0L), unanswered.getOrDefault(one, 0L));
            order = order != 0
                    ? order
                    : Double.compare(other.sent.share(other.sent.lost), one.sent.share(one.sent.lost));
            order = order != 0 ? order : Long.compare(pauses.getOrDefault(other, 0L), pauses.getOrDefault(one, 0L));
            order = order != 0 ? order : Long.compare(other.received.marks, one.received.marks);
            return order != 0 ? order : Long.compare(other.sent.bytes, one.sent.bytes);
        });
        List<Fabric.Host> described = new ArrayList<>();
        for (Host host : worstFirst.subList(0, Math.min(LISTED_HOSTS, worstFirst.size()))) {
            Durations replies = host.replyDelays;
            described.add(new Fabric.Host(
                    host.address.toString(),
                    host.address.vni(),
                    host.sent.legs,
                    host.sent.bytes,
                    host.received.bytes,
                    host.sent.packets,
                    host.sent.lost,
                    host.received.marks,
                    host.sent.cnps,
                    pauses.getOrDefault(host, 0L),
                    host.received.latencyMicros(),
                    unanswered.getOrDefault(host, 0L),
                    List.copyOf(host.named),
                    host.time,
                    host.sendingBitsPerSecond(),
                    Host.micros(replies, 0.5),
                    Host.micros(replies, 0.99),
                    host.turnaroundMicros()));
        }
        return List.copyOf(described);
    }

    List<Fabric.HostPair> describePairs() {
        List<Pair> worstFirst = new ArrayList<>();
        Map<Host, String> names = new HashMap<>();
        for (Host host : list()) {
            names.put(host, host.address.toString());
            host.sentTo.forEach((other, totals) -> worstFirst.add(new Pair(host, other, totals)));
        }
        worstFirst.removeIf(pair ->
                !listed.test(names.getOrDefault(pair.source(), ""), names.getOrDefault(pair.destination(), "")));
        worstFirst.sort((one, other) -> one.totals().lost != other.totals().lost
                ? Long.compare(other.totals().lost, one.totals().lost)
                : Long.compare(other.totals().bytes, one.totals().bytes));
        List<Fabric.HostPair> described = new ArrayList<>();
        for (Pair pair : worstFirst.subList(0, Math.min(LISTED_PAIRS, worstFirst.size()))) {
            Totals totals = pair.totals();
            described.add(new Fabric.HostPair(
                    names.getOrDefault(pair.source(), ""),
                    names.getOrDefault(pair.destination(), ""),
                    pair.source().address.vni(),
                    totals.legs,
                    totals.packets,
                    totals.bytes,
                    totals.lost,
                    totals.marks,
                    totals.cnps,
                    totals.latencyMicros()));
        }
        return List.copyOf(described);
    }
}
