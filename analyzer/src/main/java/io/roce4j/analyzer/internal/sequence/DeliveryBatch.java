package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Packets that wait for their sequencers, and the changes of pairing between them. From one change to the next they are
 * followed connection by connection, so that the state of each is loaded once, and with that of the next few.
 */
final class DeliveryBatch {
    private static final int GROUPS = 4096;

    /** The state of so many connections fits a core's cache. */
    private static final int LOADED_AT_ONCE = 16;

    /** A capture with no more than these has their state in the cache. */
    private static final int FEW_CONNECTIONS = 512;

    private record Change(int afterRow, long frame, Runnable action) {}

    private final LongConsumer atHand;
    private final List<Change> changes = new ArrayList<>();

    // A column for each field, with a row for each packet from 1 on.
    private Sequencer[] sequencers = new Sequencer[64];
    private Packet[] packets = new Packet[64];
    private int[] connections = new int[64];
    private long[] frames = new long[64];
    private int[] next = new int[64];
    private int rows;

    /** By the low bits of a connection's id, its last row or 0. */
    private final int[] lastRows = new int[GROUPS];

    private final int[] sizes = new int[GROUPS];
    private final int[] firstRows = new int[GROUPS + 1];

    @SuppressWarnings("UnusedVariable") // It keeps the loads from being optimized away.
    private long loaded;

    DeliveryBatch(LongConsumer atHand) {
        this.atHand = atHand;
    }

    /** {@code frame} is the one at hand, which for a packet that was held back is a later one. */
    void add(Sequencer sequencer, int connection, Packet packet, long frame) {
        int row = ++rows;
        if (row == next.length) {
            grow();
        }
        sequencers[row] = sequencer;
        packets[row] = packet;
        connections[row] = connection;
        frames[row] = frame;
    }

    void add(Runnable change, long frame) {
        changes.add(new Change(rows, frame, change));
    }

    /** Follows all, and is then empty. */
    void run() {
        int done = 0;
        for (int i = 0; i < changes.size(); i++) {
            Change change = changes.get(i);
            follow(group(done + 1, change.afterRow()));
            done = change.afterRow();
            atHand.accept(change.frame());
            change.action().run();
        }
        follow(group(done + 1, rows));
        changes.clear();
        rows = 0;
    }

    /** Links the rows of each connection, and returns how many lists that makes. */
    private int group(int firstRow, int lastRow) {
        int groups = 0;
        for (int row = firstRow; row <= lastRow; row++) {
            int group = groupOf(row);
            int last = lastRows[group];
            // A branch would seldom be predicted, so row 0 and the place after the last group take what is not needed.
            next[last] = row;
            next[row] = 0;
            firstRows[groups] = row;
            groups += (last - 1) >>> 31;
            lastRows[group] = row;
            sizes[group]++;
            loaded += packets[row].time() + packets[row].place(); // Another core wrote them, in this order.
        }
        return groups;
    }

    private int groupOf(int row) {
        return connections[row] & (GROUPS - 1);
    }

    private void follow(int groups) {
        for (int from = 0; from < groups; from += LOADED_AT_ONCE) {
            int to = Math.min(groups, from + LOADED_AT_ONCE);
            for (int depth = 0; depth < Sequencer.DEPTH && to - from > 1; depth++) {
                load(from, to, depth);
            }
            for (int group = from; group < to; group++) {
                followFrom(firstRows[group]);
            }
        }
    }

    /** These loads do not depend on each other, so their cache misses overlap. */
    private void load(int from, int to, int depth) {
        long sum = 0;
        for (int group = from; group < to; group++) {
            int first = firstRows[group];
            sum += connections[first] > FEW_CONNECTIONS ? sequencers[first].load(depth, sizes[groupOf(first)]) : 0;
        }
        loaded += sum;
    }

    private void followFrom(int firstRow) {
        lastRows[groupOf(firstRow)] = 0;
        sizes[groupOf(firstRow)] = 0;
        for (int row = firstRow; row != 0; row = next[row]) {
            atHand.accept(frames[row]);
            Arrival arrival = sequencers[row].accept(packets[row]);
            if (arrival != Arrival.NEW) {
                packets[row].markRepeat(arrival == Arrival.COPY);
            }
        }
    }

    private void grow() {
        sequencers = Arrays.copyOf(sequencers, 2 * rows);
        packets = Arrays.copyOf(packets, 2 * rows);
        connections = Arrays.copyOf(connections, 2 * rows);
        frames = Arrays.copyOf(frames, 2 * rows);
        next = new int[2 * rows];
    }
}
