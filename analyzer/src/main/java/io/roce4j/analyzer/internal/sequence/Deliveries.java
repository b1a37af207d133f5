package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The packets that wait for their sequencers. They are followed connection by connection, so that the state of each is
 * loaded once, and with that of the next few. The order within a connection stays.
 */
public final class Deliveries {
    private static final int GROUPS = 4096;

    /** The state of so many connections fits a core's cache. */
    private static final int LOADED_AT_ONCE = 16;

    /** Hears what each packet turned out to be. */
    public interface Observer {
        /** {@code index} is that of the packet at hand when this one was delivered, which may have been held. */
        void onFollowed(int index, Packet packet, Arrival arrival);
    }

    private final @Nullable Observer observer;

    // A column for each field, with a row for each packet from 1 on.
    private Sequencer[] sequencers = new Sequencer[64];
    private Packet[] packets = new Packet[64];
    private int[] indexes = new int[64];
    private int[] next = new int[64];
    private int rows;
    private int index;

    /** By the low bits of a connection's id, its last row or 0. */
    private final int[] lastRows = new int[GROUPS];

    private final int[] firstRows = new int[GROUPS + 1];
    private final int[] groupsInUse = new int[GROUPS + 1];
    private int groups;

    @SuppressWarnings("UnusedVariable") // It keeps the loads from being optimized away.
    private long loaded;

    public Deliveries(@Nullable Observer observer) {
        this.observer = observer;
    }

    /** Says which packet of its batch is at hand. */
    public void moveTo(int indexInBatch) {
        index = indexInBatch;
    }

    /** For a packet that is held back, and so not followed with its batch. */
    public void assume(Packet packet, Arrival arrival) {
        if (observer != null) {
            observer.onFollowed(index, packet, arrival);
        }
    }

    public void add(Sequencer sequencer, int connection, Packet packet) {
        int row = ++rows;
        if (row == next.length) {
            grow();
        }
        sequencers[row] = sequencer;
        packets[row] = packet;
        indexes[row] = index;
        next[row] = 0;
        int group = connection & (GROUPS - 1);
        int last = lastRows[group];
        // A branch would seldom be predicted, so row 0 and the place after the last group take what is not needed.
        next[last] = row;
        firstRows[groups] = row;
        groupsInUse[groups] = group;
        groups += (last - 1) >>> 31;
        lastRows[group] = row;
    }

    /** Follows all that wait. Whatever changes a connection from outside, or looks at others, calls this first. */
    public void flush() {
        for (int from = 0; from < groups; from += LOADED_AT_ONCE) {
            int to = Math.min(groups, from + LOADED_AT_ONCE);
            for (int depth = 0; depth < Sequencer.DEPTH && to - from > 1; depth++) {
                load(from, to, depth);
            }
            for (int group = from; group < to; group++) {
                lastRows[groupsInUse[group]] = 0;
                follow(firstRows[group]);
            }
        }
        groups = 0;
        rows = 0;
    }

    /** These loads do not depend on each other, so their cache misses overlap. */
    private void load(int from, int to, int depth) {
        long sum = 0;
        for (int group = from; group < to; group++) {
            int packetsToCome = 0;
            for (int row = firstRows[group]; depth == Sequencer.DEPTH - 1 && row != 0; row = next[row]) {
                sum += packets[row].time() + packets[row].place();
                packetsToCome++;
            }
            sum += sequencers[firstRows[group]].load(depth, packetsToCome);
        }
        loaded += sum;
    }

    private void follow(int firstRow) {
        for (int row = firstRow; row != 0; row = next[row]) {
            Arrival arrival = sequencers[row].accept(packets[row]);
            if (observer != null) {
                observer.onFollowed(indexes[row], packets[row], arrival);
            }
        }
    }

    private void grow() {
        sequencers = Arrays.copyOf(sequencers, 2 * rows);
        packets = Arrays.copyOf(packets, 2 * rows);
        indexes = Arrays.copyOf(indexes, 2 * rows);
        next = Arrays.copyOf(next, 2 * rows);
    }
}
