package io.roce4j.transport.internal.queue;

import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.Sge;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.memory.BufferList;
import io.roce4j.transport.internal.memory.KeyTable;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The posted receives of a queue pair or a shared receive queue. */
public final class ReceiveQueue implements Host.ReceiveSink {
    /** One posted receive. Its taker gives it back with {@link #recycle}. */
    public static final class Receive {
        public final BufferList buffers;
        public long id;

        private Receive(BufferList buffers) {
            this.buffers = buffers;
        }
    }

    private final KeyTable keys;
    private final ProtectionDomain domain;
    private final int depth;
    private final int maxSge;
    private final Runnable onTake;
    private final ArrayDeque<Receive> posted = new ArrayDeque<>();
    private final ArrayDeque<Receive> spare = new ArrayDeque<>();
    private Consumer<Host.ReceiveSink> source = sink -> {};

    /** Creates an empty queue that calls {@code onTake} after each receive is taken. */
    public ReceiveQueue(KeyTable keys, ProtectionDomain domain, int depth, int maxSge, Runnable onTake) {
        this.keys = keys;
        this.domain = domain;
        this.depth = depth;
        this.maxSge = maxSge;
        this.onTake = onTake;
    }

    /** Names whom to ask for a receive when there is none. */
    public void feedFrom(Consumer<Host.ReceiveSink> newSource) {
        source = newSource;
    }

    /** Checks and adds a receive. */
    @Override
    public void post(long id, Sge[] buffers) {
        if (buffers.length > maxSge) {
            throw Checks.invalid("the receive has " + buffers.length + " entries, but its queue allows " + maxSge);
        }
        if (posted.size() == depth) {
            throw new VerbsException(VerbsException.Reason.FULL, "the receive queue is full: its depth is " + depth);
        }
        List<Sge> entries = List.of(buffers);
        Receive receive = spare.isEmpty() ? new Receive(new BufferList(keys, domain)) : spare.removeLast();
        receive.id = id;
        receive.buffers.set(entries);
        posted.addLast(receive);
    }

    /** Returns the oldest receive, or null, and leaves it there. */
    public @Nullable Receive peek() {
        if (posted.isEmpty()) {
            source.accept(this);
        }
        return posted.peekFirst();
    }

    /** Removes and returns the oldest receive, or null. */
    public @Nullable Receive take() {
        Receive receive = peek();
        if (receive != null) {
            posted.removeFirst();
            onTake.run();
        }
        return receive;
    }

    /** Takes back a receive that has ended. */
    public void recycle(Receive receive) {
        spare.addLast(receive);
    }

    /** Returns the number of receives that wait. */
    public int size() {
        return posted.size();
    }

    /** Discards every receive. */
    public void clear() {
        posted.clear();
    }
}
