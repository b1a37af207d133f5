package io.roce4j.run.internal.link;

import io.roce4j.transport.Device;
import io.roce4j.transport.internal.host.Host;

/** One of the run's devices, with its two faces. */
public record Adapter(Device device, Port port) {
    public Host host() {
        return Host.of(device);
    }
}
