package io.roce4j.transport.internal.engine;

import io.roce4j.codec.PacketView;

/**
 * Limits the rate of one queue pair after a sign of congestion. Each sign halves the rate, which then grows by an eighth
 * for every 64 KiB sent or millisecond passed, until the limit is lifted.
 */
public final class Pacer {
    /** Bytes per nanosecond; more than a socket carries. */
    private static final double FULL_RATE = 4;

    private static final double MIN_RATE = 0.001;
    private static final double GROWTH = 1.125;
    private static final int GROWTH_BYTES = 64 << 10;
    private static final long GROWTH_NANOS = 1_000_000;
    /** Signs closer together than this report the same congestion. */
    private static final long MIN_CUT_INTERVAL = 50_000;

    private static final int PACED_BURST = 4;

    private final Engine engine;
    private final Timers.Timer timer;
    private double rate = FULL_RATE;
    private long nextCut;
    private long lastGrowth;
    private long sentSinceGrowth;
    private long nextSend;

    /** Creates a pacer that calls {@code resume} when sending may go on after a refusal. */
    public Pacer(Engine engine, Runnable resume) {
        this.engine = engine;
        timer = engine.timers.create(resume);
    }

    /** Halves the rate. */
    public void slowDown() {
        long now = engine.now();
        if (now >= nextCut) {
            rate = Math.max(MIN_RATE, rate / 2);
            nextCut = now + MIN_CUT_INTERVAL;
            lastGrowth = now;
            sentSinceGrowth = 0;
        }
    }

    /** Returns how many of the {@code wanted} packets may be sent now. */
    public int allow(int wanted) {
        if (rate >= FULL_RATE) {
            return wanted;
        }
        if (engine.now() < nextSend) {
            timer.set(nextSend);
            return 0;
        }
        long steps = (engine.now() - lastGrowth) / GROWTH_NANOS + sentSinceGrowth / GROWTH_BYTES;
        if (steps > 0) {
            rate = Math.min(FULL_RATE, rate * Math.pow(GROWTH, (double) steps));
            lastGrowth = engine.now();
            sentSinceGrowth = 0;
        }
        return Math.min(wanted, PACED_BURST);
    }

    /** Accounts for a packet with {@code payload} bytes. */
    public void sent(int payload) {
        if (rate < FULL_RATE) {
            int bytes = payload + PacketView.BTH_LENGTH;
            sentSinceGrowth += bytes;
            nextSend = Math.max(nextSend, engine.now()) + (long) (bytes / rate);
        }
    }

    /** Lifts the limit. */
    public void reset() {
        rate = FULL_RATE;
        nextSend = 0;
        timer.discard();
    }
}
