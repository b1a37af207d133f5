package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;

/** The shape that a READ response must have. */
public final class ReadResponses {
    private ReadResponses() {}

    /** If {@code resumed}, a First may be a Middle and an Only may be a Last: rxe continues where qib starts over. */
    public static boolean fits(PacketView packet, int psn, Position position, boolean resumed, int size) {
        Opcode opcode = packet.opcode();
        boolean continued = resumed && opcode.position() == Position.of(false, position.ends());
        return opcode.kind() == Kind.READ_RESPONSE
                && opcode.transport() == Transport.RC
                && (opcode.position() == position || continued)
                && packet.psn() == psn
                && packet.payloadLength() == size
                && (!opcode.has(Header.AETH) || Syndrome.isAck(packet.syndrome()));
    }

    public static Operation at(Position position) {
        return switch (position) {
            case FIRST -> Operation.READ_RESPONSE_FIRST;
            case MIDDLE -> Operation.READ_RESPONSE_MIDDLE;
            case LAST -> Operation.READ_RESPONSE_LAST;
            case ONLY -> Operation.READ_RESPONSE_ONLY;
        };
    }
}
