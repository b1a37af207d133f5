package io.roce4j.run.internal.verbs;

import io.netty.util.NetUtil;
import io.roce4j.run.RunStatus;
import io.roce4j.run.internal.check.Checker;
import io.roce4j.run.internal.check.Keys;
import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.fault.VerbFaults;
import io.roce4j.run.internal.link.Adapter;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Device;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.host.Host;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** What all contexts of one device share. */
public final class VerbsDevice {
    // enum ibv_event_type
    private static final int DEVICE_FATAL = 8;
    private static final int PORT_ACTIVE = 9;
    private static final int PORT_ERROR = 10;

    public final Adapter adapter;

    final Device device;
    final Host host;
    final Port port;
    final Services services;
    final Keys keys;
    /** Who gets the async events of each of the transport's objects. */
    final Map<Resource, Consumer<AsyncEvent.Type>> eventHandlers = new HashMap<>();

    final Set<Context> contexts = new LinkedHashSet<>();
    boolean up = true;
    boolean broken;

    /** What the devices of a run share. */
    public record Services(
            Epoll epoll, Explainer explainer, BusyQueues busyQueues, Checker checker, VerbFaults faults) {}

    /** Takes over the async events of {@code adapter}. */
    public VerbsDevice(Adapter adapter, Services services) {
        this.adapter = adapter;
        this.services = services;
        device = adapter.device();
        host = adapter.host();
        port = adapter.port();
        keys = services.checker.keysAt(port.address());
        host.divertEvents(
                event -> eventHandlers.getOrDefault(event.source(), type -> {}).accept(event.type()));
    }

    /** Opens the device's file in {@code /dev/infiniband}. */
    public DeviceFile open() {
        SharedFile file = new SharedFile();
        try {
            return new VerbsFile(new Context(this, file), file);
        } catch (Errno e) {
            file.close();
            services.explainer.say("ibv_open_device failed: " + e.getMessage());
            throw e;
        }
    }

    public boolean isUp() {
        return up;
    }

    /** Shows the port as up or down, and tells every context. */
    public void setUp(boolean active) {
        up = active;
        contexts.forEach(context -> context.eventsOf(Port.NUMBER).raise(active ? PORT_ACTIVE : PORT_ERROR));
    }

    /** Fails the device, after which verbs can only destroy, or lets new work start again. */
    public void setBroken(boolean fatal) {
        broken = fatal;
        if (fatal) {
            contexts.forEach(context -> context.eventsOf(0).raise(DEVICE_FATAL));
            queuePairs().filter(RingQueuePair::isInUse).toList().forEach(RingQueuePair::flush);
        }
    }

    /** Fails the queue pairs in use whose numbers are {@code chosen}, and tells whether there were any. */
    public boolean failQueuePairs(IntPredicate chosen, String why) {
        List<RingQueuePair> pairs = queuePairs()
                .filter(pair -> pair.isInUse() && chosen.test(pair.qp.number()))
                .toList();
        pairs.forEach(pair -> host.fail(pair.qp, why));
        return !pairs.isEmpty();
    }

    /** Tells the preloaded libraries which verbs must now ask before they run. */
    public void showVerbFaults() {
        contexts.forEach(Context::showVerbFaults);
    }

    /** Returns the state of the device and its queue pairs. */
    public RunStatus.Device status() {
        return new RunStatus.Device(
                port.deviceName(),
                NetUtil.toAddressString(port.address()),
                broken ? "FATAL" : up ? "ACTIVE" : "DOWN",
                queuePairs()
                        .map(RingQueuePair::status)
                        .sorted(Comparator.comparingInt(RunStatus.QueuePair::number))
                        .toList());
    }

    private Stream<RingQueuePair> queuePairs() {
        return contexts.stream().flatMap(context -> context.queuePairs.all().stream());
    }
}
