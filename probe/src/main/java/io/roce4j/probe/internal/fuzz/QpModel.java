package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Kind;
import io.roce4j.probe.internal.QpSetup;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the rules say that a responder remembers. */
final class QpModel {
    private static final int HISTORY = 64;

    record Posted(long id, int key, int offset, int length) {}

    /** A READ, atomic, FLUSH or ATOMIC WRITE that was executed. */
    static final class Executed {
        final Inject step;
        final int psn;
        final int psnCount;
        final int key;
        long original;

        /** Linux rxe forgets the part of a READ before the place where it was last resumed. */
        int resumedAt;

        Executed(Inject step, int psn, int psnCount, int key) {
            this.step = step;
            this.psn = psn;
            this.psnCount = psnCount;
            this.key = key;
        }
    }

    /** Whether the next gap draws a NAK. */
    enum GapNak {
        OWED,
        OPTIONAL,
        SENT
    }

    final int slot;
    final QpSetup setup;
    final int number;
    final Deque<Posted> receives = new ArrayDeque<>();

    /** Newest first. The first {@code readDepth} must be remembered by the target. */
    final List<Executed> history = new ArrayList<>();

    boolean closed;
    boolean ended;
    int expectedPsn;
    int msn;
    GapNak gapNak = GapNak.OWED;

    /** The kind of the message under way. A SEND is filling the oldest receive. */
    @Nullable
    Kind open;

    /** Whether the newest RETH may have had the length 0. */
    boolean afterEmptyReth;

    int placed;
    int writeKey;
    long writeAddress;
    long writeLength;

    QpModel(int slot, QpSetup setup, int number) {
        this.slot = slot;
        this.setup = setup;
        this.number = number;
        expectedPsn = setup.firstPsn();
    }

    boolean isUp() {
        return !closed && !ended;
    }

    void remember(Executed request) {
        history.add(0, request);
        if (history.size() > HISTORY) {
            history.remove(HISTORY);
        }
    }
}
