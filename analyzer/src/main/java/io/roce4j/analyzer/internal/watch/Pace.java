package io.roce4j.analyzer.internal.watch;

import java.util.concurrent.TimeUnit;

/** Says when a review is due, and keeps reviews to a small share of the work. */
public final class Pace {
    public static final long INTERVAL = TimeUnit.SECONDS.toNanos(1);

    /** Hosts are compared over this long at most, so that a healthy past cannot hide a new fault. */
    static final long PERIOD = TimeUnit.SECONDS.toNanos(30);

    private static final long INTERVAL_AFTER_NEWS = INTERVAL / 5;
    private static final long LONGEST_INTERVAL = 5 * INTERVAL;

    /** A unit of cost is what one connection or finding takes. Time and frames each earn about a twentieth of theirs. */
    private static final long MOST_SAVED = 20_000;

    private static final long NANOS_FOR_A_UNIT = 300_000;
    private static final long FRAMES_FOR_A_UNIT = 1000;
    private static final int FEW_FLOWS = 2048;

    private final long startedAt = System.nanoTime();
    private long reviewedAt = startedAt;
    private long reviewedFrames;
    private long reviewedTime = Long.MAX_VALUE;
    private long saved = MOST_SAVED;
    private long ageByCapture;
    private long age;
    private long periodFrom;
    private volatile boolean hasNews;

    /** A rule has applied for the first time to its subject. Any thread may say so. */
    public void noteNews() {
        hasNews = true;
    }

    public boolean isDueByTheWall(long frames, int flows) {
        return System.nanoTime() - reviewedAt >= (hasNews ? INTERVAL_AFTER_NEWS : INTERVAL) && canAfford(frames, flows);
    }

    /** With many flows the first reviews wait, since a finished capture that is piped in ends within seconds. */
    public boolean canAfford(long frames, int flows) {
        return credit(frames) > 0
                && System.nanoTime() - startedAt >= Math.min(LONGEST_INTERVAL, (flows - FEW_FLOWS) * NANOS_FOR_A_UNIT);
    }

    private long credit(long frames) {
        long earned = Math.max(
                (System.nanoTime() - reviewedAt) / NANOS_FOR_A_UNIT, (frames - reviewedFrames) / FRAMES_FOR_A_UNIT);
        return Math.min(MOST_SAVED, saved + earned);
    }

    /** Begins a review at a time of the capture, and returns whether it ends a period. */
    public boolean begin(long time, long frames) {
        hasNews = false;
        saved = credit(frames);
        ageByCapture += time > reviewedTime ? Math.min(time - reviewedTime, 2 * PERIOD) : 0;
        age = Math.max(ageByCapture, System.nanoTime() - startedAt);
        reviewedTime = time;
        reviewedFrames = frames;
        boolean endsPeriod = age - periodFrom >= PERIOD;
        periodFrom = endsPeriod ? age : periodFrom;
        return endsPeriod;
    }

    public void end(long cost) {
        saved = Math.max(saved - cost, -LONGEST_INTERVAL / NANOS_FOR_A_UNIT);
        reviewedAt = System.nanoTime();
    }

    /** How long the watch has lasted. It goes by the capture in a replay, and by the wall on a silent pipe. */
    public long age() {
        return age;
    }
}
