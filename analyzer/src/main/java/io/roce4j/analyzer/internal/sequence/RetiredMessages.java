package io.roce4j.analyzer.internal.sequence;

import io.roce4j.codec.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * What is counted of messages whose outcome is final, kept in rows until there are many for each flow. The sums of a
 * flow are then fetched once for all of them. The accessors describe the message at hand during {@link #drain}, as those
 * of {@link Message} do.
 *
 * @param <F> what stands for a flow
 */
public final class RetiredMessages<F> {
    private static final int TIME = 0;
    private static final int LAST_TIME = 1;
    private static final int REPLY_TIME = 2;
    private static final int LATENCY = 3;
    private static final int SIZE = 4;
    private static final int PACKETS_AND_PAYLOAD = 5;
    private static final int FACTS = 6;
    private static final int WORDS = 7;

    private static final int START_KNOWN = 1 << 8;
    private static final int SIZE_KNOWN = 1 << 9;
    private static final int RESENT = 1 << 10;
    private static final int MTU_SHIFT = 16;

    private static final int FEWEST_ROWS = 1024;
    private static final int MOST_ROWS = 1 << 17;
    private static final int ROWS_FOR_A_FLOW = 32;
    private static final Kind[] KINDS = Kind.values();
    private static final Message.Outcome[] OUTCOMES = Message.Outcome.values();

    private final BiConsumer<F, RetiredMessages<F>> reader;
    private final List<F> flows = new ArrayList<>();
    private long[] words = new long[8 * WORDS];
    private int[] flowOfRow = new int[8];
    private int[] order = new int[8];
    private int rows;
    private int at;

    @SuppressWarnings("UnusedVariable") // It keeps the loads from being optimized away.
    private long loaded;

    /** {@code reader} is called for each message, flow by flow and in their order. */
    public RetiredMessages(BiConsumer<F, RetiredMessages<F>> reader) {
        this.reader = reader;
    }

    /** Takes and returns the flow's ticket, which saves looking it up. At first any will do. */
    @SuppressWarnings("ReferenceEquality")
    public int add(F flow, int ticket, Message message, Message.Outcome outcome, int mtu) {
        if (rows == order.length) {
            grow();
        }
        int place = ticket;
        if (place >= flows.size() || flows.get(place) != flow) {
            place = flows.size();
            flows.add(flow);
        }
        flowOfRow[rows] = place;
        int row = WORDS * rows++;
        words[row + TIME] = message.time();
        words[row + LAST_TIME] = message.lastTime();
        words[row + REPLY_TIME] = message.replyTime();
        words[row + LATENCY] = message.latency();
        words[row + SIZE] = message.size();
        words[row + PACKETS_AND_PAYLOAD] =
                ((message.last() - message.first()) << Integer.SIZE) | message.largestPayload();
        words[row + FACTS] = message.kind().ordinal()
                | (outcome.ordinal() << 4)
                | (message.isStartKnown() ? START_KNOWN : 0)
                | (message.isSizeKnown() ? SIZE_KNOWN : 0)
                | (message.wasResent() ? RESENT : 0)
                | (mtu << MTU_SHIFT);
        return place;
    }

    public int rows() {
        return rows;
    }

    /** Whether it should be drained before the next is added. */
    public boolean isFull() {
        return rows == order.length
                && (rows == MOST_ROWS || rows >= Math.max(FEWEST_ROWS, ROWS_FOR_A_FLOW * flows.size()));
    }

    private void grow() {
        words = Arrays.copyOf(words, 4 * words.length);
        flowOfRow = Arrays.copyOf(flowOfRow, 4 * rows);
        order = new int[4 * rows];
    }

    /** Hands all to the reader. */
    public void drain() {
        int[] ends = sortByFlow();
        for (int flow = 0; flow < ends.length; flow++) {
            read(flows.get(flow), flow == 0 ? 0 : ends[flow - 1], ends[flow]);
        }
        flows.clear();
        rows = 0;
    }

    /** Returns where the rows of each flow end in {@link #order}. */
    private int[] sortByFlow() {
        int[] places = new int[flows.size()];
        for (int row = 0; row < rows; row++) {
            places[flowOfRow[row]]++;
        }
        for (int flow = 0, start = 0; flow < places.length; flow++) {
            start += places[flow];
            places[flow] = start - places[flow];
        }
        for (int row = 0; row < rows; row++) {
            order[places[flowOfRow[row]]++] = WORDS * row;
        }
        return places;
    }

    private void read(F flow, int from, int to) {
        for (int i = from; i < to; i++) {
            loaded += words[order[i]] + words[order[i] + FACTS]; // These cache misses overlap.
        }
        for (int i = from; i < to; i++) {
            at = order[i];
            reader.accept(flow, this);
        }
    }

    public long time() {
        return words[at + TIME];
    }

    public long lastTime() {
        return words[at + LAST_TIME];
    }

    public long replyTime() {
        return words[at + REPLY_TIME];
    }

    public long latency() {
        return words[at + LATENCY];
    }

    public long size() {
        return words[at + SIZE];
    }

    /** From its first request packet to its last. */
    public long psnsAfterFirst() {
        return words[at + PACKETS_AND_PAYLOAD] >>> Integer.SIZE;
    }

    public int largestPayload() {
        return (int) words[at + PACKETS_AND_PAYLOAD];
    }

    public Kind kind() {
        return KINDS[facts() & 0xF];
    }

    public Message.Outcome outcome() {
        return OUTCOMES[(facts() >> 4) & 0xF];
    }

    public boolean isStartKnown() {
        return (facts() & START_KNOWN) != 0;
    }

    public boolean isSizeKnown() {
        return (facts() & SIZE_KNOWN) != 0;
    }

    public boolean wasResent() {
        return (facts() & RESENT) != 0;
    }

    /** As far as it was known by then, or 0. */
    public int mtu() {
        return facts() >> MTU_SHIFT;
    }

    private int facts() {
        return (int) words[at + FACTS];
    }
}
