package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.findings.Audience;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Prefetcher;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * The batches that pairing has finished, and how far each shard has come through them. So every shard sees its packets
 * in the capture's order, whichever threads run it.
 */
final class Backlog {
    /** More than can be in use at once. */
    private static final int BATCHES = 4 * Allowance.SHARDS;

    private static final class Shard {
        final ReentrantLock lock = new ReentrantLock();
        final Prefetcher prefetcher = new Prefetcher();
        volatile long next;
    }

    private final Audience audience;
    private final Worker[] batches = new Worker[BATCHES];
    private final Shard[] shards =
            Stream.generate(Shard::new).limit(Allowance.SHARDS).toArray(Shard[]::new);
    private volatile long published;

    Backlog(Audience audience) {
        this.audience = audience;
    }

    /** Only the thread whose turn it is at pairing calls this. */
    void publish(Worker batch, long ordinal) {
        batches[(int) (ordinal % BATCHES)] = batch;
        published = ordinal + 1;
    }

    /** Runs one thread's own shards, whose state is in its core's cache, unless another thread is at them. */
    void runShareOf(int thread, int threads) {
        for (int shard = thread; shard < shards.length; shard += threads) {
            if (shards[shard].next < published && shards[shard].lock.tryLock()) {
                runLocked(shard, published);
            }
        }
    }

    /** Returns when all shards are through the batches before an ordinal. */
    void finishBefore(long ordinal) {
        for (int shard = 0; shard < shards.length; shard++) {
            if (shards[shard].next < ordinal) {
                shards[shard].lock.lock();
                runLocked(shard, ordinal);
            }
        }
    }

    void finish() {
        finishBefore(published);
    }

    Prefetcher prefetcherOf(int shard) {
        return shards[shard].prefetcher;
    }

    private void runLocked(int index, long end) {
        Shard shard = shards[index];
        try {
            for (long ordinal = shard.next; ordinal < end; ordinal++) {
                batches[(int) (ordinal % BATCHES)].runShard(index, shard.prefetcher);
                audience.tell();
                shard.next = ordinal + 1;
            }
        } finally {
            shard.lock.unlock();
        }
    }
}
