package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One packet as one of two capture points saw it, and how to find the same packet at the other. */
final class Seen {
    final long identity;
    final long frame;
    final long time;
    final int qp;
    final int psn;
    final int code;
    final boolean sequenceNak;

    @Nullable
    Seen twin;

    Seen(Packet packet) {
        frame = packet.frame;
        time = packet.time;
        qp = packet.destinationQp;
        psn = packet.psn;
        code = packet.code;
        sequenceNak = packet.kind() == Kind.ACKNOWLEDGE && packet.syndrome() == Syndrome.NAK_SEQUENCE;
        identity = Address.mix(
                Address.mix(request(), ((long) packet.length << 32) | (packet.ipId & 0xFFFFFFFFL)), packet.word);
    }

    /** What stays the same when it is sent again. */
    long request() {
        return ((long) code << 48) | ((long) qp << 24) | psn;
    }

    /** Pairs up the two sightings of each packet, and returns the median of "there" minus "here", if any matched. */
    static @Nullable Long match(List<Seen> seenHere, List<Seen> seenThere) {
        Map<Long, List<Seen>> here = group(seenHere);
        Map<Long, List<Seen>> there = group(seenThere);
        List<Long> delays = new ArrayList<>();
        List<Long> guesses = new ArrayList<>();
        here.forEach((identity, ours) -> {
            List<Seen> theirs = there.get(identity);
            if (theirs != null) {
                (ours.size() == theirs.size() ? delays : guesses)
                        .add(theirs.get(theirs.size() - 1).time - ours.get(ours.size() - 1).time);
            }
        });
        List<Long> sorted =
                (delays.isEmpty() ? guesses : delays).stream().sorted().toList();
        if (sorted.isEmpty()) {
            return null;
        }
        long delay = sorted.get(sorted.size() / 2);
        here.forEach((identity, ours) -> {
            List<Seen> theirs = there.getOrDefault(identity, List.of());
            if (ours.size() <= theirs.size()) {
                matchNearest(ours, theirs, delay);
            } else {
                matchNearest(theirs, ours, -delay);
            }
        });
        return delay;
    }

    /** Identical packets, as resends are without IPv4 Identifications, are told apart by their times. */
    private static void matchNearest(List<Seen> fewer, List<Seen> more, long delay) {
        int at = 0;
        for (int i = 0; i < fewer.size(); i++) {
            long expected = fewer.get(i).time + delay;
            while (more.size() - at > fewer.size() - i
                    && Math.abs(more.get(at + 1).time - expected) < Math.abs(more.get(at).time - expected)) {
                at++;
            }
            fewer.get(i).twin = more.get(at);
            more.get(at++).twin = fewer.get(i);
        }
    }

    private static Map<Long, List<Seen>> group(List<Seen> packets) {
        Map<Long, List<Seen>> groups = new HashMap<>();
        packets.forEach(seen -> groups.computeIfAbsent(seen.identity, unused -> new ArrayList<>(1))
                .add(seen));
        return groups;
    }
}
