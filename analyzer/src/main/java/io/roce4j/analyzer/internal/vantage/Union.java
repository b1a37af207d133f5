package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.StoredFrame;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Takes the frames of several vantage points in order of time, and gives each packet once, as it was first seen. */
final class Union {
    private static final int MOST_HELD = 4096;
    private static final int MOST_REMEMBERED = 1 << 18;
    private static final int MOST_STEPS = 64;

    private final Fingerprint print;
    private final Long2ObjectHashMap<Sighting> newestByPrint = new Long2ObjectHashMap<>();
    private final Long2ObjectHashMap<Sighting> lastByFileAndFlow = new Long2ObjectHashMap<>();
    private final Deque<Sighting> remembered = new ArrayDeque<>();
    /** The frames that are held follow this one. */
    private Sighting given = new Sighting(0, 0);

    private Sighting tail = given;
    private int held;

    private static final class Sighting {
        final long print;
        int[] files;

        @Nullable
        StoredFrame frame;

        @Nullable
        Sighting next;
        /** An earlier packet with the same fingerprint. */
        @Nullable
        Sighting alike;
        /** The next packet of its flow, while this one is held. */
        @Nullable
        Sighting follower;

        int psn;

        Sighting(long print, int file) {
            this.print = print;
            files = new int[] {file};
        }

        boolean addWitness(int file) {
            for (int witness : files) {
                if (witness == file) {
                    return false;
                }
            }
            files = Arrays.copyOf(files, files.length + 1);
            files[files.length - 1] = file;
            return true;
        }
    }

    Union(int[] rocePorts) {
        print = new Fingerprint(rocePorts);
    }

    boolean isFull() {
        return held >= MOST_HELD;
    }

    void add(Frame frame, long time, int file) {
        if (!print.take(frame)) {
            hold(new Sighting(0, file), frame, time, tail);
            return;
        }
        Sighting twin = newestByPrint.get(print.packet);
        for (int steps = 1; twin != null && !twin.addWitness(file); steps++) {
            twin = steps < MOST_STEPS ? twin.alike : null;
        }
        if (lastByFileAndFlow.size() > MOST_REMEMBERED) {
            lastByFileAndFlow.clear();
        }
        Sighting packet = twin != null ? twin : new Sighting(print.packet, file);
        Sighting before = lastByFileAndFlow.put(Address.mix(print.flow, file), packet);
        if (twin != null) {
            return;
        }
        remember(packet);
        packet.psn = print.psn;
        // A packet that only the first capture on its path missed goes where it would have been there.
        for (int steps = 0;
                steps < MOST_STEPS
                        && before != null
                        && before.follower != null
                        && Psn.distance(before.follower.psn, packet.psn) > 0;
                steps++) {
            before = before.follower;
        }
        StoredFrame place = before == null ? null : before.frame;
        if (before == null || place == null) {
            hold(packet, frame, time, tail);
        } else if (before.follower != null
                && Psn.distance(before.psn, packet.psn) > 0
                && Psn.distance(packet.psn, before.follower.psn) > 0) {
            hold(packet, frame, place.timestampNanos(), before);
            packet.follower = before.follower;
            before.follower = packet;
        } else {
            hold(packet, frame, time, tail);
            before.follower = before.follower != null ? before.follower : packet;
        }
    }

    /** Returns the next frame, or null if none is held. */
    @Nullable
    StoredFrame take() {
        Sighting next = given.next;
        if (next == null) {
            return null;
        }
        given.next = null;
        given = next;
        held--;
        StoredFrame frame = Objects.requireNonNull(next.frame);
        next.frame = null;
        next.follower = null;
        return frame;
    }

    private void hold(Sighting packet, Frame frame, long time, Sighting after) {
        StoredFrame copy = StoredFrame.copyOf(frame);
        packet.frame = new StoredFrame(
                copy.buffer(),
                0,
                copy.capturedLength(),
                copy.originalLength(),
                time,
                copy.interfaceId(),
                copy.linkType());
        packet.next = after.next;
        after.next = packet;
        tail = packet.next == null ? packet : tail;
        held++;
    }

    private void remember(Sighting packet) {
        packet.alike = newestByPrint.put(packet.print, packet);
        remembered.add(packet);
        if (remembered.size() > MOST_REMEMBERED) {
            Sighting oldest = remembered.remove();
            oldest.alike = null;
            if (oldest.equals(newestByPrint.get(oldest.print))) {
                newestByPrint.remove(oldest.print);
            }
        }
    }
}
