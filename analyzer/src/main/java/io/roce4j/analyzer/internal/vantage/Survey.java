package io.roce4j.analyzer.internal.vantage;

import java.io.IOException;
import org.agrona.collections.Long2LongCounterMap;
import org.agrona.collections.Long2ObjectHashMap;

/** A sample of the packets at the start of a capture, chosen alike in every capture. */
final class Survey {
    private static final int MOST_SAMPLED = 4096;

    /** The first sighting of a fingerprint. Nothing tells which of several another capture has. */
    record Sample(Survey survey, long time, long hosts, boolean forward, boolean unique) {}

    final Long2ObjectHashMap<Sample> samples = new Long2ObjectHashMap<>();
    final int index;
    long first = Long.MAX_VALUE;
    long last = Long.MIN_VALUE;
    boolean ended;

    private final Tap tap;
    private final Long2LongCounterMap samplesByHosts = new Long2LongCounterMap(0);

    /** A packet is sampled if its fingerprint starts with this many zeros. */
    private int rarity;

    Survey(int index, Tap tap) {
        this.index = index;
        this.tap = tap;
    }

    void readOn(long frames) {
        try {
            for (long left = frames; left > 0 && !ended; left--) {
                ended = !tap.next();
                if (!ended && tap.hasBth) {
                    note();
                }
            }
        } catch (IOException e) {
            ended = true; // What was read counts. Reading it in earnest will say what is wrong.
        }
        samplesByHosts.clear();
        samples.values().forEach(sample -> samplesByHosts.incrementAndGet(sample.hosts));
    }

    /** How many of its samples for a pair of hosts another survey would have taken too. */
    long comparableWith(Survey other, long hosts) {
        return samplesByHosts.get(hosts) >> Math.max(0, other.rarity - rarity);
    }

    private void note() {
        first = Math.min(first, tap.time);
        last = Math.max(last, tap.time);
        if (Long.numberOfLeadingZeros(tap.fingerprint) >= rarity) {
            Sample earlier = samples.get(tap.fingerprint);
            long time = earlier == null ? tap.time : earlier.time;
            samples.put(
                    tap.fingerprint,
                    new Sample(this, time, tap.direction + tap.back, tap.direction < tap.back, earlier == null));
        }
        if (samples.size() > MOST_SAMPLED) {
            rarity++;
            samples.keySet().removeIf(key -> Long.numberOfLeadingZeros(key) < rarity);
        }
    }
}
