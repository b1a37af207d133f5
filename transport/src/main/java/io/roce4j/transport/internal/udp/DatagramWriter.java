package io.roce4j.transport.internal.udp;

import io.roce4j.codec.PacketView;
import io.roce4j.transport.internal.link.Departures;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.link.Route;
import io.roce4j.transport.internal.memory.Loan;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Gathers packets for {@code sendmmsg}. A run of equal-sized packets on one route, and one shorter packet after it,
 * become one datagram that the kernel splits (GSO), numbering the pieces' Identifications from 0.
 */
final class DatagramWriter {
    static final int MAX_DATAGRAM = 65_507 - 20;

    /** Linux allows 64, but before December 2021 counted the UDP header against them. */
    private static final int MAX_SEGMENTS = 63;

    private static final int MAX_MESSAGES = 64;

    /** After a pause this much leaves at once, so that the receiver can start. Each further batch is twice as large. */
    private static final int FIRST_BATCH = 32 << 10;

    /** More than this would not stay in the cache. */
    private static final int LARGEST_BATCH = 256 << 10;

    /** Room for the datagram that ends a batch, and for the rest of a turn after the socket was found full. */
    private static final int CAPACITY = LARGEST_BATCH + 3 * MAX_DATAGRAM;

    final PacketBuffer buffer = PacketBuffer.of(ByteBuffer.allocateDirect(CAPACITY));

    private final Vectors vectors = new Vectors(buffer.bytes(), MAX_MESSAGES);
    private final Sockets sockets;
    private final IntUnaryOperator socketOfPort;
    private final Messages messages;
    private final List<Datagram> datagrams = new ArrayList<>();

    @Nullable
    Departures departures;

    private int messagesSent;
    private int used;
    private int batchBytes = FIRST_BATCH;

    /** The route of the datagram that can still grow, which starts at {@code openStart} and ends at {@code used}. */
    private @Nullable Route openRoute;

    private int openStart;
    private int segmentSize;
    private int segments;
    private int maxSegments = MAX_SEGMENTS;

    /** The last route's destination as the kernel takes it. */
    private byte[] target = {};

    private @Nullable InetAddress targetAddress;
    private boolean blocked;

    /** Packets of {@code segmentSize} bytes from {@code start} on, of which the last may be shorter. */
    private record Datagram(int socket, Route route, int start, int end, int segmentSize) {}

    DatagramWriter(InetAddress address, Sockets sockets, IntUnaryOperator socketOfPort) {
        this.sockets = sockets;
        this.socketOfPort = socketOfPort;
        messages = new Messages(MAX_MESSAGES, address);
    }

    boolean isWritable() {
        return !blocked;
    }

    /** See {@link Link#reserve}. */
    int reserve(Route route, int length) {
        if (!extendsOpenDatagram(route, length)) {
            endDatagram();
            if (datagrams.size() == MAX_MESSAGES || used >= batchBytes) {
                flush();
            }
            if (blocked && (datagrams.size() == MAX_MESSAGES || used + MAX_DATAGRAM > CAPACITY)) {
                while (messagesSent < datagrams.size()) {
                    refuse("the socket stayed full");
                }
                clear();
            }
        }
        buffer.fields().writerIndex(used);
        return segments;
    }

    /** See {@link Link#borrow}. */
    void borrow(int index, Loan payload) {
        vectors.borrow(index, payload);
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
        while (messagesSent < datagrams.size()) {
            int socket = datagrams.get(messagesSent).socket;
            int run = 1;
            while (messagesSent + run < datagrams.size() && datagrams.get(messagesSent + run).socket == socket) {
                run++;
            }
            int sent = Libc.sendmmsg(socket, messages.address(messagesSent), run, 0);
            if (sent >= 0) {
                for (int i = 0; i < sent; i++) {
                    reportSent(datagrams.get(messagesSent++));
                }
                continue;
            }
            int errno = Libc.errno();
            if (errno == Libc.EAGAIN) {
                blocked = true;
                vectors.returnLoans();
                return;
            }
            // Before Linux 6.11, an interface without checksum offload refuses GSO with this error.
            maxSegments = errno == Libc.EIO ? 1 : maxSegments;
            refuse(explain(errno, datagrams.get(messagesSent)));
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
        Route route = openRoute;
        if (route == null) {
            return;
        }
        if (!route.path().destination().equals(targetAddress)) {
            targetAddress = route.path().destination();
            target = sockets.socketAddress(targetAddress, PacketView.UDP_PORT);
        }
        vectors.endDatagram(used, messages, datagrams.size());
        messages.prepareSend(datagrams.size(), target, route.path(), segments > 1 ? segmentSize : 0);
        datagrams.add(new Datagram(socketOfPort.applyAsInt(route.sourcePort()), route, openStart, used, segmentSize));
        openRoute = null;
        segments = 0;
    }

    private void clear() {
        vectors.clear();
        datagrams.clear();
        messagesSent = 0;
        used = 0;
        blocked = false;
    }

    private void reportSent(Datagram sent) {
        for (int at = sent.start, index = 0; departures != null && at < sent.end; at += sent.segmentSize) {
            departures.onSent(sent.route, index++, buffer, at, Math.min(sent.segmentSize, sent.end - at));
        }
    }

    private void refuse(String reason) {
        Datagram refused = datagrams.get(messagesSent++);
        if (departures != null) {
            departures.onRefused(refused.route, reason);
        }
    }

    /** Older kernels give EINVAL for segments that are too long. */
    private static String explain(int errno, Datagram datagram) {
        boolean segmented = datagram.end - datagram.start > datagram.segmentSize;
        return errno == Libc.EMSGSIZE || (errno == Libc.EINVAL && segmented)
                ? Libc.strerror(Libc.EMSGSIZE)
                        + " (EMSGSIZE). The route's MTU is below what the path MTU needs: lower the path MTU, or raise the route's"
                : Libc.strerror(errno);
    }
}
