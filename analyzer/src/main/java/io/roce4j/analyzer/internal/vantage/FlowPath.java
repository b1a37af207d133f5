package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The capture points that the packets from one host to one QP pass. */
final class FlowPath {
    static final int NO_PSN = -1;

    private static final Comparator<Stop> DOWNSTREAM = Comparator.<Stop>comparingInt(stop -> -stop.hopLimit)
            .thenComparingLong(stop -> Math.round(2.0 * stop.rankSum / stop.packets))
            .thenComparingLong(stop -> -stop.packets);

    /** The path at one point. */
    static final class Stop {
        final Point point;

        /** Stands for it in {@link Sighting#seenAt}. */
        final long bit;

        final int hopLimit;
        long packets;

        /** Over its packets, how many other points had seen them earlier. */
        long rankSum;

        /** How long after its first sighting the latest packet came here. */
        long lag;

        /** Serial numbers of sightings. */
        long latest = -1;

        long newest = -1;

        /** With the points that saw its latest packet first, and just before it. */
        final @Nullable Drift[] drifts = new Drift[2];

        private int requestPsn = NO_PSN;
        private int responsePsn = NO_PSN;

        Stop(Point point, long bit) {
            this.point = point;
            this.bit = bit;
            hopLimit = point.tap.hopLimit;
        }

        /** Takes the point's current packet, and returns whether it begins a repeat of what was sent before. */
        boolean goesBack(Tap tap) {
            Kind kind = tap.opcode.kind();
            int before = kind.isRequest() ? requestPsn : responsePsn;
            if (kind.isRequest()) {
                requestPsn = tap.psn;
            } else if (kind.isResponse() && (kind != Kind.ACKNOWLEDGE || Syndrome.isAck(tap.syndrome))) {
                responsePsn = tap.psn;
            } else {
                return false;
            }
            return before != NO_PSN && Psn.distance(before, tap.psn) <= 0;
        }
    }

    final Address source;
    final Address destination;
    final int qp;
    final long flow;
    final long direction;
    final long back;
    final List<Stop> stops = new ArrayList<>(2);
    long allStops;
    long latest;

    /** Where the requester goes back to again and again, without getting any further. */
    int stuckAt = NO_PSN;

    /** Of the packets that were judged: how many, and the latest that reached every stop. */
    long judged;

    long lastArrived;

    /** A capture had ended before one of its packets. */
    boolean outlivedAStop;

    private int retriedAt = NO_PSN;
    private int highest = NO_PSN;

    FlowPath(Tap tap) {
        source = tap.source();
        destination = tap.destination();
        qp = tap.qp;
        flow = tap.flow;
        direction = tap.direction;
        back = tap.back;
    }

    /** There is a bit for each of 64 stops. Beyond them, a new one takes the place of the longest silent. */
    Stop stopAt(Point point) {
        for (int i = 0; i < stops.size(); i++) {
            if (stops.get(i).point.equals(point)) {
                return stops.get(i);
            }
        }
        if (stops.size() == Long.SIZE) {
            stops.sort(Comparator.comparingLong(stop -> stop.newest));
            allStops &= ~stops.remove(0).bit;
        }
        Stop stop = new Stop(point, Long.lowestOneBit(~allStops));
        allStops |= stop.bit;
        stops.add(stop);
        return stop;
    }

    /** Takes each request once, and returns whether its PSN is new. */
    boolean noteRequest(int psn, boolean goesBack) {
        boolean isNew = highest == NO_PSN || Psn.distance(highest, psn) > 0;
        if (isNew) {
            highest = psn;
            stuckAt = NO_PSN;
        } else if (goesBack) {
            stuckAt = psn == retriedAt ? psn : NO_PSN;
            retriedAt = psn;
        }
        return isNew;
    }

    /** From the sender to the receiver: by the routers passed, else by time, else by how many packets got there. */
    List<Stop> inOrder() {
        return stops.stream().sorted(DOWNSTREAM).toList();
    }
}
