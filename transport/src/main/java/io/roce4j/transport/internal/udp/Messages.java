package io.roce4j.transport.internal.udp;

import io.roce4j.transport.AddressVector;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.os.Libc;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/**
 * An array of Linux's {@code struct mmsghdr}, each with room for its socket address and its control messages. The
 * layouts are those of x86-64 and AArch64, which agree.
 */
final class Messages {
    static final int IOVEC_SIZE = 16;

    private static final int SIZE = 64;
    private static final int NAME_LENGTH = 8;
    private static final int IOV = 16;
    private static final int IOV_COUNT = 24;
    private static final int CONTROL = 32;
    private static final int CONTROL_LENGTH = 40;

    private static final int NAME_ROOM = 32;

    /** A {@code struct cmsghdr} is a length, a level and a type. None that we use has more data than an int. */
    private static final int CMSG_HEADER = 16;

    private static final int CMSG_SPACE = 24;
    private static final int CONTROL_ROOM = 4 * CMSG_SPACE;

    private final ByteBuffer memory;
    private final long address;
    private final int count;
    private final boolean ipv4;

    Messages(int count, InetAddress family) {
        this.count = count;
        ipv4 = family instanceof Inet4Address;
        memory = Libc.struct(count * (SIZE + NAME_ROOM + CONTROL_ROOM));
        address = Libc.addressOf(memory);
        for (int i = 0; i < count; i++) {
            memory.putLong(i * SIZE, address + name(i)).putLong(i * SIZE + CONTROL, address + name(i) + NAME_ROOM);
        }
    }

    long address(int message) {
        return address + (long) message * SIZE;
    }

    void setVectors(int message, long vectors, int vectorCount) {
        memory.putLong(message * SIZE + IOV, vectors).putLong(message * SIZE + IOV_COUNT, vectorCount);
    }

    /** Says where a message goes and what its IP header holds. A segment size above 0 has the kernel split it. */
    void prepareSend(int message, byte[] target, AddressVector path, int segmentSize) {
        memory.put(name(message), target).putInt(message * SIZE + NAME_LENGTH, target.length);
        int first = name(message) + NAME_ROOM;
        int level = ipv4 ? Sockets.IPPROTO_IP : Sockets.IPPROTO_IPV6;
        int end = control(first, level, ipv4 ? Sockets.IP_TOS : Sockets.IPV6_TCLASS, Integer.BYTES);
        memory.putInt(first + CMSG_HEADER, path.trafficClass()).putInt(end + CMSG_HEADER, path.hopLimit());
        end = control(end, level, ipv4 ? Sockets.IP_TTL : Sockets.IPV6_HOPLIMIT, Integer.BYTES);
        if (segmentSize > 0) {
            memory.putShort(end + CMSG_HEADER, (short) segmentSize);
            end = control(end, Sockets.IPPROTO_UDP, Sockets.UDP_SEGMENT, Short.BYTES);
        }
        memory.putLong(message * SIZE + CONTROL_LENGTH, end - first);
    }

    /** Readies the first message for {@code recvmsg}, which shortens these lengths. */
    void prepareReceive() {
        memory.putInt(NAME_LENGTH, NAME_ROOM).putLong(CONTROL_LENGTH, CONTROL_ROOM);
    }

    /** Copies the sender's address, of the length of {@code into}. */
    void sender(byte[] into) {
        memory.get(name(0) + (ipv4 ? 4 : 8), into);
    }

    int senderPort() {
        return (memory.get(name(0) + 2) & 0xFF) << 8 | (memory.get(name(0) + 3) & 0xFF);
    }

    /** Gives {@code arrival} its traffic class and hop limit, and returns the size of packets that the kernel joined, or 0. */
    int readControl(Arrival arrival) {
        int segmentSize = 0;
        int first = name(0) + NAME_ROOM;
        for (int at = first; at < first + memory.getLong(CONTROL_LENGTH); at += CMSG_SPACE) {
            int type = memory.getInt(at + 12);
            int value = memory.getLong(at) == CMSG_HEADER + 1
                    ? memory.get(at + CMSG_HEADER) & 0xFF
                    : memory.getInt(at + CMSG_HEADER);
            // The types that were asked for differ even across levels.
            switch (type) {
                case Sockets.UDP_GRO -> segmentSize = value;
                case Sockets.IP_TOS, Sockets.IPV6_TCLASS -> arrival.trafficClass = value;
                case Sockets.IP_TTL, Sockets.IPV6_HOPLIMIT -> arrival.hopLimit = value;
                default -> {}
            }
        }
        return segmentSize;
    }

    private int control(int at, int level, int type, int length) {
        memory.putLong(at, CMSG_HEADER + length).putInt(at + 8, level).putInt(at + 12, type);
        return at + CMSG_SPACE;
    }

    private int name(int message) {
        return count * SIZE + message * (NAME_ROOM + CONTROL_ROOM);
    }
}
