package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Arrival;
import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import java.util.function.Function;

/** Shows the packet just analyzed to listeners. */
final class Observation implements ObservedPacket {

    private final Function<Address, String> nameOf;
    private final Packet packet;
    private final int connection;
    private final Arrival arrival;

    Observation(Packet packet, int connection, Arrival arrival, Function<Address, String> nameOf) {
        this.packet = packet;
        this.connection = connection;
        this.arrival = arrival;
        this.nameOf = nameOf;
    }

    @Override
    public long frame() {
        return packet.frame();
    }

    @Override
    public long timestampNanos() {
        return packet.time();
    }

    @Override
    public int connection() {
        return connection;
    }

    @Override
    public String source() {
        return nameOf.apply(packet.source());
    }

    @Override
    public String destination() {
        return nameOf.apply(packet.destination());
    }

    @Override
    public int destinationQp() {
        return packet.destinationQp();
    }

    @Override
    public Opcode opcode() {
        return packet.opcode();
    }

    @Override
    public int psn() {
        return packet.psn();
    }

    @Override
    public int payloadLength() {
        return Math.max(0, packet.payloadLength());
    }

    @Override
    public int syndrome() {
        return packet.is(Packet.EXTENDED) && packet.opcode().has(Header.AETH) ? packet.syndrome() : -1;
    }

    @Override
    public boolean isResent() {
        return arrival == Arrival.RESENT;
    }

    @Override
    public boolean isCaptureDuplicate() {
        return arrival == Arrival.COPY;
    }

    @Override
    public boolean isEcnMarked() {
        return packet.is(Packet.ECN_MARKED);
    }
}
