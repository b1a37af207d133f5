package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Device;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.host.Host;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * What all contexts share.
 *
 * @param eventHandlers who gets the async events of each of the transport's objects
 */
public record VerbsDevice(
        Device device,
        Host host,
        Port port,
        Epoll epoll,
        Explainer explainer,
        Map<Resource, Consumer<AsyncEvent.Type>> eventHandlers) {
    /** Takes over the async events of {@code device}. */
    public static VerbsDevice of(Device device, Port port, Epoll epoll, Explainer explainer) {
        Map<Resource, Consumer<AsyncEvent.Type>> handlers = new HashMap<>();
        Host host = Host.of(device);
        host.divertEvents(
                event -> handlers.getOrDefault(event.source(), type -> {}).accept(event.type()));
        return new VerbsDevice(device, host, port, epoll, explainer, handlers);
    }

    /** Opens {@code /dev/infiniband/uverbs0}, for which the program has made the file {@code fd}. */
    public DeviceFile open(int fd) {
        SharedFile file = new SharedFile(fd);
        return new VerbsFile(new Context(this, file, new EventPipe(epoll, EventSource.ASYNC_EVENT_SIZE)));
    }
}
