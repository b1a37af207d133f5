package io.roce4j.transport.internal.engine;

import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Counter;
import io.roce4j.transport.internal.fault.Fate;
import io.roce4j.transport.internal.fault.FaultInjector;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Departures;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.link.Route;
import io.roce4j.transport.internal.memory.Loan;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Builds packets in the link's own buffer: {@link #begin}, copy the payload into {@link #bytes}, {@link #end}. */
public final class Outbox implements Departures {
    private static final int CACHED_ROUTES = 4096;

    private final Link link;
    private final Counters counters;
    private final Engine engine;
    private final Taps taps;
    private final Arrival departure;
    private final PacketBuilder header = PacketBuilder.of(Opcode.of(0));
    private final Map<RouteKey, Route> routes = new HashMap<>();
    private final Map<InetAddress, Refusal> refusals = new HashMap<>();
    private Consumer<String> onRefusal = reason -> {};
    private ByteBuf fields;
    private int start;
    private int length;
    private int identification;

    private record RouteKey(AddressVector path, int sourcePort) {}

    private record Refusal(long time, String words) {}

    Outbox(Engine engine) {
        this.engine = engine;
        link = engine.link;
        counters = engine.counters;
        taps = engine.taps;
        fields = link.sendBuffer().fields();
        departure = new Arrival(link.sendBuffer(), link.address());
        link.reportTo(this);
    }

    /** Returns a route for {@code path} from port 4791. */
    public Route route(AddressVector path) {
        return route(path, PacketView.UDP_PORT);
    }

    /** Returns a route for {@code path}. Equal ones are shared, which lets their packets share a datagram. */
    public Route route(AddressVector path, int sourcePort) {
        if (routes.size() == CACHED_ROUTES) {
            routes.clear();
            refusals.clear();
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
        fields = link.sendBuffer().fields();
        start = fields.writerIndex();
        if (Mtu.pad(payloadLength) != 0) {
            fields.setInt(start + length - Icrc.LENGTH - Integer.BYTES, 0);
        }
        header.writeHeaders(fields, payloadLength);
        return fields.writerIndex();
    }

    /** Returns the buffer that takes the payload of the packet that was begun. */
    public ByteBuffer bytes() {
        return link.sendBuffer().bytes();
    }

    /** Adds the ICRC and queues the packet. */
    public void end(Route route) {
        if (engine.faults.meetsDepartures() && meetsFault(route)) {
            return;
        }
        if (!link.staysInMemory() || taps.isRecording()) {
            addIcrc(route, identification);
        }
        link.commit(route, length);
    }

    private void addIcrc(Route route, int travelsWith) {
        fields.setIntLE(start + length - Icrc.LENGTH, route.icrc().compute(fields, start, length, travelsWith));
    }

    /** A packet that a fault touches opens a datagram of its own, and so has the Identification 0. A lost one has still left. */
    private boolean meetsFault(Route route) {
        addIcrc(route, 0);
        Fate fate = engine.faults.judge(
                describe(route, 0, link.sendBuffer(), start, length), FaultInjector.Place.DEPARTURE);
        if (fate.isDropped()) {
            link.flush();
            onSent(route, 0, link.sendBuffer(), start, length);
        } else if (fate.isTouched()) {
            fate.apply(
                    departure,
                    (copy, delay) ->
                            engine.delayLine.pass(copy, delay, changed -> sendAlone(route.after(changed), changed)));
        }
        return fate.isTouched();
    }

    private void sendAlone(Route route, Arrival packet) {
        link.reserve(route, packet.length);
        link.sendBuffer().fields().writeBytes(packet.buffer.fields(), packet.offset, packet.length);
        link.commit(route, packet.length);
    }

    /** Tells whether a payload of this length is better lent than copied. */
    public boolean borrows(int payloadLength) {
        return payloadLength >= Loan.SHORTEST
                && Mtu.pad(payloadLength) == 0
                && link.borrows()
                && !taps.isWatched()
                && !engine.faults.meetsDepartures();
    }

    /** Adds the ICRC and queues the packet, with {@code payload} in place of a copy. */
    public void end(Route route, Loan payload) {
        int index = fields.writerIndex();
        fields.setIntLE(
                index + payload.length(),
                route.icrc().compute(fields, start, index - start, payload.bytes(), identification));
        link.borrow(index, payload);
        link.commit(route, length);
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

    /** Says why the operating system has refused a packet to {@code destination} within the last {@code nanos}, if it has. */
    public @Nullable String refusalWithin(InetAddress destination, long nanos) {
        Refusal refusal = refusals.get(destination);
        return refusal != null && engine.driver.now() - refusal.time <= nanos ? refusal.words : null;
    }

    /** Tells {@code listener} in words whenever packets are refused for a new reason. */
    public void onRefusal(Consumer<String> listener) {
        onRefusal = listener;
    }

    @Override
    public void onSent(Route route, int sentIdentification, PacketBuffer buffer, int offset, int sentLength) {
        counters.add(Counter.PACKETS_SENT);
        counters.add(Counter.BYTES_SENT, sentLength);
        if (taps.isWatched()) {
            taps.see(describe(route, sentIdentification, buffer, offset, sentLength));
        }
    }

    private Arrival describe(Route route, int travelsWith, PacketBuffer buffer, int offset, int packetLength) {
        departure.describe(link.address(), route);
        departure.identification = travelsWith;
        departure.buffer = buffer;
        departure.offset = offset;
        departure.length = packetLength;
        return departure;
    }

    @Override
    public void onRefused(Route route, String reason) {
        counters.add(Counter.SEND_ERRORS);
        InetAddress destination = route.path().destination();
        String words = "this host cannot send its packets to " + NetUtil.toAddressString(destination) + ": " + reason;
        Refusal earlier = refusals.put(destination, new Refusal(engine.driver.now(), words));
        if (earlier == null || !earlier.words.equals(words)) {
            onRefusal.accept(words);
        }
    }
}
