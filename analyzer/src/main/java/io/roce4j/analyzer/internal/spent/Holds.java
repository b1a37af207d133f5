package io.roce4j.analyzer.internal.spent;

import java.util.Arrays;

/**
 * When one port held one priority paused. A quantum's length depends on the link's speed, so it is timed for each, and
 * the slowest counts at which no packet passes during a pause.
 */
public final class Holds {
    public static final int WHOLE_LINK = 8;

    /** From 10 Gb/s, the slowest link that RoCE is run on. */
    private static final int[] GIGABITS = {10, 25, 50, 100, 200, 400};

    /** Packets may still pass for this long after a pause frame. */
    private static final long IN_FLIGHT = 20_000;

    /** A sender that was held back has sent again this long after the pause, and the time of a packet. */
    private static final long RESUMING = 6000;

    private static final int QUANTUM_BITS = 512;

    // A row for each frame: its time, its quanta, and for each speed the time held before it.
    private static final int QUANTA = 1;
    private static final int HELD = 2;
    private static final int WORDS = HELD + GIGABITS.length;

    final long mac;
    final int priority;
    final long firstTime;

    private long[] words = new long[WORDS];
    private int rows;

    /** The row that was found last. */
    private int found = -1;

    /** The slowest that the traffic allows. */
    private int speed;

    Holds(long mac, int priority, long firstTime) {
        this.mac = mac;
        this.priority = priority;
        this.firstTime = firstTime;
    }

    void add(long time, int quanta) {
        int row = WORDS * rows;
        long[] all = row < words.length ? words : Arrays.copyOf(words, 2 * row);
        all[row] = row == 0 ? time : Math.max(time, all[row - WORDS]);
        all[row + QUANTA] = quanta;
        for (int each = 0; row > 0 && each < GIGABITS.length; each++) {
            all[row + HELD + each] = heldUntil(all, row - WORDS, all[row], each);
        }
        words = all;
        rows = row / WORDS + 1;
    }

    /** Takes a packet that it should hold, and returns false if no speed explains why that passed. */
    boolean allows(long time) {
        int row = rowBefore(time);
        long[] all = words;
        if (row < 0 || time - all[row] < IN_FLIGHT) {
            return true;
        }
        int faster = speed;
        while (faster < GIGABITS.length && time - all[row] < length(all, row, faster)) {
            faster++;
        }
        speed = faster < GIGABITS.length ? faster : speed;
        return faster < GIGABITS.length;
    }

    long between(long from, long to) {
        return heldUntil(to) - heldUntil(from);
    }

    /** How long it held a sender back, if that was silent from a time on and sent as soon as a pause had ended. */
    long heldBack(long from, long to, long packetNanos) {
        int row = rowBefore(to);
        long[] all = words;
        long end = row < 0 ? 0 : all[row] + length(all, row, speed);
        if (row < 0 || end > to) {
            return 0;
        }
        // The work may have been posted at any time in the silence, so only the last pause is known to have held it.
        while (row > 0 && all[row] > from && all[row] - all[row - WORDS] <= length(all, row - WORDS, speed)) {
            row -= WORDS;
        }
        long held = Math.max(0, end - Math.max(from, all[row]));
        return to - end <= RESUMING + packetNanos + held / 16 ? held : 0;
    }

    private long heldUntil(long time) {
        int row = rowBefore(time);
        return row < 0 ? 0 : heldUntil(words, row, time, speed);
    }

    private static long heldUntil(long[] all, int row, long time, int speed) {
        return all[row + HELD + speed] + Math.min(time - all[row], length(all, row, speed));
    }

    private static long length(long[] all, int row, int speed) {
        return all[row + QUANTA] * QUANTUM_BITS / GIGABITS[speed];
    }

    /** Where the last row before a time starts; negative if there is none. */
    private int rowBefore(long time) {
        int high = rows;
        long[] all = words;
        if (found >= 0 && all[WORDS * found] < time && (found + 1 == high || all[WORDS * (found + 1)] >= time)) {
            return WORDS * found;
        }
        found = -1;
        while (high - found > 1) {
            int middle = (found + high) >>> 1;
            if (all[WORDS * middle] < time) {
                found = middle;
            } else {
                high = middle;
            }
        }
        return WORDS * found;
    }
}
