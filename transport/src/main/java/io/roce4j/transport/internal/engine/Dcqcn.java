package io.roce4j.transport.internal.engine;

import io.roce4j.transport.CongestionControl;

/**
 * The sender's side of DCQCN. A CNP cuts the rate by a share, alpha, that tracks how often CNPs come. The rate then closes
 * in on a target: first the rate before the cut, and later one that rises in steps. The periods that have passed are
 * worked off when the rate is asked for, so no timer runs.
 */
public final class Dcqcn implements CongestionControl {
    private static final long PERIOD = 55_000;
    private static final long BYTES_PER_STAGE = 10 << 20;
    private static final int FAST_RECOVERY_STAGES = 5;
    private static final double ALPHA_GAIN = 1.0 / 256;

    /** As shares of the line rate. */
    private static final double ADDITIVE_STEP = 0.0005;

    private static final double HYPER_STEP = 0.005;
    private static final double LOWEST_RATE = 0.0002;

    private final double lineRate;
    private boolean limited;
    private double rate;
    private double target;
    private double alpha;
    private long periodStart;
    private long lastCut;
    private int timeStages;
    private int byteStages;
    private long bytesInStage;

    /** Starts without a limit. */
    public Dcqcn(double lineRate) {
        this.lineRate = lineRate;
    }

    @Override
    public double bitsPerSecond(long now) {
        catchUp(now);
        return limited ? rate : UNLIMITED;
    }

    @Override
    public void onNotification(long now) {
        catchUp(now);
        cut(now);
    }

    @Override
    public void onOverrun(long now) {
        catchUp(now);
        if (!limited || now - lastCut >= PERIOD) {
            alpha = 1;
            cut(now);
            // The rate that lost packets is none to return to.
            target = rate;
        }
    }

    @Override
    public void onSent(int bytes, long now) {
        if (limited && (bytesInStage += bytes) >= BYTES_PER_STAGE) {
            bytesInStage = 0;
            byteStages++;
            increase();
        }
    }

    private void cut(long now) {
        if (!limited) {
            limited = true;
            rate = lineRate;
            alpha = 1;
        }
        target = rate;
        rate = Math.max(LOWEST_RATE * lineRate, rate * (1 - alpha / 2));
        alpha += ALPHA_GAIN * (1 - alpha);
        periodStart = now;
        lastCut = now;
        timeStages = 0;
        byteStages = 0;
        bytesInStage = 0;
    }

    private void catchUp(long now) {
        while (limited && now - periodStart >= PERIOD) {
            periodStart += PERIOD;
            alpha *= 1 - ALPHA_GAIN;
            timeStages++;
            increase();
        }
    }

    private void increase() {
        if (Math.max(timeStages, byteStages) > FAST_RECOVERY_STAGES) {
            int hyperStages = Math.min(timeStages, byteStages) - FAST_RECOVERY_STAGES;
            target += lineRate * (hyperStages > 0 ? hyperStages * HYPER_STEP : ADDITIVE_STEP);
        }
        rate = (rate + target) / 2;
        limited = rate < lineRate;
    }
}
