package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * Reads one packet in place, from its BTH through its ICRC. A view is reused, allocates nothing, and belongs to one
 * thread. It accepts any bit pattern: ask {@link #isComplete} before reading past the BTH. Reading a header that the
 * opcode lacks throws {@link IllegalStateException}.
 */
public final class PacketView {
    public static final int BTH_LENGTH = 12;

    /** The UDP destination port of RoCEv2. */
    public static final int UDP_PORT = 4791;

    public static final int MANAGEMENT_QP = 1;
    public static final int MULTICAST_QP = 0xFFFFFF;
    public static final int DEFAULT_PARTITION_KEY = 0xFFFF;

    private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    private int offset;
    private int length;
    private Opcode opcode = Opcode.of(0);
    private int flagsWord;
    private int queuePairWord;
    private int sequenceWord;

    /** A new view of a UDP payload. */
    public static PacketView of(byte[] packet) {
        return new PacketView().wrap(Unpooled.wrappedBuffer(packet), 0, packet.length);
    }

    /**
     * Points this view at a packet. The BTH is read at once, the rest on demand.
     *
     * @param length the packet's length on the wire, BTH through ICRC, even if the buffer holds less of it
     * @throws IllegalArgumentException if that is shorter than a BTH
     */
    @SuppressWarnings("ReferenceEquality")
    public PacketView wrap(ByteBuf buffer, int offset, int length) {
        if (length < BTH_LENGTH) {
            throw new IllegalArgumentException("a packet of " + length + " bytes is shorter than a BTH");
        }
        if (this.buffer != buffer) {
            this.buffer = buffer; // Storing a reference costs a GC barrier, and the buffer seldom changes.
        }
        this.offset = offset;
        this.length = length;
        long start = buffer.getLong(offset);
        flagsWord = (int) (start >>> 32);
        queuePairWord = (int) start;
        sequenceWord = buffer.getInt(offset + 8);
        opcode = Opcode.of(flagsWord >>> 24);
        return this;
    }

    public ByteBuf buffer() {
        return buffer;
    }

    /** The BTH's index in the buffer. */
    public int offset() {
        return offset;
    }

    /** BTH through ICRC, in bytes. */
    public int length() {
        return length;
    }

    /** True if the packet is long enough for its opcode's headers, the pad that it states, and an ICRC. */
    public boolean isComplete() {
        return payloadLength() >= 0;
    }

    public Opcode opcode() {
        return opcode;
    }

    public boolean solicited() {
        return (flagsWord & 0x80_0000) != 0;
    }

    public boolean migrationRequest() {
        return (flagsWord & 0x40_0000) != 0;
    }

    public int padCount() {
        return (flagsWord >>> 20) & 3;
    }

    public int version() {
        return (flagsWord >>> 16) & 0xF;
    }

    public int partitionKey() {
        return flagsWord & 0xFFFF;
    }

    public boolean fecn() {
        return queuePairWord < 0;
    }

    public boolean becn() {
        return (queuePairWord & 0x4000_0000) != 0;
    }

    /** The six reserved bits before the destination QP, which the ICRC does not cover. */
    public int reservedBeforeQp() {
        return (queuePairWord >>> 24) & 0x3F;
    }

    public int destinationQp() {
        return queuePairWord & 0xFFFFFF;
    }

    public boolean ackRequest() {
        return sequenceWord < 0;
    }

    /** The seven reserved bits before the PSN. */
    public int reservedBeforePsn() {
        return (sequenceWord >>> 24) & 0x7F;
    }

    public int psn() {
        return sequenceWord & Psn.MASK;
    }

    /** From the RDETH. */
    public int endToEndContext() {
        return buffer.getInt(at(Header.RDETH)) & 0xFFFFFF;
    }

    /** From the DETH. */
    public int queueKey() {
        return buffer.getInt(at(Header.DETH));
    }

    /** From the DETH. */
    public int sourceQp() {
        return buffer.getInt(at(Header.DETH) + 4) & 0xFFFFFF;
    }

    /** From the XRCETH. */
    public int sharedReceiveQueue() {
        return buffer.getInt(at(Header.XRCETH)) & 0xFFFFFF;
    }

    /** From the FETH: 0 for the range, 1 for the whole region. */
    public int flushSelectivity() {
        return (buffer.getInt(at(Header.FETH)) >>> 4) & 3;
    }

    /** From the FETH: 1 for global visibility, 2 for persistence, or both. */
    public int flushPlacement() {
        return buffer.getInt(at(Header.FETH)) & 0xF;
    }

    /** From the RETH or the AtomicETH. */
    public long virtualAddress() {
        return buffer.getLong(atRemoteAddress());
    }

    /** From the RETH or the AtomicETH. */
    public int remoteKey() {
        return buffer.getInt(atRemoteAddress() + 8);
    }

    /** From the RETH: the length of the whole message, unsigned. */
    public long dmaLength() {
        return buffer.getUnsignedInt(at(Header.RETH) + 12);
    }

    /** From the AtomicETH. */
    public long swapOrAdd() {
        return buffer.getLong(at(Header.ATOMIC_ETH) + 12);
    }

    /** From the AtomicETH. */
    public long compare() {
        return buffer.getLong(at(Header.ATOMIC_ETH) + 20);
    }

    /** From the AETH; see {@link Syndrome}. */
    public int syndrome() {
        return buffer.getUnsignedByte(at(Header.AETH));
    }

    /** From the AETH. */
    public int msn() {
        return buffer.getInt(at(Header.AETH)) & Psn.MASK;
    }

    /** From the AtomicAckETH: the value before the operation. */
    public long originalValue() {
        return buffer.getLong(at(Header.ATOMIC_ACK_ETH));
    }

    /** The four immediate bytes, big-endian. */
    public int immediate() {
        return buffer.getInt(at(Header.IMM_DT));
    }

    /** From the IETH. */
    public int invalidateKey() {
        return buffer.getInt(at(Header.IETH));
    }

    /** The payload's index in the buffer. */
    public int payloadOffset() {
        return offset + opcode.headerLength();
    }

    /** Without the pad. Negative if the packet is not {@linkplain #isComplete complete}. */
    public int payloadLength() {
        return length - opcode.headerLength() - padCount() - Icrc.LENGTH;
    }

    /** A copy of the payload. */
    public byte[] payload() {
        byte[] payload = new byte[payloadLength()];
        buffer.getBytes(payloadOffset(), payload);
        return payload;
    }

    /** The ICRC that the packet carries, as {@link Icrc#compute} would return it. */
    public int icrc() {
        return buffer.getIntLE(offset + length - Icrc.LENGTH);
    }

    private int atRemoteAddress() {
        return at(opcode.has(Header.ATOMIC_ETH) ? Header.ATOMIC_ETH : Header.RETH);
    }

    private int at(Header header) {
        int distance = opcode.offsetOf(header);
        if (distance < 0 || distance + header.length() > length) {
            throw new IllegalStateException("this " + opcode + " has no " + header);
        }
        return offset + distance;
    }

    @Override
    public String toString() {
        return opcode + " to QP 0x" + Integer.toHexString(destinationQp()) + ", PSN " + psn();
    }
}
