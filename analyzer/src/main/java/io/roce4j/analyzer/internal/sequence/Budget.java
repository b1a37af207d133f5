package io.roce4j.analyzer.internal.sequence;

import java.util.EnumMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * The memory that all flows of an analysis may take for what they remember. Answered work stays only until memory runs
 * short, so the limit is reached by open work alone.
 */
public final class Budget {
    private static final long BYTES = 128 << 20;

    /** Latencies are never given back while a connection lives, so they have a limit of their own. */
    private static final long LATENCY_BYTES = 64 << 20;

    /** Too few to use up the quarter between {@link #isShort} and {@link #hasPlenty}. */
    public static final int FRAMES_BETWEEN_TRIMS = 65_536;

    /** What a limit has cost. */
    public enum Loss {
        /** Open work was forgotten, and its reply came later. */
        RESULTS,
        /** A resend may not have been compared with its original, or a transfer not timed. */
        HISTORY,
        /** Percentiles have coarser steps. */
        PRECISION
    }

    private final Map<Loss, Long> losses = new EnumMap<>(Loss.class);
    private final LongSupplier frame;
    final SpareMessages spares = new SpareMessages();
    private long spent;
    private long spentOnLatencies;

    /** {@code frame} gives the number of the frame at hand. */
    public Budget(LongSupplier frame) {
        this.frame = frame;
    }

    /** Whether all flows should give back what is answered. */
    public boolean isShort() {
        return spent > BYTES / 2;
    }

    /** The frame at which each first occurred. */
    public Map<Loss, Long> losses() {
        return losses;
    }

    boolean has(long bytes) {
        return spent + bytes <= BYTES;
    }

    boolean hasPlenty(long bytes) {
        return has(bytes + BYTES / 4);
    }

    synchronized boolean hasForLatencies(long bytes) {
        return spentOnLatencies + bytes <= LATENCY_BYTES;
    }

    void charge(long bytes) {
        spent += bytes;
    }

    /** The thread that counts may call this, and {@link #note}, while another follows. */
    synchronized void chargeForLatencies(long latencyBytes) {
        spentOnLatencies += latencyBytes;
    }

    synchronized void note(Loss loss) {
        losses.putIfAbsent(loss, frame.getAsLong());
    }
}
