package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import org.jspecify.annotations.Nullable;

/** Shows the packet just tracked to listeners. */
final class Observation implements ObservedPacket {
    private Packet packet = new Packet();
    private @Nullable Flow flow;
    private Requests.Outcome outcome = Requests.Outcome.NEW;

    void set(Packet packet, @Nullable Flow flow, Requests.Outcome outcome) {
        this.packet = packet;
        this.flow = flow;
        this.outcome = outcome;
    }

    @Override
    public long frame() {
        return packet.frame;
    }

    @Override
    public long timestampNanos() {
        return packet.time;
    }

    @Override
    public int connection() {
        return flow == null ? 0 : flow.connection.id;
    }

    @Override
    public String source() {
        return flow == null ? Address.sourceOf(packet).toString() : flow.route.sourceText;
    }

    @Override
    public String destination() {
        return flow == null ? Address.destinationOf(packet).toString() : flow.route.destinationText;
    }

    @Override
    public int destinationQp() {
        return packet.destinationQp;
    }

    @Override
    public Opcode opcode() {
        return packet.opcode();
    }

    @Override
    public int psn() {
        return packet.psn;
    }

    @Override
    public int payloadLength() {
        return Math.max(0, packet.payloadLength);
    }

    @Override
    public int syndrome() {
        return packet.is(Headers.EXTENDED) && packet.opcode().has(Header.AETH) ? packet.syndrome() : -1;
    }

    @Override
    public boolean isResent() {
        return outcome == Requests.Outcome.RESENT;
    }

    @Override
    public boolean isCaptureDuplicate() {
        return outcome == Requests.Outcome.COPY;
    }

    @Override
    public boolean isEcnMarked() {
        return packet.is(Headers.ECN_MARKED);
    }
}
