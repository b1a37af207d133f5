package io.roce4j.transport.internal.udp;

import io.roce4j.transport.internal.link.Addresses;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/** Receives datagrams, and splits those that the kernel joined (GRO) into their packets. */
final class DatagramReader {
    private static final int CAPACITY = 1 << 16;
    private static final int CACHED_SENDERS = 256;

    private final PacketBuffer buffer = PacketBuffer.of(ByteBuffer.allocateDirect(CAPACITY));
    private final ByteBuffer vector = Libc.struct(Messages.IOVEC_SIZE);
    private final Messages message;
    private final byte[] senderBytes;
    private final int addressLength;
    private final byte[][] cachedBytes = new byte[CACHED_SENDERS][];
    private final InetAddress[] cachedSenders = new InetAddress[CACHED_SENDERS];
    private final Arrival arrival;

    DatagramReader(InetAddress address) {
        addressLength = address.getAddress().length;
        arrival = new Arrival(buffer, address);
        senderBytes = new byte[addressLength];
        vector.putLong(0, Libc.addressOf(buffer.bytes())).putLong(Long.BYTES, CAPACITY);
        message = new Messages(1, address);
        message.setVectors(0, Libc.addressOf(vector), 1);
    }

    /** Passes on the packets of the next datagram on {@code socket}, and tells whether there was one. */
    boolean read(int socket, InetAddress destination, Consumer<Arrival> receiver) {
        message.prepareReceive();
        // An error is the report of an earlier datagram, or means that nothing is there.
        int length = (int) Libc.recvmsg(socket, message.address(0), 0);
        if (length <= 0) {
            return false;
        }
        int segmentSize = message.readControl(arrival);
        int step = segmentSize > 0 ? segmentSize : length;
        arrival.source = sender();
        arrival.sourcePort = message.senderPort();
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
        message.sender(senderBytes);
        int slot = senderBytes[addressLength - 1] & (CACHED_SENDERS - 1);
        byte[] known = cachedBytes[slot];
        if (known == null || !Arrays.equals(known, 0, addressLength, senderBytes, 0, addressLength)) {
            cachedBytes[slot] = Arrays.copyOf(senderBytes, addressLength);
            cachedSenders[slot] = Addresses.of(cachedBytes[slot]);
        }
        return cachedSenders[slot];
    }
}
