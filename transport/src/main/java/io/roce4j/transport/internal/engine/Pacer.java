package io.roce4j.transport.internal.engine;

import io.roce4j.transport.CongestionControl;

/** Spaces the packets of one queue pair to the rate that its congestion control allows. */
public final class Pacer {
    private static final double LOWEST_RATE = 100_000;
    private static final double NANOBITS_PER_BYTE = 8e9;

    /** What the wire adds to a payload: Ethernet with its gaps, IPv4, UDP, BTH and ICRC. */
    private static final int OVERHEAD = 82;

    /** One burst is worth this long. */
    private static final long BURST_NANOS = 30_000;

    /** A thread wakes this late, and may make up for it. */
    private static final long SLACK_NANOS = 60_000;

    private final Engine engine;
    private final Timers.Timer timer;
    private CongestionControl control;
    private double nanosPerByte;
    private long nextSend;

    /** Creates a pacer that calls {@code resume} when sending may go on after a refusal. */
    public Pacer(Engine engine, Runnable resume) {
        this.engine = engine;
        timer = engine.timers.create(resume);
        control = engine.congestionControl.get();
    }

    /** See {@link CongestionControl#usesEcn}. */
    public boolean usesEcn() {
        return control.usesEcn();
    }

    /** See {@link CongestionControl#onNotification}. */
    public void onNotification() {
        control.onNotification(engine.now());
    }

    /** See {@link CongestionControl#onOverrun}. */
    public void onOverrun() {
        control.onOverrun(engine.now());
    }

    /** Returns how many of the {@code wanted} packets may be sent now. */
    public int allow(int wanted, int mtu) {
        double rate = control.bitsPerSecond(engine.now());
        if (rate == CongestionControl.UNLIMITED) {
            nanosPerByte = 0;
            return wanted;
        }
        if (engine.now() < nextSend) {
            timer.set(nextSend);
            return 0;
        }
        nanosPerByte = NANOBITS_PER_BYTE / (rate > LOWEST_RATE ? rate : LOWEST_RATE);
        return (int) Math.min(wanted, 1 + BURST_NANOS / (nanosPerByte * mtu));
    }

    /** Accounts for a packet with {@code payload} bytes. */
    public void sent(int payload) {
        control.onSent(payload + OVERHEAD, engine.now());
        if (nanosPerByte > 0) {
            nextSend = Math.max(nextSend, engine.now() - SLACK_NANOS) + (long) ((payload + OVERHEAD) * nanosPerByte);
        }
    }

    /** Forgets all congestion. */
    public void reset() {
        control = engine.congestionControl.get();
        nextSend = 0;
        timer.discard();
    }
}
