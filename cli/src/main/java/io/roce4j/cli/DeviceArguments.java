package io.roce4j.cli;

import io.roce4j.codec.Mtu;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the commands that run one device on UDP. */
final class DeviceArguments {
    private static final int MAX_PORT = 65_535;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description = "This machine's address to use. Default: a free one on loopback, from 127.0.0.1 on.")
    private @Nullable InetAddress bind;

    @Option(names = "--pcap", paramLabel = "FILE", description = "Record the RoCE packets as pcapng.")
    private @Nullable Path pcap;

    /** Checks that a peer can be reached from the address to bind, and adds the port. */
    InetSocketAddress reach(InetAddress peer, int port) {
        InetAddress local = bind == null ? InetAddress.getLoopbackAddress() : bind;
        String name = peer.getHostAddress();
        if (local.isLoopbackAddress() && !peer.isLoopbackAddress()) {
            throw new IllegalArgumentException(
                    name + " cannot be reached from loopback: give --bind this machine's address on that network");
        }
        if (local.getClass() != peer.getClass()) {
            throw new IllegalArgumentException("--bind and " + name + " must both be IPv4 or both IPv6");
        }
        if (peer.equals(bind)) {
            throw new IllegalArgumentException(
                    "each side needs an address of its own, such as 127.0.0.1 and 127.0.0.2");
        }
        return new InetSocketAddress(peer, port(port));
    }

    static int port(int port) {
        if (port < 0 || port > MAX_PORT) {
            throw new IllegalArgumentException("--port must be from 0 to " + MAX_PORT + ", not " + port);
        }
        return port;
    }

    /** Returns the path MTU that was asked for, or else the link's. */
    static int pathMtu(@Nullable Integer asked, Device device) {
        int most = device.activeMtu();
        if (asked != null && Mtu.require(asked) > most) {
            throw new IllegalArgumentException("a path MTU of " + asked + " is above the " + most + " that the link of "
                    + device.address().getHostAddress() + " carries: give --mtu " + most
                    + ", or raise the interface's MTU on the whole path");
        }
        return asked == null ? most : asked;
    }

    Device open(DeviceOptions options) throws IOException {
        if (pcap != null) {

            options.recordTo(pcap);
        }
        return bind == null ? Device.openLoopback(options) : Device.open(bind, options);
    }
}
