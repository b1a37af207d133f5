package io.roce4j.analyzer.internal.decode;

import io.netty.util.NetUtil;
import io.roce4j.codec.FrameView;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** A host, as a GID: an IPv4 address is ::ffff:a.b.c.d. */
public record Address(long high, long low) {
    private static final long GOLDEN = 0x9E37_79B9_7F4A_7C15L;

    public static Address sourceOf(Packet packet) {
        return new Address(packet.sourceHigh, packet.sourceLow);
    }

    public static Address destinationOf(Packet packet) {
        return new Address(packet.destinationHigh, packet.destinationLow);
    }

    static Address sourceOf(FrameView frame) {
        return new Address(frame.sourceHigh(), frame.sourceLow());
    }

    static Address destinationOf(FrameView frame) {
        return new Address(frame.destinationHigh(), frame.destinationLow());
    }

    /** Folds one more value into a hash whose high bits are the well-mixed ones. */
    public static long mix(long hash, long value) {
        return (Long.rotateLeft(hash, 27) ^ value) * GOLDEN;
    }

    public boolean isIpv4() {
        return high == 0 && low >>> Integer.SIZE == 0xFFFF;
    }

    public long hash() {
        return mix(mix(GOLDEN, high), low);
    }

    public static long hashOfDirection(Address source, Address destination) {
        return mix(source.hash(), destination.hash());
    }

    InetAddress toInetAddress(boolean ipv6) {
        try {
            return ipv6 ? Inet6Address.getByAddress(null, bytes(), -1) : InetAddress.getByAddress(bytes());
        } catch (UnknownHostException impossible) {
            throw new IllegalStateException("sixteen bytes are always an address", impossible);
        }
    }

    private byte[] bytes() {
        return ByteBuffer.allocate(16).putLong(high).putLong(low).array();
    }

    @Override
    public String toString() {
        if (isIpv4()) {
            // NetUtil's first use lists the machine's interfaces, which an IPv4 capture need not wait for.
            return toInetAddress(false).getHostAddress();
        }
        return NetUtil.bytesToIpAddress(bytes());
    }
}
