package io.roce4j.transport.internal.verbs;

import io.netty.util.NetUtil;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionChannel;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Device;
import io.roce4j.transport.PacketFault;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.ManagementPort;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.memory.KeyTable;
import io.roce4j.transport.internal.queue.SoftCompletionChannel;
import io.roce4j.transport.internal.queue.SoftCompletionQueue;
import io.roce4j.transport.internal.queue.SoftSharedReceiveQueue;
import io.roce4j.transport.internal.requester.PeerWindows;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A device, on whichever link and driver its engine has. */
public final class SoftDevice implements Device, Host, ManagementPort.Provider {
    final KeyTable keys;
    final PeerWindows windows;
    final Dispatcher dispatcher;
    final Engine engine;
    private final Management management;

    /** Creates a device that gets the packets of {@code engine}. */
    public SoftDevice(Engine engine) {
        this.engine = engine;
        keys = new KeyTable(engine);
        windows = new PeerWindows(engine);
        management = new Management(engine);
        dispatcher = new Dispatcher(engine, management);
        engine.deliverTo(dispatcher);
    }

    @Override
    public Management management() {
        return management;
    }

    @Override
    public InetAddress address() {
        return engine.link.address();
    }

    @Override
    public int activeMtu() {
        return engine.link.activeMtu();
    }

    @Override
    public ProtectionDomain allocateDomain() {
        return engine.locked(() -> new SoftDomain(engine, this));
    }

    @Override
    public CompletionQueue createCompletionQueue(int capacity) {
        return engine.locked(() -> new SoftCompletionQueue(engine, SoftCompletionQueue.checkCapacity(capacity), null));
    }

    @Override
    public CompletionQueue createCompletionQueue(int capacity, CompletionChannel channel) {
        return engine.locked(() -> new SoftCompletionQueue(
                engine,
                SoftCompletionQueue.checkCapacity(capacity),
                DeviceObject.of(engine, SoftCompletionChannel.class, channel)));
    }

    @Override
    public CompletionChannel createCompletionChannel() {
        return engine.locked(() -> new SoftCompletionChannel(engine));
    }

    @Override
    public List<AsyncEvent> drainEvents() {
        return engine.locked(() -> {
            engine.requireOpen();
            return engine.events.drain();
        });
    }

    @Override
    public Optional<AsyncEvent> awaitEvent(Duration timeout) throws InterruptedException {
        engine.lock();
        try {
            engine.await(() -> engine.events.size() > 0, timeout);
            return Optional.ofNullable(engine.events.poll());
        } finally {
            engine.unlock();
        }
    }

    @Override
    public Map<Counter, Long> counters() {
        return engine.locked(engine.counters::snapshot);
    }

    @Override
    public long nanoTime() {
        return engine.driver.now();
    }

    @Override
    public void progress() {
        engine.lock();
        try {
            engine.requireOpen();
            engine.driver.poll(() -> false);
        } finally {
            engine.unlock();
        }
    }

    @Override
    public CompletionQueue createCompletionQueue(CompletionSink sink) {
        return engine.locked(() -> new SoftCompletionQueue(engine, 1, null).divertTo(sink));
    }

    @Override
    public void feedReceives(Resource queue, Consumer<ReceiveSink> source) {
        engine.run(() -> (queue instanceof SoftQueuePair qp
                        ? qp.context.receives
                        : ((SoftSharedReceiveQueue) queue).receives)
                .feedFrom(source));
    }

    @Override
    public void divertEvents(Consumer<AsyncEvent> sink) {
        engine.run(() -> engine.eventSink = sink);
    }

    @Override
    public void tap(PacketTap tap) {
        engine.run(() -> engine.taps.set(tap));
    }

    @Override
    public void recordTo(Path file) throws IOException {
        engine.lock();
        try {
            engine.taps.recordTo(file);
        } finally {
            engine.unlock();
        }
    }

    @Override
    public void onSendFailure(Consumer<String> listener) {
        engine.run(() -> engine.outbox.onRefusal(listener));
    }

    @Override
    public long count(Counter counter) {
        return engine.counters.get(counter);
    }

    @Override
    public Progress inspect(QueuePair qp) {
        return engine.locked(((SoftQueuePair) qp)::progress);
    }

    @Override
    public void fail(QueuePair qp, String why) {
        engine.run(() -> ((SoftQueuePair) qp).context.fail(AsyncEvent.Type.QP_FATAL, why));
    }

    @Override
    public Runnable inject(PacketFault fault) {
        return engine.locked(() -> engine.faults.add(fault));
    }

    @Override
    public void listenForMads(BiConsumer<InetAddress, CmMessage> listener) {
        management.listen(listener::accept);
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        return management.schedule(delayNanos, task);
    }

    @Override
    public void serve(int fd, BooleanSupplier work) {
        engine.run(() -> engine.driver.serve(fd, work));
    }

    @Override
    public void run(Runnable action) {
        engine.run(action);
    }

    @Override
    public void close() {
        engine.run(engine::close);
    }

    @Override
    public String toString() {
        return "Device[" + NetUtil.toAddressString(address()) + "]";
    }
}
