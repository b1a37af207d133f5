package io.roce4j.run.internal.link;

import io.netty.util.NetUtil;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Device;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * The one port of a device, as programs see it.
 *
 * @param index the number in the device's name
 * @param mtu the active MTU in bytes
 * @param onUdp whether it reaches beyond this run
 * @param neighbours the addresses of all the run's devices
 */
public record Port(
        int index, InetAddress address, String interfaceName, int mtu, boolean onUdp, List<InetAddress> neighbours) {
    public static final int NUMBER = 1;
    public static final int GID_LENGTH = 16;

    /** Both are the address: index 1 as on rxe, and index 0 for the programs that take it unasked. */
    public static final int GIDS = 2;

    /** The rest is empty, as on any adapter. */
    public static final int GID_TABLE_LENGTH = 8;

    /** A connection manager, and GIDs that are IP addresses. */
    public static final int CAPABILITIES = 1 << 16 | 1 << 26;

    private static final int DEFAULT_HOP_LIMIT = 64;

    public static Port of(List<Device> devices, int index, boolean onUdp) throws IOException {
        Device device = devices.get(index);
        // Linux answers for all of 127.0.0.0/8, though lo lists one address.
        NetworkInterface link =
                device.address().isLoopbackAddress() ? null : NetworkInterface.getByInetAddress(device.address());
        return new Port(
                index,
                device.address(),
                link == null ? "lo" : link.getName(),
                device.activeMtu(),
                onUdp,
                devices.stream().map(Device::address).toList());
    }

    public String deviceName() {
        return "rxe" + index;
    }

    /** Returns the GID of an address, which for IPv4 is its mapped form. */
    public static byte[] gid(InetAddress address) {
        ByteBuffer gid = ByteBuffer.allocate(GID_LENGTH).putShort(10, (short) -1);
        return gid.put(GID_LENGTH - address.getAddress().length, address.getAddress())
                .array();
    }

    /** Returns the address that has these 4 or 16 bytes. */
    public static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Returns the node GUID: locally administered, and the same whenever the address is. */
    public byte[] guid() {
        byte[] guid = Arrays.copyOfRange(gid(address), Long.BYTES, GID_LENGTH);
        guid[0] = 2;
        return guid;
    }

    /** Returns the way to a GID. A hop limit of 0, which many programs leave, becomes the usual one. */
    public AddressVector path(byte[] gid, int trafficClass, int hopLimit) {
        InetAddress destination = gid[0] == -1 ? group(gid) : address(gid);
        requireReachable(destination);
        return new AddressVector(destination, trafficClass, hopLimit == 0 ? DEFAULT_HOP_LIMIT : hopLimit);
    }

    /** Returns the IP group for a multicast GID. One in InfiniBand's form becomes 239.x.y.z on IPv4. */
    public InetAddress group(byte[] gid) {
        if (gid[0] != -1 || !(address instanceof Inet4Address)) {
            return address(gid);
        }
        byte[] tail = Arrays.copyOfRange(gid, GID_LENGTH - Integer.BYTES, GID_LENGTH);
        tail[0] = address(tail).isMulticastAddress() ? tail[0] : (byte) 239;
        return address(tail);
    }

    /** Throws unless packets can go from here to {@code destination}. */
    public void requireReachable(InetAddress destination) {
        String name = NetUtil.toAddressString(destination);
        Errno.require(!destination.isAnyLocalAddress(), "the destination GID is zero");
        if (!onUdp && !neighbours.contains(destination) && !destination.isMulticastAddress()) {
            throw new Errno(
                    Libc.ENETUNREACH,
                    name
                            + " is not in this run, whose device is private: to reach another run, program or host, give roce run --bind an address of this machine");
        }
        if (destination.getClass() != address.getClass()
                || (address.isLoopbackAddress()
                        && !destination.isLoopbackAddress()
                        && !destination.isMulticastAddress())) {
            throw new Errno(
                    Libc.ENETUNREACH,
                    name + " cannot be reached from " + NetUtil.toAddressString(address)
                            + ": give roce run --bind this machine's address on that network");
        }
    }
}
