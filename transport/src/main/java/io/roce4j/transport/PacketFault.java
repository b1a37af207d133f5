package io.roce4j.transport;

import io.roce4j.codec.capture.Frame;
import io.roce4j.transport.internal.Checks;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Something that befalls chosen packets. Each setter checks its value, then changes and returns this object.
 *
 * <pre>{@code
 * Resource fault = network.inject(PacketFault.of(PacketFault.Kind.DROP).at(device.address()).nth(3));
 * }</pre>
 */
public final class PacketFault {
    /** What happens to a packet. */
    public enum Kind {
        /** It is lost. */
        DROP,
        /** It comes late by a fixed time. */
        DELAY,
        /** It comes twice, the second time up to so much later. */
        DUPLICATE,
        /** It is held back by half to all of a time, so that later ones overtake it. */
        REORDER,
        /** One of its bits is flipped. */
        CORRUPT,
        /** It gets the ECN mark for congestion. */
        MARK
    }

    private static final int PERCENT = 100;

    private final Kind kind;
    private Duration by;
    private double percent = PERCENT;
    private long nth;
    private @Nullable InetAddress device;
    private @Nullable Predicate<Frame> filter;

    private PacketFault(Kind kind) {
        this.kind = kind;
        by = kind == Kind.DUPLICATE ? Duration.ZERO : Duration.ofMillis(1);
    }

    /** Starts with every packet, and with 1 ms for delaying and reordering. */
    public static PacketFault of(Kind kind) {
        return new PacketFault(kind);
    }

    /** Returns what happens. */
    public Kind kind() {
        return kind;
    }

    /** Sets the time for delaying, reordering or duplicating. */
    public PacketFault by(Duration time) {
        Checks.argument(!time.isNegative(), "a delay must not be negative");
        by = time;
        return this;
    }

    /** Returns what {@link #by(Duration)} set. */
    public Duration by() {
        return by;
    }

    /** Chooses this share of the matching packets. With one seed, the choice depends only on the order of each queue pair's. */
    public PacketFault percent(double share) {
        Checks.argument(share >= 0 && share <= PERCENT, "percent must be from 0 to 100, not " + share);
        percent = share;
        return this;
    }

    /** Returns what {@link #percent(double)} set. */
    public double percent() {
        return percent;
    }

    /** Chooses just one of the matching packets, counted from 1. */
    public PacketFault nth(long number) {
        nth = Checks.inRange("nth", number, 1, Long.MAX_VALUE);
        return this;
    }

    /** Returns what {@link #nth(long)} set, or 0. */
    public long nth() {
        return nth;
    }

    /** Matches only packets from and to this address. */
    public PacketFault at(InetAddress address) {
        device = address;
        return this;
    }

    /** Returns what {@link #at(InetAddress)} set. */
    public Optional<InetAddress> at() {
        return Optional.ofNullable(device);
    }

    /** Matches only packets whose Ethernet frames pass {@code test}. It runs under the device's lock. */
    public PacketFault matching(Predicate<Frame> test) {
        filter = test;
        return this;
    }

    /** Returns what {@link #matching(Predicate)} set. */
    public Optional<Predicate<Frame>> matching() {
        return Optional.ofNullable(filter);
    }
}
