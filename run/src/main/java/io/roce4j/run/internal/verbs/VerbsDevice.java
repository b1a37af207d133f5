package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.explain.Explainer;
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
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * What all contexts of one device share.
 *
 * @param eventHandlers who gets the async events of each of the transport's objects
 */
public record VerbsDevice(
        Device device,
        Host host,
        Port port,
        Epoll epoll,
        Explainer explainer,
        BusyQueues busyQueues,
        Map<Resource, Consumer<AsyncEvent.Type>> eventHandlers) {
    /** Takes over the async events of {@code adapter}. */
    public static VerbsDevice of(Adapter adapter, Epoll epoll, Explainer explainer, BusyQueues busyQueues) {
        Map<Resource, Consumer<AsyncEvent.Type>> handlers = new HashMap<>();
        adapter.host()
                .divertEvents(event ->
                        handlers.getOrDefault(event.source(), type -> {}).accept(event.type()));
        return new VerbsDevice(
                adapter.device(), adapter.host(), adapter.port(), epoll, explainer, busyQueues, handlers);
    }

    /** Opens the device's file in {@code /dev/infiniband}. */
    public DeviceFile open() {
        SharedFile file = new SharedFile();
        try {
            return new VerbsFile(new Context(this, file), file);
        } catch (Errno e) {
            file.close();
            explainer.say("ibv_open_device failed: " + e.getMessage());
            throw e;
        }
    }
}
