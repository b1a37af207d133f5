package io.roce4j.transport.internal.queue;

import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.Sge;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.memory.KeyTable;

/** A shared receive queue. */
public final class SoftSharedReceiveQueue extends DeviceObject implements SharedReceiveQueue {
    public final ReceiveQueue receives;
    private final int depth;
    private int limit;

    /** Creates an empty queue. */
    public SoftSharedReceiveQueue(Engine engine, KeyTable keys, ProtectionDomain domain, int depth, int maxSge) {
        super(engine, "shared receive queue");
        this.depth = depth;
        receives = new ReceiveQueue(keys, domain, depth, maxSge, this::checkLimit);
        use((DeviceObject) domain);
    }

    @Override
    public void postReceive(long id, Sge... buffers) {
        run(() -> receives.post(id, buffers));
    }

    @Override
    public void armLimit(int newLimit) {
        run(() -> limit = Checks.inRange("the limit", newLimit, 0, depth));
    }

    @Override
    public int limit() {
        return get(() -> limit);
    }

    @Override
    public int size() {
        return get(receives::size);
    }

    private void checkLimit() {
        if (receives.size() < limit) {
            limit = 0;
            engine.raise(AsyncEvent.Type.SRQ_LIMIT_REACHED, this);
        }
    }
}
