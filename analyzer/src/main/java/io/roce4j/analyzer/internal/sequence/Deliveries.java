package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;

/**
 * Takes packets from pairing to their sequencers. A batch is followed on a thread of its own while the next ones are
 * paired, or else by the caller; the order within a connection is the same, and so is the result.
 */
public final class Deliveries {
    /** With this many batches waiting, the follower seldom runs dry. */
    public static final int MOST_AHEAD = 3;

    private record Handed(DeliveryBatch batch, CompletableFuture<?> followed, Runnable then) {}

    private final LongConsumer atHand;
    private final Queue<Handed> handed = new ArrayDeque<>();
    private final Queue<DeliveryBatch> free = new ArrayDeque<>();
    private DeliveryBatch current;
    private long frame;

    /** {@code atHand} hears, before each step of the sequencers and after the last, the frame to which it is due. */
    public Deliveries(LongConsumer atHand) {
        this.atHand = atHand;
        current = new DeliveryBatch(atHand);
    }

    /** Says which frame pairing has come to. */
    public void moveTo(long number) {
        frame = number;
    }

    public void add(Sequencer sequencer, int connection, Packet packet) {
        current.add(sequencer, connection, packet, frame);
    }

    /** Changes sequencers after all packets so far, and before any later one. */
    public void later(Runnable change) {
        current.add(change, frame);
    }

    /** Keeps the packets of all connections from passing this point in either direction. */
    public void keepOrder() {
        later(() -> {});
    }

    /** Follows all that wait. Until it adds more, the caller may then touch any sequencer. */
    public void flush() {
        awaitHanded(0);
        current.run();
        atHand.accept(frame);
    }

    /** Ends a batch. {@code then} runs on the caller's thread once that is followed, within this call or a later one. */
    public void handOver(Executor follower, Runnable then) {
        DeliveryBatch batch = current;
        keepOrder();
        current = free.isEmpty() ? new DeliveryBatch(atHand) : free.remove();
        handed.add(new Handed(batch, CompletableFuture.runAsync(batch::run, follower), then));
        awaitHanded(MOST_AHEAD);
    }

    /** Returns when no more than so many of the batches that were handed over are unfinished. */
    public void awaitHanded(int most) {
        while (handed.size() > most
                || (!handed.isEmpty() && handed.element().followed().isDone())) {
            Handed oldest = handed.remove();
            try {
                oldest.followed().join();
            } catch (CompletionException e) {
                if (e.getCause() instanceof Error error) {
                    throw error;
                }
                throw e.getCause() instanceof RuntimeException cause ? cause : e;
            }
            free.add(oldest.batch());
            oldest.then().run();
        }
    }
}
