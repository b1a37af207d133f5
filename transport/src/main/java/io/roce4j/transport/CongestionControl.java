package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.Dcqcn;
import java.util.function.Supplier;

/**
 * Decides how fast one queue pair may send: its requests and its READ responses alike. It has no clock or thread of its
 * own, so it behaves the same on a simulated network. Times are nanoseconds on {@link Device#nanoTime()}, and calls come
 * under the device's lock.
 */
public interface CongestionControl {
    /** The rate of a queue pair that is not held back. */
    double UNLIMITED = Double.POSITIVE_INFINITY;

    /** Returns DCQCN for a link of this speed, from which the first cut starts and by which recovery is scaled. */
    static Supplier<CongestionControl> dcqcn(long bitsPerSecond) {
        Checks.inRange("the line rate in bit/s", bitsPerSecond, 1_000_000, Long.MAX_VALUE);
        return () -> new Dcqcn(bitsPerSecond);
    }

    /** Returns no control: packets are not ECN-capable, and CNPs are only counted. */
    static Supplier<CongestionControl> none() {
        return () -> new CongestionControl() {
            @Override
            public boolean usesEcn() {
                return false;
            }

            @Override
            public double bitsPerSecond(long now) {
                return UNLIMITED;
            }
        };
    }

    /** Returns the rate allowed now, or {@link #UNLIMITED}. Less than 100 kbit/s counts as that. */
    double bitsPerSecond(long now);

    /** Tells whether connected queue pairs send ECT(0), so that switches can mark their packets. */
    default boolean usesEcn() {
        return true;
    }

    /** A CNP arrived. */
    default void onNotification(long now) {}

    /** The responses to a long READ, which no window holds back, ran far past a loss. */
    default void onOverrun(long now) {}

    /** A packet of so many bytes left. */
    default void onSent(int bytes, long now) {}
}
