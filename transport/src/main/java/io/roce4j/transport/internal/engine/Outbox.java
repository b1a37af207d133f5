package io.roce4j.transport.internal.engine;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Counter;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.Route;
import io.roce4j.transport.internal.memory.Loan;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds packets in the link's own buffer: {@link #begin}, copy the payload into {@link #bytes}, {@link #end}. */
public final class Outbox {
    private static final int CACHED_ROUTES = 4096;

    private final Link link;
    private final Counters counters;
    private final @Nullable Recorder recorder;
    private final ByteBuf fields;
    private final ByteBuffer bytes;
    private final PacketBuilder header = PacketBuilder.of(Opcode.of(0));
    private final Map<RouteKey, Route> routes = new HashMap<>();
    Host.@Nullable PacketTap tap;
    private int start;
    private int length;
    private int identification;

    private record RouteKey(AddressVector path, int sourcePort) {}

    Outbox(Link link, Counters counters, @Nullable Recorder recorder) {
        this.link = link;
        this.counters = counters;
        this.recorder = recorder;
        fields = link.sendBuffer().fields();
        bytes = link.sendBuffer().bytes();
    }

    /** Returns a route for {@code path} from port 4791. */
    public Route route(AddressVector path) {
        return route(path, PacketView.UDP_PORT);
    }

    /** Returns a route for {@code path}. Equal ones are shared, which lets their packets share a datagram. */
    public Route route(AddressVector path, int sourcePort) {
        if (routes.size() == CACHED_ROUTES) {
            routes.clear();
        }
        return routes.computeIfAbsent(
                new RouteKey(path, sourcePort), key -> Route.of(link.address(), sourcePort, path));
    }

    /** Starts the headers of the next packet. Like hardware it sets MigReq, since no alternate path is armed. */
    public PacketBuilder header(Opcode opcode, int destinationQp, int psn) {
        boolean cnp = opcode.kind() == Kind.CNP;
        return header.opcode(opcode)
                .destinationQp(destinationQp)
                .psn(psn)
                .migrationRequest(!cnp)
                .becn(cnp)
                .ackRequest(false)
                .solicited(false);
    }

    /** Writes the headers, and returns the payload's index. A packet that is begun and not ended is not sent. */
    public int begin(Route route, int payloadLength) {
        length = header.length() + payloadLength + Mtu.pad(payloadLength) + Icrc.LENGTH;
        identification = link.reserve(route, length);
        start = fields.writerIndex();
        if (Mtu.pad(payloadLength) != 0) {
            fields.setInt(start + length - Icrc.LENGTH - Integer.BYTES, 0);
        }
        header.writeHeaders(fields, payloadLength);
        return fields.writerIndex();
    }

    /** Returns the buffer that takes the payload. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** Adds the ICRC and queues the packet. */
    public void end(Route route) {
        fields.setIntLE(start + length - Icrc.LENGTH, route.icrc().compute(fields, start, length, identification));
        if (recorder != null) {
            recorder.sent(link.address(), route, identification, fields, start, length);
        }
        if (tap != null) {
            tap.see(link.address(), route.path().destination(), fields, start, length);
        }
        link.commit(route, length);
        counters.add(Counter.PACKETS_SENT);
    }

    /** Tells whether a payload of this length is better lent than copied. */
    public boolean borrows(int payloadLength) {
        return payloadLength >= Loan.SHORTEST
                && Mtu.pad(payloadLength) == 0
                && link.borrows()
                && recorder == null
                && tap == null;
    }

    /** Adds the ICRC and queues the packet, with {@code payload} in place of a copy. */
    public void end(Route route, Loan payload) {
        int index = fields.writerIndex();
        fields.setIntLE(
                index + payload.length(),
                route.icrc().compute(fields, start, index - start, payload.bytes(), identification));
        link.borrow(index, payload);
        link.commit(route, length);
        counters.add(Counter.PACKETS_SENT);
    }

    /** Queues a packet that has only headers. */
    public void send(Route route) {
        begin(route, 0);
        end(route);
    }

    /** Tells whether the link takes more packets now. */
    public boolean isWritable() {
        return link.isWritable();
    }
}
