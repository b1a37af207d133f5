package io.roce4j.transport.internal.verbs;

import io.roce4j.transport.Access;
import io.roce4j.transport.AddressHandle;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.WindowType;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.queue.SoftCompletionQueue;
import io.roce4j.transport.internal.queue.SoftSharedReceiveQueue;
import io.roce4j.transport.internal.requester.SoftAddressHandle;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;

/** A protection domain. */
final class SoftDomain extends DeviceObject implements ProtectionDomain {
    private final SoftDevice device;

    SoftDomain(Engine engine, SoftDevice device) {
        super(engine, "protection domain");
        this.device = device;
    }

    @Override
    public SoftDevice device() {
        return device;
    }

    @Override
    public MemoryRegion register(Memory memory, long address, Set<Access> access) {
        return get(() -> device.keys.register(this, memory, address, access, OptionalInt.empty()));
    }

    @Override
    public MemoryRegion register(Memory memory, long address, Set<Access> access, int key) {
        return get(() -> device.keys.register(this, memory, address, access, OptionalInt.of(key)));
    }

    @Override
    public MemoryRegion register(Memory memory, Set<Access> access) {
        return get(() -> register(memory, device.keys.chooseAddress(memory.length()), access));
    }

    @Override
    public MemoryWindow allocateWindow(WindowType type) {
        return get(() -> device.keys.allocateWindow(this, Objects.requireNonNull(type)));
    }

    @Override
    public QueuePair createQueuePair(QpConfig config) {
        return get(() -> {
            of(engine, SoftCompletionQueue.class, config.sendCq());
            of(engine, SoftCompletionQueue.class, config.receiveCq());
            config.sharedReceiveQueue().ifPresent(shared -> of(engine, SoftSharedReceiveQueue.class, shared));
            return device.dispatcher.add(
                    config.number(), number -> new SoftQueuePair(engine, this, config.copy(), number));
        });
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSge) {
        Checks.inRange("the depth of a shared receive queue", depth, 1, DeviceLimits.MAX_QUEUE_DEPTH);
        Checks.inRange("the entries of a receive", maxSge, 0, DeviceLimits.MAX_SGE);
        return get(() -> new SoftSharedReceiveQueue(engine, device.keys, this, depth, maxSge));
    }

    @Override
    public AddressHandle createAddressHandle(AddressVector path) {
        return get(() -> new SoftAddressHandle(engine, this, engine.outbox.route(path)));
    }
}
