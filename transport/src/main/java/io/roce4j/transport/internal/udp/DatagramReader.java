package io.roce4j.transport.internal.udp;

import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import io.roce4j.transport.internal.link.Addresses;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.PacketBuffer;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/** Receives datagrams, and splits those that the kernel joined (GRO) into their packets. */
final class DatagramReader {
    private static final int CAPACITY = 1 << 16;
    private static final int CACHED_SENDERS = 256;

    private final PacketBuffer buffer = PacketBuffer.of(ByteBuffer.allocateDirect(CAPACITY));
    private final ByteBuffer vector =
            ByteBuffer.allocateDirect(DatagramWriter.VECTOR_SIZE).order(ByteOrder.nativeOrder());
    private final long vectorAddress = Buffer.memoryAddress(vector);
    private final Object message = NettyCalls.newMessages(1)[0];
    private final byte[] senderBytes = NettyCalls.sender(message);
    private final int addressLength;
    private final byte[][] cachedBytes = new byte[CACHED_SENDERS][];
    private final InetAddress[] cachedSenders = new InetAddress[CACHED_SENDERS];
    private final Arrival arrival;

    DatagramReader(InetAddress address) {
        addressLength = address.getAddress().length;
        arrival = new Arrival(buffer, address);
        vector.putLong(0, Buffer.memoryAddress(buffer.bytes())).putLong(Long.BYTES, CAPACITY);
    }

    /** Passes on the packets of the next datagram on {@code socket}, and tells whether there was one. */
    boolean read(LinuxSocket socket, InetAddress destination, Consumer<Arrival> receiver) {
        int length = NettyCalls.receive(socket, message, vectorAddress);
        if (length <= 0) {
            return false;
        }
        int segmentSize = NettyCalls.segmentSize(message);
        int step = segmentSize > 0 ? segmentSize : length;
        arrival.source = sender();
        arrival.sourcePort = NettyCalls.senderPort(message);
        arrival.destination = destination;
        if (arrival.source.getClass() != destination.getClass()) {
            // An IPv6 packet that claims an IPv4-mapped source.
            return true;
        }
        for (int offset = 0, index = 0; offset < length; offset += step, index++) {
            arrival.offset = offset;
            arrival.length = Math.min(step, length - offset);
            arrival.identification = index;
            receiver.accept(arrival);
        }
        return true;
    }

    private InetAddress sender() {
        int slot = senderBytes[addressLength - 1] & (CACHED_SENDERS - 1);
        byte[] known = cachedBytes[slot];
        if (known == null || !Arrays.equals(known, 0, addressLength, senderBytes, 0, addressLength)) {
            cachedBytes[slot] = Arrays.copyOf(senderBytes, addressLength);
            cachedSenders[slot] = Addresses.of(cachedBytes[slot]);
        }
        return cachedSenders[slot];
    }
}
