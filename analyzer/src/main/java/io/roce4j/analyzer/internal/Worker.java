package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Batch;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.pairing.Shards;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Arrival;
import io.roce4j.analyzer.internal.sequence.Prefetcher;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A batch of frames on its way through the stages, with the packets that wait for each shard. It is used again and again. */
final class Worker implements Shards {
    private static final class Queue {
        Sequencer[] sequencers = new Sequencer[16];
        Packet[] packets = new Packet[16];
        int size;

        void add(Sequencer sequencer, Packet packet) {
            if (size == packets.length) {
                sequencers = Arrays.copyOf(sequencers, 2 * size);
                packets = Arrays.copyOf(packets, 2 * size);
            }
            sequencers[size] = sequencer;
            packets[size++] = packet;
        }
    }

    private final Batch batch = new Batch();
    private final Decoder decoder = new Decoder(batch);
    private final Queue[] queues =
            Stream.generate(Queue::new).limit(Allowance.SHARDS).toArray(Queue[]::new);

    /** Null once all earlier packets have been taken, so that the rest of the batch goes straight to its sequencers. */
    private @Nullable Backlog before;

    private boolean crowded;
    private Arrival arrival = Arrival.NEW;

    Batch batch() {
        return batch;
    }

    Decoder decoder() {
        return decoder;
    }

    /** Says whether the connections are too many to stay in the cache. */
    void setCrowded(boolean tooMany) {
        crowded = tooMany;
    }

    /** What the last packet that went straight to its sequencer turned out to be. Asking forgets it. */
    Arrival takeArrival() {
        Arrival last = arrival;
        arrival = Arrival.NEW;
        return last;
    }

    /** For a batch that follows others. */
    Worker behind(Backlog backlog) {
        before = backlog;
        return this;
    }

    /** For a thread that has the analysis to itself. */
    Worker alone() {
        before = null;
        return this;
    }

    @Override
    public void deliver(Sequencer sequencer, int shard, Packet packet) {
        if (before == null) {
            arrival = sequencer.accept(packet);
        } else {
            queues[shard].add(sequencer, packet);
        }
    }

    @Override
    public void catchUp() {
        Backlog backlog = before;
        if (backlog != null) {
            backlog.finish();
            for (int shard = 0; shard < queues.length; shard++) {
                runShard(shard, backlog.prefetcherOf(shard));
            }
            before = null;
        }
    }

    void runShard(int shard, Prefetcher prefetcher) {
        Queue queue = queues[shard];
        Sequencer[] sequencers = queue.sequencers;
        Packet[] packets = queue.packets;
        int size = queue.size;
        for (int from = 0; from < size; from += Prefetcher.PACKETS) {
            int to = Math.min(size, from + Prefetcher.PACKETS);
            prefetcher.fetch(packets, from, to);
            if (crowded) {
                prefetcher.fetch(sequencers, from, to);
            }
            accept(sequencers, packets, from, to);
        }
        queue.size = 0;
    }

    private static void accept(Sequencer[] sequencers, Packet[] packets, int from, int to) {
        for (int i = from; i < to; i++) {
            sequencers[i].accept(packets[i]);
        }
    }
}
