package io.roce4j.codec;

import java.util.List;

/** The low five bits of an opcode: the rows of the opcode table, before a transport adds its own headers. */
@SuppressWarnings("ImmutableEnumChecker") // List.of is immutable
public enum Operation {
    SEND_FIRST(0x00, "SEND First", Kind.SEND, Position.FIRST, In.CONNECTED),
    SEND_MIDDLE(0x01, "SEND Middle", Kind.SEND, Position.MIDDLE, In.CONNECTED),
    SEND_LAST(0x02, "SEND Last", Kind.SEND, Position.LAST, In.CONNECTED),
    SEND_LAST_WITH_IMMEDIATE(0x03, "SEND Last with immediate", Kind.SEND, Position.LAST, In.CONNECTED, Header.IMM_DT),
    SEND_ONLY(0x04, "SEND Only", Kind.SEND, Position.ONLY, In.ALL),
    SEND_ONLY_WITH_IMMEDIATE(0x05, "SEND Only with immediate", Kind.SEND, Position.ONLY, In.ALL, Header.IMM_DT),
    WRITE_FIRST(0x06, "WRITE First", Kind.WRITE, Position.FIRST, In.CONNECTED, Header.RETH),
    WRITE_MIDDLE(0x07, "WRITE Middle", Kind.WRITE, Position.MIDDLE, In.CONNECTED),
    WRITE_LAST(0x08, "WRITE Last", Kind.WRITE, Position.LAST, In.CONNECTED),
    WRITE_LAST_WITH_IMMEDIATE(
            0x09, "WRITE Last with immediate", Kind.WRITE, Position.LAST, In.CONNECTED, Header.IMM_DT),
    WRITE_ONLY(0x0A, "WRITE Only", Kind.WRITE, Position.ONLY, In.CONNECTED, Header.RETH),
    WRITE_ONLY_WITH_IMMEDIATE(
            0x0B, "WRITE Only with immediate", Kind.WRITE, Position.ONLY, In.CONNECTED, Header.RETH, Header.IMM_DT),
    READ_REQUEST(0x0C, "READ Request", Kind.READ, Position.ONLY, In.RELIABLE, Header.RETH),
    READ_RESPONSE_FIRST(0x0D, "READ Response First", Kind.READ_RESPONSE, Position.FIRST, In.RELIABLE, Header.AETH),
    READ_RESPONSE_MIDDLE(0x0E, "READ Response Middle", Kind.READ_RESPONSE, Position.MIDDLE, In.RELIABLE),
    READ_RESPONSE_LAST(0x0F, "READ Response Last", Kind.READ_RESPONSE, Position.LAST, In.RELIABLE, Header.AETH),
    READ_RESPONSE_ONLY(0x10, "READ Response Only", Kind.READ_RESPONSE, Position.ONLY, In.RELIABLE, Header.AETH),
    ACKNOWLEDGE(0x11, "Acknowledge", Kind.ACKNOWLEDGE, Position.ONLY, In.RELIABLE, Header.AETH),
    ATOMIC_ACKNOWLEDGE(
            0x12,
            "Atomic Acknowledge",
            Kind.ATOMIC_ACKNOWLEDGE,
            Position.ONLY,
            In.RELIABLE,
            Header.AETH,
            Header.ATOMIC_ACK_ETH),
    COMPARE_SWAP(0x13, "CmpSwap", Kind.ATOMIC, Position.ONLY, In.RELIABLE, Header.ATOMIC_ETH),
    FETCH_ADD(0x14, "FetchAdd", Kind.ATOMIC, Position.ONLY, In.RELIABLE, Header.ATOMIC_ETH),
    RESYNC(0x15, "RESYNC", Kind.RESYNC, Position.ONLY, In.RD),
    SEND_LAST_WITH_INVALIDATE(0x16, "SEND Last with invalidate", Kind.SEND, Position.LAST, In.RC_XRC, Header.IETH),
    SEND_ONLY_WITH_INVALIDATE(0x17, "SEND Only with invalidate", Kind.SEND, Position.ONLY, In.RC_XRC, Header.IETH),
    FLUSH(0x1C, "FLUSH", Kind.FLUSH, Position.ONLY, In.RC_RD, Header.FETH, Header.RETH),
    ATOMIC_WRITE(0x1D, "ATOMIC WRITE", Kind.ATOMIC_WRITE, Position.ONLY, In.RC, Header.RETH),
    CNP(0x01, "CNP", Kind.CNP, Position.ONLY, In.CNP, Header.CNP),
    UNDEFINED(0x00, "undefined", Kind.UNDEFINED, Position.ONLY, In.NONE);

    /** The sets of transports that define an operation. */
    private enum In {
        ALL(Transport.RC, Transport.UC, Transport.RD, Transport.UD, Transport.XRC),
        CONNECTED(Transport.RC, Transport.UC, Transport.RD, Transport.XRC),
        RELIABLE(Transport.RC, Transport.RD, Transport.XRC),
        RC_XRC(Transport.RC, Transport.XRC),
        RC_RD(Transport.RC, Transport.RD),
        RC(Transport.RC),
        RD(Transport.RD),
        CNP(Transport.CNP),
        NONE;

        private final List<Transport> transports;

        In(Transport... transports) {
            this.transports = List.of(transports);
        }
    }

    private final int lowBits;
    private final String text;
    private final Kind kind;
    private final Position position;
    private final In definedIn;
    private final List<Header> headers;

    Operation(int lowBits, String text, Kind kind, Position position, In definedIn, Header... headers) {
        this.lowBits = lowBits;
        this.text = text;
        this.kind = kind;
        this.position = position;
        this.definedIn = definedIn;
        this.headers = List.of(headers);
    }

    /** This operation's opcode in a transport. It is an undefined opcode where the transport lacks the operation. */
    public Opcode on(Transport transport) {
        return Opcode.of(transport.firstOpcode() | lowBits);
    }

    public Kind kind() {
        return kind;
    }

    public Position position() {
        return position;
    }

    /** The name as people write it, such as "WRITE First". */
    public String text() {
        return text;
    }

    int lowBits() {
        return lowBits;
    }

    List<Transport> transports() {
        return definedIn.transports;
    }

    List<Header> headers() {
        return headers;
    }
}
