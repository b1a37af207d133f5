package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Batch;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Audience;
import io.roce4j.analyzer.internal.pairing.Shards;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Arrival;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One thread's way through the stages. It keeps a batch from reading to the last subscriber, while the frames are in
 * its cache, and follows the thread with the batch before it through pairing and then through each shard. So every
 * shard sees its packets in the capture's order, however many threads there are.
 */
final class Worker implements Shards {
    /** The stages that take batches in order. */
    static final class Turnstiles {
        private final Turnstile pairing = new Turnstile();
        private final List<Turnstile> shards =
                Stream.generate(Turnstile::new).limit(Allowance.SHARDS).toList();

        void abandon() {
            pairing.abandon();
            shards.forEach(Turnstile::abandon);
        }
    }

    /** The packets of the batch that wait for one shard. */
    private static final class Queue {
        private Sequencer[] sequencers = new Sequencer[16];
        private Packet[] packets = new Packet[16];
        private int size;

        void add(Sequencer sequencer, Packet packet) {
            if (size == packets.length) {
                sequencers = Arrays.copyOf(sequencers, 2 * size);
                packets = Arrays.copyOf(packets, 2 * size);
            }
            sequencers[size] = sequencer;
            packets[size++] = packet;
        }

        void run() {
            for (int i = 0; i < size; i++) {
                sequencers[i].accept(packets[i]);
            }
            size = 0;
        }
    }

    private final Batch batch = new Batch();
    private final Decoder decoder = new Decoder(batch);
    private final Queue[] queues =
            Stream.generate(Queue::new).limit(Allowance.SHARDS).toArray(Queue[]::new);
    private final Audience audience;

    private Turnstiles turnstiles = new Turnstiles();
    private long ordinal;

    /** All earlier packets have been taken, and the rest of the batch goes straight to its sequencers. */
    private boolean caughtUp;

    private Arrival arrival = Arrival.NEW;

    Worker(Audience audience) {
        this.audience = audience;
    }

    Batch batch() {
        return batch;
    }

    Decoder decoder() {
        return decoder;
    }

    /** What the last packet that went straight to its sequencer turned out to be. Asking forgets it. */
    Arrival takeArrival() {
        Arrival last = arrival;
        arrival = Arrival.NEW;
        return last;
    }

    /** Runs the batch, as the one with an ordinal among those of all threads. */
    void run(Turnstiles order, long batchOrdinal, Consumer<Worker> pairing) {
        turnstiles = order;
        ordinal = batchOrdinal;
        caughtUp = false;
        decoder.decode();
        order.pairing.await(ordinal);
        pairing.accept(this);
        audience.tell();
        order.pairing.pass(ordinal);
        for (int shard = 0; shard < queues.length; shard++) {
            order.shards.get(shard).await(ordinal);
            queues[shard].run();
            audience.tell();
            order.shards.get(shard).pass(ordinal);
        }
    }

    /** For a thread that has the analysis to itself, and so need wait for no turn. */
    Worker alone() {
        caughtUp = true;
        return this;
    }

    @Override
    public void deliver(Sequencer sequencer, int shard, Packet packet) {
        if (caughtUp) {
            arrival = sequencer.accept(packet);
        } else {
            queues[shard].add(sequencer, packet);
        }
    }

    @Override
    public void catchUp() {
        for (int shard = 0; !caughtUp && shard < queues.length; shard++) {
            turnstiles.shards.get(shard).await(ordinal);
            queues[shard].run();
        }
        caughtUp = true;
    }
}
