package io.roce4j.analyzer.internal.vantage;

import static io.roce4j.analyzer.internal.decode.Address.mix;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.codec.Psn;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the copies of each packet among those of the other points, within a window of the latest packets. */
final class Copies {
    private static final int WINDOW = 1 << 18;
    private static final int BUCKET_BITS = 20;
    private static final int MOST_STEPS = 64;

    private final List<Point> points;
    private final Losses losses;
    private final @Nullable Sighting[] window = new Sighting[WINDOW];

    /** The lower half of the latest serial number for each bucket of fingerprints. */
    private final int[] buckets = new int[1 << BUCKET_BITS];

    private final Long2ObjectHashMap<FlowPath> paths = new Long2ObjectHashMap<>();
    private final Long2ObjectHashMap<Drift> drifts = new Long2ObjectHashMap<>();

    /** An empty bucket then refers to a packet outside the window. */
    private long nextSerial = WINDOW + 1;

    private long previous;

    /** The first packet whose copy came when it had nearly left the window, or 0. */
    private long crowdedFrame;

    /** Each packet goes to {@code losses} when it leaves the window. */
    Copies(List<Point> points, Losses losses) {
        this.points = points;
        this.losses = losses;
    }

    /** Takes the current packet of a point. */
    Sighting see(Point point) {
        Tap tap = point.tap;
        FlowPath path = pathOf(tap);
        int stops = path.stops.size();
        FlowPath.Stop stop = path.stopAt(point);
        if (path.stops.size() > stops) {
            losses.noteStop(path);
        }
        boolean goesBack = stop.goesBack(tap);
        Sighting packet = twinOf(point, stop);
        if (packet == null) {
            packet = add(point, path, goesBack);
            packet.firstBit = stop.bit;
            packet.firstPoint = point.index;
            packet.firstTime = point.surveyedTime();
        } else {
            compare(packet, point, stop);
            crowdedFrame =
                    crowdedFrame == 0 && nextSerial - packet.serial > WINDOW - WINDOW / 8 ? packet.frame : crowdedFrame;
        }
        packet.seenAt |= stop.bit;
        packet.lastPoint = point.index;
        packet.lastTime = point.surveyedTime();
        point.packets++;
        stop.packets++;
        previous = stop.latest;
        stop.latest = packet.serial;
        stop.newest = Math.max(stop.newest, packet.serial);
        return packet;
    }

    /** The packet of the same flow that the same point saw before the one just taken, if it is still known. */
    @Nullable
    Sighting previous() {
        return at(previous);
    }

    /** Says so if copies may have come too late to be found. */
    void tellLimit(Findings findings) {
        if (crowdedFrame != 0) {
            findings.raise(
                    Rule.CAPTURE_LIMIT,
                    crowdedFrame,
                    "Some packets reach the next capture point nearly %d packets later. One that takes longer is not known again, and counts twice.",
                    WINDOW);
        }
    }

    void close() {
        for (long serial = nextSerial - WINDOW; serial < nextSerial; serial++) {
            Sighting packet = at(serial);
            if (packet != null) {
                losses.judge(packet);
            }
        }
    }

    private @Nullable Sighting at(long serial) {
        return nextSerial - serial > WINDOW ? null : window[(int) serial & (WINDOW - 1)];
    }

    private FlowPath pathOf(Tap tap) {
        FlowPath path = paths.get(tap.flow);
        if (path == null) {
            if (paths.size() > 2 * WINDOW) {
                paths.values().removeIf(idle -> at(idle.latest) == null);
                drifts.clear();
            }
            path = new FlowPath(tap);
            paths.put(tap.flow, path);
        }
        return path;
    }

    /** Identical packets, as resends are without IPv4 Identifications, are told apart by their times. */
    private @Nullable Sighting twinOf(Point point, FlowPath.Stop stop) {
        long fingerprint = point.tap.fingerprint;
        long expected = point.time - stop.lag;
        Sighting twin = null;
        long later = nextSerial;
        int link = buckets[bucketOf(fingerprint)];
        for (int steps = 0; steps < MOST_STEPS; steps++) {
            later -= Integer.toUnsignedLong((int) later - link - 1) + 1;
            Sighting packet = at(later);
            if (packet == null) {
                break;
            }
            if (packet.fingerprint == fingerprint
                    && (packet.seenAt & stop.bit) == 0
                    && (twin == null || Math.abs(packet.time - expected) <= Math.abs(twin.time - expected))) {
                twin = packet;
            }
            link = packet.earlier;
        }
        return twin;
    }

    private Sighting add(Point point, FlowPath path, boolean goesBack) {
        Tap tap = point.tap;
        int slot = (int) nextSerial & (WINDOW - 1);
        Sighting packet = window[slot];
        if (packet == null) {
            packet = new Sighting(path);
            window[slot] = packet;
        } else {
            losses.judge(packet);
        }
        packet.path = path;
        packet.serial = nextSerial++;
        packet.fingerprint = tap.fingerprint;
        packet.earlier = buckets[bucketOf(tap.fingerprint)];
        buckets[bucketOf(tap.fingerprint)] = (int) packet.serial;
        packet.time = point.time;
        packet.frame = tap.frame;
        packet.opcode = tap.opcode;
        packet.psn = tap.psn;
        packet.syndrome = tap.syndrome;
        packet.goesBack = goesBack;
        packet.isResent = tap.opcode.kind().isRequest() && !path.noteRequest(tap.psn, goesBack);
        packet.overtaken = false;
        packet.seenAt = 0;
        packet.rank = 0;
        path.latest = packet.serial;
        return packet;
    }

    private void compare(Sighting packet, Point point, FlowPath.Stop stop) {
        Point before = points.get(packet.lastPoint);
        long delay = point.surveyedTime() - packet.lastTime;
        packet.rank += delay + point.shift > before.shift ? 1 : 0;
        stop.rankSum += packet.rank;
        stop.lag = point.time - packet.time;
        Sighting later = stop.newest > packet.serial ? at(stop.newest) : null;
        if (later != null) {
            packet.overtaken |= later.firstBit == packet.firstBit && Psn.distance(packet.psn, later.psn) > 0;
        }
        followDrift(stop, 0, before, delay);
        if (packet.firstPoint != packet.lastPoint) {
            followDrift(stop, 1, points.get(packet.firstPoint), point.surveyedTime() - packet.firstTime);
        }
    }

    private void followDrift(FlowPath.Stop stop, int slot, Point before, long delay) {
        Point point = stop.point;
        Tap tap = point.tap;
        Drift drift = stop.drifts[slot];
        if (drift == null || !drift.joins(before)) {
            long key = mix(
                    mix(tap.direction + tap.back, Math.min(point.index, before.index)),
                    Math.max(point.index, before.index));
            drift = drifts.computeIfAbsent(key, (long unused) -> new Drift(before, point));
            stop.drifts[slot] = drift;
        }
        drift.note(point, tap.direction < tap.back, delay);
    }

    private static int bucketOf(long fingerprint) {
        return (int) (fingerprint >>> (Long.SIZE - BUCKET_BITS));
    }
}
