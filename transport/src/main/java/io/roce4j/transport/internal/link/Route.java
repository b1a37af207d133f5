package io.roce4j.transport.internal.link;

import io.netty.util.NetUtil;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.internal.Checks;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * A path, prepared for sending.
 *
 * @param path where it leads
 * @param sourcePort the UDP port that packets leave from
 * @param icrc the ICRC of packets on it
 * @param damages whether its packets were damaged on purpose, so that even a device in this process must check them
 */
public record Route(AddressVector path, int sourcePort, DatagramIcrc icrc, boolean damages) {
    /** Prepares {@code path} for packets from {@code source}. */
    public static Route of(InetAddress source, int sourcePort, AddressVector path) {
        if (source instanceof Inet4Address != path.destination() instanceof Inet4Address) {
            throw Checks.invalid(NetUtil.toAddressString(source) + " cannot reach "
                    + NetUtil.toAddressString(path.destination()) + ": one is IPv4 and the other IPv6");
        }
        InetSocketAddress target = new InetSocketAddress(path.destination(), PacketView.UDP_PORT);
        return new Route(path, sourcePort, new DatagramIcrc(new InetSocketAddress(source, sourcePort), target), false);
    }

    /** Returns the route of a packet that a fault has changed. */
    public Route after(Arrival changed) {
        return new Route(
                new AddressVector(path.destination(), changed.trafficClass, path.hopLimit()),
                sourcePort,
                icrc,
                changed.knowledge == Arrival.Knowledge.DAMAGED);
    }
}
