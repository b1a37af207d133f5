package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Sent;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.analyzer.internal.spent.Holds;
import java.util.stream.Stream;

/**
 * One port that pauses one priority. A quantum's length depends on the link's speed, which no frame states, so the pauses are timed for each speed until the traffic shows one.
 */
final class Pauser {
    static final int WHOLE_LINK = Holds.WHOLE_LINK;

    /** From 10 Gb/s, the slowest link that RoCE is run on. */
    private static final int[] GIGABITS = {10, 25, 50, 100, 200, 400};

    private static final int QUANTUM_BITS = 512;

    static final int SLOW_GIGABITS = GIGABITS[1];

    /** For a pause that expired unseen, where nothing shows the speed. */
    static final int USUAL_GIGABITS = 100;

    /** What the frames mean on a link of one speed. */
    private static final class AtSpeed {
        private long heldNanos;
        private long expiredQuanta;
        private long holdFrame;
        private long holdFrom;
        private Sent.Span longest = new Sent.Span(0, 0, 0);
    }

    private final long mac;
    private final int priority;
    private final long firstFrame;
    private final AtSpeed[] speeds =
            Stream.generate(AtSpeed::new).limit(GIGABITS.length).toArray(AtSpeed[]::new);
    private int speed;
    private long frames;
    private int quanta;
    private int mostQuanta;
    private long lastTime;
    private boolean announced;

    Pauser(long mac, int priority, long firstFrame) {
        this.mac = mac;
        this.priority = priority;
        this.firstFrame = firstFrame;
    }

    void accept(long frame, long time, int asked) {
        long gap = Math.max(0, time - lastTime);
        for (int i = 0; i < speeds.length; i++) {
            AtSpeed at = speeds[i];
            if (quanta > 0 && gap <= (long) quanta * QUANTUM_BITS / GIGABITS[i]) {
                at.heldNanos += gap;
                at.longest = time - at.holdFrom > at.longest.nanos()
                        ? new Sent.Span(at.holdFrame, at.holdFrom, time)
                        : at.longest;
            } else {
                at.expiredQuanta += quanta;
                at.holdFrame = frame;
                at.holdFrom = time;
            }
        }
        frames += asked > 0 ? 1 : 0;
        quanta = asked;
        mostQuanta = Math.max(mostQuanta, asked);
        lastTime = time;
    }

    /** Times the pauses for a link that is at least this fast. */
    void assumeGigabits(double gigabits) {
        speed = 0;
        while (speed + 1 < GIGABITS.length && GIGABITS[speed + 1] <= gigabits) {
            speed++;
        }
    }

    /** Whether it is a storm however fast the link. */
    boolean isStormAtAnySpeed() {
        return isStormAt(speeds.length - 1);
    }

    private boolean isStormAt(int index) {
        return speeds[index].longest.nanos() >= Thresholds.STORM_MILLIS * Vantage.MILLISECOND;
    }

    /** The longest that it may have held traffic up at one time. */
    long longestHold() {
        return longest().nanos()
                + (quanta == 0 && speeds[speed].expiredQuanta == 0
                        ? 0
                        : (long) mostQuanta * QUANTUM_BITS / GIGABITS[speed]);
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
        return speeds[speed].longest;
    }

    boolean isStorm() {
        return isStormAt(speed);
    }

    /** Before the traffic can refute it, it takes pauses that would hold at 25 Gb/s. */
    boolean hasJustBecomeStorm() {
        boolean now = !announced && isStormAt(1);
        announced |= now;
        return now;
    }

    /** Without a VLAN tag, its priority is anyone's guess. */
    boolean mayStop(Leg leg) {
        return priority == WHOLE_LINK || leg.priority() < 0 || leg.priority() == priority;
    }

    String name() {
        return mac < 0 ? "a port" : Words.mac(mac);
    }

    String target() {
        return priority == WHOLE_LINK ? "the whole link" : "priority " + priority;
    }

    String describeLongest() {
        return name() + " pauses " + target() + " for "
                + Words.duration((double) longest().nanos()) + " without a break.";
    }

    Fabric.PauseSender describe() {
        return new Fabric.PauseSender(
                mac < 0 ? "unknown" : Words.mac(mac),
                priority == WHOLE_LINK ? null : priority,
                frames,
                speeds[speed].heldNanos
                        + (speeds[speed].expiredQuanta + quanta)
                                * QUANTUM_BITS
                                / (speed == 0 ? USUAL_GIGABITS : GIGABITS[speed]),
                longest().nanos(),
                firstFrame);
    }
}
