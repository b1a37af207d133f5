package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.timing.Durations;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import io.roce4j.analyzer.internal.timing.Transfers;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All that one host sent and was sent. */
final class Host {
    private static final int FEWEST_TIMES = 8;

    /** With more, what it sends seldom follows from what it last got. */
    private static final int MOST_LEGS_IN_TURN = 32;

    /** The quartiles of regular times are within this factor. */
    private static final int REGULAR = 4;

    final Address address;
    final Totals sent = new Totals();
    final Totals received = new Totals();

    /** What it sent to each other host. */
    final Map<Host, Totals> sentTo = new LinkedHashMap<>();

    /** Those that are kept of the legs that lead to it. */
    final List<Leg> inbound = new ArrayList<>();

    final Map<Address, List<Leg>> inboundFrom = new LinkedHashMap<>();
    final List<Leg> outbound = new ArrayList<>();

    final Durations replyDelays = new Durations();
    private final Durations pace = new Durations();

    /** The findings about the fabric that point at it. */
    final Set<Rule> named = EnumSet.noneOf(Rule.class);

    /** The source of its frames; -1 if it is unknown, or a router's. */
    long mac = -1;

    long lastSent;

    @Nullable
    TimeSplit time;

    /** It was found slow to answer, which holds up whoever sends to it. */
    boolean answersLate;

    Host(Address address) {
        this.address = address;
    }

    /** Takes the times of a leg that leads from it to another host. */
    void addTimes(Leg leg, Host destination) {
        LatencySplit split = leg.sent().split();
        pace.addAll(split.written().pace());
        destination.replyDelays.addAll(split.ackDelays());
        LatencySplit.Reads reads = split.reads();
        if (reads != null) {
            destination.pace.addAll(reads.data().pace());
            destination.replyDelays.addAll(reads.delays());
        }
    }

    /** Null without enough messages of several packets. */
    @Nullable
    Long sendingBitsPerSecond() {
        return pace.count() < FEWEST_TIMES ? null : Math.round(8e9 * Transfers.PACE_BYTES / pace.midmean());
    }

    static @Nullable Double micros(Durations delays, double quantile) {
        return delays.count() < FEWEST_TIMES ? null : Math.rint(delays.quantile(quantile)) / 1000;
    }

    /** Null unless it regularly starts to send some time after data has arrived. */
    @Nullable
    Double turnaroundMicros() {
        if (inbound.size() + outbound.size() > MOST_LEGS_IN_TURN) {
            return null;
        }
        List<Double> gaps = Bursts.gaps(dataOf(inbound), dataOf(outbound));
        if (gaps.size() < FEWEST_TIMES) {
            return null;
        }
        gaps.sort(null);
        boolean regular = gaps.get(gaps.size() * 3 / 4) <= REGULAR * (gaps.get(gaps.size() / 4) + 1000);
        return regular ? Totals.median(gaps) / 1000 : null;
    }

    private static List<Transfers> dataOf(List<Leg> legs) {
        List<Transfers> data = new ArrayList<>();
        legs.forEach(leg -> data.add(leg.sent().split().written()));
        return data;
    }

    @Override
    public String toString() {
        return address.label();
    }
}
