package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Sent;
import io.roce4j.analyzer.internal.sequence.Vantage;

/**
 * One port that pauses one priority. A quantum's length depends on the link's speed, which no frame states, so a pause
 * is timed up to the frame that renews or ends it.
 */
final class Pauser {
    static final int WHOLE_LINK = 8;

    /** At 10 Gb/s, the slowest link that RoCE is run on. A frame that comes later than this found the pause expired. */
    private static final double LONGEST_QUANTUM_NANOS = 51.2;

    /** At 100 Gb/s, for a pause that expired unseen. */
    private static final double USUAL_QUANTUM_NANOS = 5.12;

    private final long mac;
    private final int priority;
    private final long firstFrame;
    private long frames;
    private long pausedNanos;
    private int quanta;
    private long lastTime;
    private long holdFrame;
    private long holdFrom;
    private Sent.Span longest = new Sent.Span(0, 0, 0);
    private boolean announced;

    Pauser(long mac, int priority, long firstFrame) {
        this.mac = mac;
        this.priority = priority;
        this.firstFrame = firstFrame;
    }

    void accept(long frame, long time, int asked) {
        long gap = Math.max(0, time - lastTime);
        boolean held = quanta > 0 && gap <= quanta * LONGEST_QUANTUM_NANOS;
        pausedNanos += held ? gap : expiry();
        if (!held) {
            holdFrame = frame;
            holdFrom = time;
        } else if (time - holdFrom > longest.nanos()) {
            longest = new Sent.Span(holdFrame, holdFrom, time);
        }
        frames += asked > 0 ? 1 : 0;
        quanta = asked;
        lastTime = time;
    }

    long mac() {
        return mac;
    }

    int priority() {
        return priority;
    }

    long frames() {
        return frames;
    }

    /** Its longest pause without a break. */
    Sent.Span longest() {
        return longest;
    }

    boolean isStorm() {
        return longest.nanos() >= Thresholds.STORM_MILLIS * Vantage.MILLISECOND;
    }

    boolean hasJustBecomeStorm() {
        boolean now = !announced && isStorm();
        announced |= now;
        return now;
    }

    /** Takes a bit for each priority. */
    boolean stops(int priorities) {
        return priority == WHOLE_LINK || ((priorities >> priority) & 1) != 0;
    }

    String name() {
        return mac < 0 ? "a port" : Words.mac(mac);
    }

    String target() {
        return priority == WHOLE_LINK ? "the whole link" : "priority " + priority;
    }

    String describeLongest() {
        return name() + " pauses " + target() + " for " + Words.duration((double) longest.nanos())
                + " without a break.";
    }

    Fabric.PauseSender describe() {
        return new Fabric.PauseSender(
                mac < 0 ? "unknown" : Words.mac(mac),
                priority == WHOLE_LINK ? null : priority,
                frames,
                pausedNanos + expiry(),
                longest.nanos(),
                firstFrame);
    }

    private long expiry() {
        return (long) (quanta * USUAL_QUANTUM_NANOS);
    }
}
