package io.roce4j.transport.internal.udp;

import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import io.netty.channel.unix.Errors;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.link.Route;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Gathers packets for one {@code sendmmsg}. A run of equal-sized packets on one route, and one shorter packet after it,
 * become one datagram that the kernel splits (GSO), numbering the pieces' Identifications from 0.
 */
final class DatagramWriter {
    static final int MAX_DATAGRAM = 65_507 - 20;
    static final int VECTOR_SIZE = 2 * Long.BYTES;

    private static final int MAX_SEGMENTS = 64;
    private static final int MAX_MESSAGES = 64;
    /** After a pause this much leaves at once, so that the receiver can start. Each further batch is twice as large. */
    private static final int FIRST_BATCH = 32 << 10;
    /** More than this would not stay in the cache. */
    private static final int LARGEST_BATCH = 256 << 10;
    /** Room for the datagram that ends a batch, and for the rest of a turn after the socket was found full. */
    private static final int CAPACITY = LARGEST_BATCH + 3 * MAX_DATAGRAM;

    private static final int EIO = -5;

    final PacketBuffer buffer = PacketBuffer.of(ByteBuffer.allocateDirect(CAPACITY));

    private final LinuxSocket socket;
    private final long bufferAddress = Buffer.memoryAddress(buffer.bytes());
    private final ByteBuffer vectors =
            ByteBuffer.allocateDirect(MAX_MESSAGES * VECTOR_SIZE).order(ByteOrder.nativeOrder());
    private final long vectorsAddress = Buffer.memoryAddress(vectors);
    private final Object[] messages = NettyCalls.newMessages(MAX_MESSAGES);
    private int messageCount;
    private int messagesSent;
    private int used;
    private int batchBytes = FIRST_BATCH;

    /** The route of the datagram that can still grow, which starts at {@code openStart} and ends at {@code used}. */
    private @Nullable Route openRoute;

    private int openStart;
    private int segmentSize;
    private int segments;

    private int maxSegments = MAX_SEGMENTS;
    private int trafficClass = -1;
    private int hopLimit = -1;
    private boolean blocked;
    private long errors;

    DatagramWriter(LinuxSocket socket) {
        this.socket = socket;
    }

    boolean isWritable() {
        return !blocked;
    }

    long errors() {
        return errors;
    }

    /** See {@link Link#reserve}. */
    int reserve(Route route, int length) {
        if (!extendsOpenDatagram(route, length)) {
            endDatagram();
            boolean newHeader =
                    route.path().trafficClass() != trafficClass || route.path().hopLimit() != hopLimit;
            if (newHeader || messageCount == MAX_MESSAGES || used >= batchBytes) {
                flush();
            }
            if (blocked && (newHeader || messageCount == MAX_MESSAGES || used + MAX_DATAGRAM > CAPACITY)) {
                errors += messageCount - messagesSent;
                clear();
            }
            if (newHeader) {
                setHeader(route.path());
            }
        }
        buffer.fields().writerIndex(used);
        return segments;
    }

    /** See {@link Link#commit}. */
    void commit(Route route, int length) {
        if (segments++ == 0) {
            openRoute = route;
            openStart = used;
            segmentSize = length;
        }
        used += length;
        if (length < segmentSize) {
            endDatagram();
        }
    }

    /** The device had nothing to do, so its peers may have nothing either. */
    void notePause() {
        batchBytes = FIRST_BATCH;
    }

    void flush() {
        endDatagram();
        while (messagesSent < messageCount) {
            try {
                int sent = NettyCalls.send(socket, messages, messagesSent, messageCount - messagesSent);
                if (sent == 0) {
                    blocked = true;
                    return;
                }
                messagesSent += sent;
            } catch (IOException refused) {
                // Before Linux 6.11, an interface without checksum offload refuses GSO with this error.
                if (refused instanceof Errors.NativeIoException system && system.expectedErr() == EIO) {
                    maxSegments = 1;
                }
                errors++;
                messagesSent++;
            }
        }
        if (used >= batchBytes) {
            batchBytes = Math.min(LARGEST_BATCH, 2 * batchBytes);
        }
        clear();
    }

    @SuppressWarnings("ReferenceEquality") // equal paths share a route
    private boolean extendsOpenDatagram(Route route, int length) {
        return route == openRoute
                && length <= segmentSize
                && segments < maxSegments
                && used - openStart + length <= MAX_DATAGRAM;
    }

    private void endDatagram() {
        if (openRoute == null) {
            return;
        }
        int vector = messageCount * VECTOR_SIZE;
        vectors.putLong(vector, bufferAddress + openStart).putLong(vector + Long.BYTES, used - openStart);
        NettyCalls.prepareSend(
                messages[messageCount++], vectorsAddress + vector, segments > 1 ? segmentSize : 0, openRoute.target());
        openRoute = null;
        segments = 0;
    }

    private void clear() {
        messageCount = 0;
        messagesSent = 0;
        used = 0;
        blocked = false;
    }

    private void setHeader(AddressVector path) {
        try {
            Sockets.setHeader(socket, path);
            trafficClass = path.trafficClass();
            hopLimit = path.hopLimit();
        } catch (IOException refused) {
            errors++;
        }
    }
}
