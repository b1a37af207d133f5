package io.roce4j.analyzer.internal.vantage;

import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameBatch;
import org.jspecify.annotations.Nullable;

/** Holds merged frames back a while, so that one that the first point on its way missed can take its place. */
final class HeldFrames {
    private static final int FRAMES_OF_A_BATCH = 2048;
    private static final int BYTES_OF_A_BATCH = 4 << 20;
    private static final int MOST_STEPS = 64;

    static final class Held {
        private final FrameBatch batch;
        private final int index;
        private final @Nullable Sighting packet;
        private long time;
        private @Nullable Held next;

        /** The next packet of its flow. */
        private @Nullable Held follower;

        private Held(FrameBatch batch, int index, @Nullable Sighting packet) {
            this.batch = batch;
            this.index = index;
            this.packet = packet;
        }

        private boolean precedes(Held other) {
            return packet != null && other.packet != null && Psn.distance(packet.psn, other.packet.psn) > 0;
        }
    }

    private FrameBatch older = new FrameBatch();
    private FrameBatch newer = new FrameBatch();
    private int bytes;

    /** The frames that are held follow this one. */
    private Held given = new Held(older, 0, null);

    private Held tail = given;
    private Held lastOfOlder = given;
    private long frames;

    boolean isFull() {
        return newer.size() >= FRAMES_OF_A_BATCH || bytes >= BYTES_OF_A_BATCH;
    }

    boolean isEmpty() {
        return given.next == null;
    }

    /** {@code previous} is the packet of the same flow that the same point saw before. */
    void add(Frame frame, long time, @Nullable Sighting packet, @Nullable Sighting previous) {
        Held held = new Held(newer, newer.size(), packet);
        newer.append(frame, time);
        bytes += frame.capturedLength();
        Held before = previous == null ? null : previous.held;
        for (int steps = 0;
                steps < MOST_STEPS && before != null && before.follower != null && before.follower.precedes(held);
                steps++) {
            before = before.follower;
        }
        Held place = tail;
        held.time = time;
        if (before != null && before.follower == null) {
            before.follower = held;
        } else if (before != null
                && before.follower != null
                && before.precedes(held)
                && held.precedes(before.follower)) {
            held.follower = before.follower;
            before.follower = held;
            held.time = before.time;
            place = before;
        }
        held.next = place.next;
        place.next = held;
        tail = held.next == null ? held : tail;
        if (packet != null) {
            packet.held = held;
        }
    }

    /** Gives the frames that have waited since the last call, and numbers their packets. */
    void giveOlder(FrameBatch out) {
        for (Held held = given.next; held != null && !given.equals(lastOfOlder); held = held.next) {
            out.append(held.batch.select(held.index), held.time);
            frames++;
            if (held.packet != null) {
                held.packet.frame = frames;
                held.packet.held = null;
            }
            given.next = null;
            given = held;
        }
        lastOfOlder = tail;
        FrameBatch spent = older;
        older = newer;
        newer = spent;
        newer.clear();
        bytes = 0;
    }
}
