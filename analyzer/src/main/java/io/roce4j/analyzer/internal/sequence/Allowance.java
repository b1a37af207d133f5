package io.roce4j.analyzer.internal.sequence;

/**
 * The memory that one flow has drawn for its windows and histograms. Each shard has a budget of its own, so what a flow
 * gets does not depend on the number of cores.
 */
public final class Allowance {
    public static final int SHARDS = 8;
    private static final long SHARD_BYTES = 16 << 20;

    /** What each shard has handed out. */
    private final long[] spent;

    private final Footprint footprint = new Footprint();
    private int shard;
    private long drawn;

    public Allowance(long[] spent) {
        this.spent = spent;
    }

    public Footprint footprint() {
        return footprint;
    }

    public int shard() {
        return shard;
    }

    /** For what keeps totals right. */
    public boolean draw(long bytes) {
        return draw(bytes, SHARD_BYTES);
    }

    /** For what only sharpens a detail, and must leave room for the rest. */
    public boolean drawIfPlenty(long bytes) {
        return draw(bytes, SHARD_BYTES / 2);
    }

    public void giveBack(long bytes) {
        drawn -= bytes;
        spent[shard] -= bytes;
    }

    void moveTo(int other) {
        // A new flow has drawn nothing, and is given its shard while other threads work there.
        if (drawn != 0) {
            spent[shard] -= drawn;
            spent[other] += drawn;
        }
        shard = other;
    }

    void close() {
        giveBack(drawn);
    }

    private boolean draw(long bytes, long limit) {
        if (spent[shard] + bytes > limit) {
            return false;
        }
        giveBack(-bytes);
        return true;
    }
}
