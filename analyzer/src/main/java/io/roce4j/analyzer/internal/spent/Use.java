package io.roce4j.analyzer.internal.spent;

import io.roce4j.analyzer.TimeSplit;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What a requester's time may go on: the parts of a {@link TimeSplit}. */
public enum Use {
    SENDING("sending"),
    IDLE("idle"),
    WAITING("waiting for the peer"),
    RECOVERING("recovering from loss"),
    NO_RECEIVE("waiting for a receive"),
    PAUSED("paused"),
    UNKNOWN("unknown");

    public static final List<Use> ALL = List.of(values());

    private final String words;

    Use(String words) {
        this.words = words;
    }

    public String words() {
        return words;
    }

    public long of(TimeSplit split) {
        return switch (this) {
            case SENDING -> split.sendingNanos();
            case IDLE -> split.idleNanos();
            case WAITING -> split.waitingForPeerNanos();
            case RECOVERING -> split.recoveringNanos();
            case NO_RECEIVE -> split.waitingForReceiveNanos();
            case PAUSED -> split.pausedNanos();
            case UNKNOWN -> split.unknownNanos();
        };
    }

    public double shareOf(TimeSplit split) {
        return (double) of(split) / (double) Math.max(1, split.totalNanos());
    }

    /** Such as "sending 60%, idle 40%". */
    public static String describe(TimeSplit split) {
        StringJoiner parts = new StringJoiner(", ");
        for (Use use : ALL) {
            if (use.of(split) > 0) {
                parts.add(use.words + " " + percent(use.shareOf(split)));
            }
        }
        return parts.toString();
    }

    /** Whole numbers, since the split is no finer. */
    public static String percent(double share) {
        return share > 0 && share < 0.005 ? "<1%" : Math.round(100 * share) + "%";
    }

    public static @Nullable TimeSplit sum(@Nullable TimeSplit one, @Nullable TimeSplit other) {
        if (one == null || other == null) {
            return one == null ? other : one;
        }
        double work = one.outstanding() * (double) one.busyNanos() + other.outstanding() * (double) other.busyNanos();
        return new TimeSplit(
                one.sendingNanos() + other.sendingNanos(),
                one.idleNanos() + other.idleNanos(),
                one.waitingForPeerNanos() + other.waitingForPeerNanos(),
                one.recoveringNanos() + other.recoveringNanos(),
                one.waitingForReceiveNanos() + other.waitingForReceiveNanos(),
                one.pausedNanos() + other.pausedNanos(),
                one.unknownNanos() + other.unknownNanos(),
                work / (double) Math.max(1, one.busyNanos() + other.busyNanos()));
    }
}
