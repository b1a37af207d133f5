package io.roce4j.analyzer.internal.watch;

import io.roce4j.analyzer.Counts;
import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Running counts for a bounded number of hosts. */
public final class HostCounters {
    private static final int MOST_HOSTS = 1000;
    private static final long LONGEST_SILENCE = TimeUnit.HOURS.toNanos(1);
    private static final String OTHER = "other";

    /** What one flow has sent. */
    public record Sent(long packets, long bytes, long resent, long marks, long cnps) {
        public static final Sent NOTHING = new Sent(0, 0, 0, 0, 0);
    }

    /** Latencies, by the bounds of {@link Counts#LATENCY_NANOS}. */
    public static final class Histogram {
        private static final long[] BOUNDS =
                Counts.LATENCY_NANOS.stream().mapToLong(nanos -> nanos).toArray();

        private final long[] counts = new long[BOUNDS.length + 1];
        private double sum;

        public void add(long nanos) {
            int bucket = 0;
            while (bucket < BOUNDS.length && nanos > BOUNDS[bucket]) {
                bucket++;
            }
            counts[bucket]++;
            sum += (double) nanos;
        }
    }

    private static final class Counter {
        final String name;
        final Histogram latencies = new Histogram();
        long packets;
        long bytesSent;
        long bytesReceived;
        long resent;
        long marks;
        long cnps;
        long pauseFrames;
        long pausedNanos;
        long mac = -1;
        long touchedAtAge;

        Counter(String name) {
            this.name = name;
        }
    }

    private final Map<String, Counter> counters = new LinkedHashMap<>();

    /** How many frames and nanoseconds of each port and priority are counted, in this period. */
    private final Map<String, long[]> pausesCounted = new HashMap<>();

    private long age;

    /** Takes what a flow has sent since it was last counted. */
    public void add(Address source, Address destination, LinkData link, Sent before, Sent now) {
        Counter sender = of(source.toString());
        sender.packets += now.packets - before.packets;
        sender.bytesSent += now.bytes - before.bytes;
        sender.resent += now.resent - before.resent;
        sender.cnps += now.cnps - before.cnps;
        sender.mac = link.routed() || link.sourceMac() < 0 ? sender.mac : link.sourceMac();
        Counter receiver = of(destination.toString());
        receiver.bytesReceived += now.bytes - before.bytes;
        receiver.marks += now.marks - before.marks;
    }

    public void add(Address responder, Histogram latencies) {
        Histogram all = of(responder.toString()).latencies;
        Arrays.setAll(all.counts, bucket -> all.counts[bucket] + latencies.counts[bucket]);
        all.sum += latencies.sum;
    }

    /** Takes the pauses of a period so far. A port is a host's if no other host sends from it. */
    public void addPauses(List<Fabric.PauseSender> senders, boolean endsPeriod) {
        Map<String, String> owners = new HashMap<>();
        for (Counter host : senders.isEmpty() ? List.<Counter>of() : counters.values()) {
            if (host.mac >= 0 && !host.name.equals(OTHER)) {
                owners.merge(Words.mac(host.mac), host.name, (one, other) -> Words.mac(host.mac));
            }
        }
        for (Fabric.PauseSender sender : senders) {
            long[] counted = pausesCounted.computeIfAbsent(sender.mac() + "/" + sender.priority(), port -> new long[2]);
            Counter owner = of(Objects.requireNonNullElse(owners.get(sender.mac()), sender.mac()));
            owner.pauseFrames += sender.frames() - counted[0];
            counted[0] = sender.frames();
            // The estimate falls once the traffic shows the link to be faster.
            owner.pausedNanos += Math.max(0, sender.pausedNanos() - counted[1]);
            counted[1] = Math.max(counted[1], sender.pausedNanos());
        }
        if (endsPeriod) {
            pausesCounted.clear();
        }
    }

    /** Forgets the hosts that have long been silent. */
    public void advanceTo(long ageNanos) {
        counters.values().removeIf(host -> age - host.touchedAtAge > LONGEST_SILENCE);
        age = ageNanos;
    }

    public List<Counts.Host> describe() {
        return counters.values().stream()
                .map(host -> new Counts.Host(
                        host.name,
                        host.packets,
                        host.bytesSent,
                        host.bytesReceived,
                        host.resent,
                        host.marks,
                        host.cnps,
                        host.pauseFrames,
                        host.pausedNanos,
                        Arrays.stream(host.latencies.counts).boxed().toList(),
                        host.latencies.sum))
                .toList();
    }

    private Counter of(String host) {
        boolean fits = counters.size() < MOST_HOSTS || counters.containsKey(host);
        Counter counter = counters.computeIfAbsent(fits ? host : OTHER, Counter::new);
        counter.touchedAtAge = age;
        return counter;
    }
}
