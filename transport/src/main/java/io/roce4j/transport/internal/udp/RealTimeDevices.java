package io.roce4j.transport.internal.udp;

import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.internal.link.Addresses;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.LoopbackLink;
import io.roce4j.transport.internal.link.Unplugged;
import io.roce4j.transport.internal.verbs.SoftDevice;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** Opens devices that run in real time. Those of one call share a thread and a lock, and reach each other through memory. */
public final class RealTimeDevices {
    private static final int LAST_LOOPBACK_HOST = 254;

    private interface Plug {
        Link connect(InetAddress address, Poller poller) throws IOException;
    }

    private RealTimeDevices() {}

    /** Opens a device on UDP port 4791 of each address. */
    public static List<Device> onUdp(List<InetAddress> addresses, DeviceOptions options) throws IOException {
        return open(addresses, options, (address, poller) -> new UdpLink(address, options, poller));
    }

    /** Opens devices without a socket, which reach only each other. */
    public static List<Device> unplugged(List<InetAddress> addresses, DeviceOptions options) throws IOException {
        return open(addresses, options, (address, poller) -> new Unplugged(address));
    }

    /** See {@link Device#openLoopback(DeviceOptions)}. */
    public static Device onFreeLoopback(DeviceOptions options) throws IOException {
        for (int host = 1; ; host++) {
            try {
                return onUdp(List.of(Addresses.of(new byte[] {127, 0, 0, (byte) host})), options)
                        .get(0);
            } catch (BindException taken) {
                if (host == LAST_LOOPBACK_HOST) {
                    throw taken;
                }
            }
        }
    }

    private static List<Device> open(List<InetAddress> addresses, DeviceOptions options, Plug plug) throws IOException {
        Poller poller = new Poller();
        List<LoopbackLink> links = new ArrayList<>();
        try {
            for (InetAddress address : addresses) {
                links.add(new LoopbackLink(plug.connect(address, poller), links));
            }
            RealTimeDriver driver = new RealTimeDriver(poller, links, options);
            List<Device> devices =
                    driver.engines().stream().<Device>map(SoftDevice::new).toList();
            driver.begin();
            return devices;
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            List.copyOf(links).forEach(Link::close);
            poller.close();
            throw e;
        }
    }
}
