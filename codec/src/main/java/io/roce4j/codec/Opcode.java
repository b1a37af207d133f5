package io.roce4j.codec;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * The opcode table: which headers follow the BTH, where in a message the packet stands, and what payload it may carry.
 * All 256 codes have one instance each, so they compare with {@code ==}.
 */
public final class Opcode {
    private static final int HEADER_TYPES = Header.values().length;
    private static final Opcode[] TABLE = table();

    /** The RoCEv2 congestion notification, 0x81. */
    public static final Opcode CNP = of(0x81);

    private final int code;
    private final String name;
    private final Transport transport;
    private final Operation operation;
    private final Kind kind;
    private final Position position;
    private final List<Header> headers;
    private final byte[] offsets = new byte[HEADER_TYPES];
    private final int headerLength;
    private final boolean consumesReceive;
    private final boolean segmented;

    // A legal payload is so many MTUs and so many bytes, which needs no branch for each packet.
    private final int minMtus;
    private final int minBytes;
    private final int maxMtus;
    private final int maxBytes;

    private Opcode(int code, Operation operation) {
        this.code = code;
        this.transport = Transport.ofOpcode(code);
        this.operation = operation;
        this.kind = operation.kind();
        this.position = operation.position();
        this.headers = headersOf(transport, operation);
        int offset = PacketView.BTH_LENGTH;
        Arrays.fill(offsets, (byte) -1);
        for (Header header : headers) {
            offsets[header.ordinal()] = (byte) offset;
            offset += header.length();
        }
        this.headerLength = offset;
        consumesReceive = kind == Kind.SEND ? position.starts() : headers.contains(Header.IMM_DT);
        segmented = kind == Kind.SEND || kind == Kind.WRITE || kind == Kind.READ_RESPONSE;
        maxMtus = segmented ? 1 : 0;
        maxBytes = kind == Kind.ATOMIC_WRITE ? Long.BYTES : 0;
        minMtus = position.ends() ? 0 : maxMtus;
        minBytes = position == Position.LAST ? 1 : maxBytes;
        name = operation == Operation.UNDEFINED
                ? "opcode 0x" + HexFormat.of().toHexDigits((byte) code)
                : kind == Kind.CNP ? operation.text() : transport + " " + operation.text();
    }

    private static Opcode[] table() {
        Opcode[] table = new Opcode[256];
        for (int code = 0; code < table.length; code++) {
            table[code] = new Opcode(code, Operation.UNDEFINED);
        }
        for (Operation operation : Operation.values()) {
            for (Transport transport : operation.transports()) {
                int code = transport.firstOpcode() | operation.lowBits();
                table[code] = new Opcode(code, operation);
            }
        }
        return table;
    }

    private static List<Header> headersOf(Transport transport, Operation operation) {
        List<Header> headers = new ArrayList<>();
        boolean request = operation.kind().isRequest();
        if (transport == Transport.RD && operation != Operation.UNDEFINED) {
            headers.add(Header.RDETH);
        }
        if (request && (transport == Transport.RD || transport == Transport.UD)) {
            headers.add(Header.DETH);
        }
        if (request && transport == Transport.XRC) {
            headers.add(Header.XRCETH);
        }
        headers.addAll(operation.headers());
        return List.copyOf(headers);
    }

    /** The entry for the low eight bits of {@code code}, defined or not. */
    public static Opcode of(int code) {
        return TABLE[code & 0xFF];
    }

    public int code() {
        return code;
    }

    public Transport transport() {
        return transport;
    }

    public Operation operation() {
        return operation;
    }

    public Kind kind() {
        return kind;
    }

    public Position position() {
        return position;
    }

    /** False for reserved and vendor codes, of which only the BTH is known. */
    public boolean isDefined() {
        return kind != Kind.UNDEFINED;
    }

    /** The headers after the BTH, in wire order. */
    public List<Header> headers() {
        return headers;
    }

    public boolean has(Header header) {
        return offsetOf(header) >= 0;
    }

    /** A header's distance from the start of the BTH, or -1 if this opcode lacks it. */
    public int offsetOf(Header header) {
        return offsets[header.ordinal()];
    }

    /** The bytes before the payload, the BTH included. */
    public int headerLength() {
        return headerLength;
    }

    /** True for the packet that takes a receive request, and so can draw an RNR NAK. */
    public boolean consumesReceive() {
        return consumesReceive;
    }

    /** True where the payload is a piece of a message, so that its size depends on the MTU. */
    public boolean isSegmented() {
        return segmented;
    }

    /** The smallest legal payload at a path MTU, in bytes. */
    public int minPayload(int mtu) {
        return minMtus * mtu + minBytes;
    }

    /** The largest legal payload at a path MTU, in bytes. */
    public int maxPayload(int mtu) {
        return maxMtus * mtu + maxBytes;
    }

    /** Such as "RC WRITE First", "CNP" or "opcode 0x1f". */
    @Override
    public String toString() {
        return name;
    }
}
