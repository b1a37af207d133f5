package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;

/**
 * Writes a packet from its BTH through its pad. It writes any bit pattern, legal or not: a value is cut to its field's
 * width, and only the headers of the opcode are written. A builder can be reused, and then allocates nothing. {@link
 * FrameBuilder} and {@link DatagramIcrc} add the ICRC.
 *
 * <pre>{@code
 * PacketBuilder write = PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
 *         .destinationQp(17).psn(100).ackRequest(true).reth(0x1000, rkey, 5).payload(bytes);
 * }</pre>
 */
public final class PacketBuilder {
    private static final byte[] NO_PAYLOAD = {};
    private static final int NATURAL_PAD = -1;

    private Opcode opcode = Opcode.of(0);
    private int flagsWord = PacketView.DEFAULT_PARTITION_KEY;
    private int queuePairWord;
    private int sequenceWord;
    private int padCount = NATURAL_PAD;
    private int padLength = NATURAL_PAD;
    private int endToEndContext;
    private int queueKey;
    private int sourceQp;
    private int sharedReceiveQueue;
    private int flushWord;
    private long virtualAddress;
    private int remoteKey;
    private int dmaLength;
    private long swapOrAdd;
    private long compare;
    private int acknowledgeWord = Syndrome.ACK << 24;
    private long originalValue;
    private int immediate;
    private int invalidateKey;
    private byte[] payload = NO_PAYLOAD;

    private PacketBuilder() {}

    /** A packet with the default P_Key, an ACK syndrome if it has an AETH, BECN if it is a CNP, and all else zero. */
    public static PacketBuilder of(Opcode opcode) {
        return new PacketBuilder().opcode(opcode).becn(opcode == Opcode.CNP);
    }

    /** A builder with the fields and payload of a {@linkplain PacketView#isComplete complete} packet. */
    public static PacketBuilder from(PacketView packet) {
        PacketBuilder copy = of(packet.opcode()).padCount(packet.padCount()).padLength(packet.padCount());
        copy.flagsWord = packet.buffer().getInt(packet.offset()) & 0xCF_FFFF;
        copy.queuePairWord = packet.buffer().getInt(packet.offset() + 4);
        copy.sequenceWord = packet.buffer().getInt(packet.offset() + 8);
        for (Header header : packet.opcode().headers()) {
            switch (header) {
                case RDETH -> copy.rdeth(packet.endToEndContext());
                case DETH -> copy.deth(packet.queueKey(), packet.sourceQp());
                case XRCETH -> copy.xrceth(packet.sharedReceiveQueue());
                case FETH -> copy.feth(packet.flushSelectivity(), packet.flushPlacement());
                case RETH -> copy.reth(packet.virtualAddress(), packet.remoteKey(), packet.dmaLength());
                case ATOMIC_ETH ->
                    copy.atomicEth(packet.virtualAddress(), packet.remoteKey(), packet.swapOrAdd(), packet.compare());
                case AETH -> copy.aeth(packet.syndrome(), packet.msn());
                case ATOMIC_ACK_ETH -> copy.atomicAckEth(packet.originalValue());
                case IMM_DT -> copy.immediate(packet.immediate());
                case IETH -> copy.ieth(packet.invalidateKey());
                case CNP -> {}
            }
        }
        copy.payload = packet.payload();
        if (packet.padCount() == Mtu.pad(copy.payload.length)) {
            copy.padCount = NATURAL_PAD;
            copy.padLength = NATURAL_PAD;
        }
        return copy;
    }

    public PacketBuilder opcode(Opcode opcode) {
        this.opcode = opcode;
        return this;
    }

    public PacketBuilder solicited(boolean set) {
        flagsWord = with(flagsWord, 23, 1, set ? 1 : 0);
        return this;
    }

    public PacketBuilder migrationRequest(boolean set) {
        flagsWord = with(flagsWord, 22, 1, set ? 1 : 0);
        return this;
    }

    /** States this PadCnt whatever the payload's length. The pad bytes written stay as they were. */
    public PacketBuilder padCount(int count) {
        padCount = count & 3;
        return this;
    }

    /** Writes this many pad bytes whatever the payload's length. The PadCnt stated stays as it was. */
    public PacketBuilder padLength(int bytes) {
        padLength = bytes;
        return this;
    }

    public PacketBuilder version(int version) {
        flagsWord = with(flagsWord, 16, 4, version);
        return this;
    }

    public PacketBuilder partitionKey(int key) {
        flagsWord = with(flagsWord, 0, 16, key);
        return this;
    }

    public PacketBuilder fecn(boolean set) {
        queuePairWord = with(queuePairWord, 31, 1, set ? 1 : 0);
        return this;
    }

    public PacketBuilder becn(boolean set) {
        queuePairWord = with(queuePairWord, 30, 1, set ? 1 : 0);
        return this;
    }

    /** Sets the BTH's six reserved bits before the QP and its seven before the PSN. */
    public PacketBuilder reserved(int beforeQp, int beforePsn) {
        queuePairWord = with(queuePairWord, 24, 6, beforeQp);
        sequenceWord = with(sequenceWord, 24, 7, beforePsn);
        return this;
    }

    public PacketBuilder destinationQp(int number) {
        queuePairWord = with(queuePairWord, 0, 24, number);
        return this;
    }

    public PacketBuilder ackRequest(boolean set) {
        sequenceWord = with(sequenceWord, 31, 1, set ? 1 : 0);
        return this;
    }

    public PacketBuilder psn(int psn) {
        sequenceWord = with(sequenceWord, 0, 24, psn);
        return this;
    }

    public PacketBuilder rdeth(int endToEndContext) {
        this.endToEndContext = endToEndContext & 0xFFFFFF;
        return this;
    }

    public PacketBuilder deth(int queueKey, int sourceQp) {
        this.queueKey = queueKey;
        this.sourceQp = sourceQp & 0xFFFFFF;
        return this;
    }

    public PacketBuilder xrceth(int sharedReceiveQueue) {
        this.sharedReceiveQueue = sharedReceiveQueue & 0xFFFFFF;
        return this;
    }

    public PacketBuilder feth(int selectivity, int placement) {
        flushWord = with(placement & 0xF, 4, 2, selectivity);
        return this;
    }

    public PacketBuilder reth(long virtualAddress, int remoteKey, long dmaLength) {
        this.virtualAddress = virtualAddress;
        this.remoteKey = remoteKey;
        this.dmaLength = (int) dmaLength;
        return this;
    }

    public PacketBuilder atomicEth(long virtualAddress, int remoteKey, long swapOrAdd, long compare) {
        this.virtualAddress = virtualAddress;
        this.remoteKey = remoteKey;
        this.swapOrAdd = swapOrAdd;
        this.compare = compare;
        return this;
    }

    public PacketBuilder aeth(int syndrome, int msn) {
        acknowledgeWord = with(msn, 24, 8, syndrome);
        return this;
    }

    public PacketBuilder atomicAckEth(long originalValue) {
        this.originalValue = originalValue;
        return this;
    }

    public PacketBuilder immediate(int value) {
        immediate = value;
        return this;
    }

    public PacketBuilder ieth(int invalidateKey) {
        this.invalidateKey = invalidateKey;
        return this;
    }

    /** The array is kept, not copied. */
    public PacketBuilder payload(byte[] bytes) {
        payload = bytes;
        return this;
    }

    /** The bytes that {@link #writeTo} appends. */
    public int length() {
        return opcode.headerLength() + payload.length + padBytes();
    }

    /** Appends the headers, payload and pad. */
    public void writeTo(ByteBuf out) {
        writeHeaders(out, payload.length);
        out.writeBytes(payload).writeZero(padBytes());
    }

    /** Headers, payload and pad, without an ICRC. */
    public byte[] toBytes() {
        byte[] bytes = new byte[length()];
        writeTo(Unpooled.wrappedBuffer(bytes).clear());
        return bytes;
    }

    /** Appends the headers alone, for a caller who then appends {@code payloadLength} bytes and their pad. */
    public void writeHeaders(ByteBuf out, int payloadLength) {
        int pad = padCount == NATURAL_PAD ? Mtu.pad(payloadLength) : padCount;
        out.writeInt((opcode.code() << 24) | (pad << 20) | flagsWord)
                .writeInt(queuePairWord)
                .writeInt(sequenceWord);
        List<Header> headers = opcode.headers();
        for (int i = 0; i < headers.size(); i++) {
            write(headers.get(i), out);
        }
    }

    private void write(Header header, ByteBuf out) {
        switch (header) {
            case RDETH -> out.writeInt(endToEndContext);
            case DETH -> out.writeInt(queueKey).writeInt(sourceQp);
            case XRCETH -> out.writeInt(sharedReceiveQueue);
            case FETH -> out.writeInt(flushWord);
            case RETH -> out.writeLong(virtualAddress).writeInt(remoteKey).writeInt(dmaLength);
            case ATOMIC_ETH ->
                out.writeLong(virtualAddress)
                        .writeInt(remoteKey)
                        .writeLong(swapOrAdd)
                        .writeLong(compare);
            case AETH -> out.writeInt(acknowledgeWord);
            case ATOMIC_ACK_ETH -> out.writeLong(originalValue);
            case IMM_DT -> out.writeInt(immediate);
            case IETH -> out.writeInt(invalidateKey);
            case CNP -> out.writeZero(header.length());
        }
    }

    private int padBytes() {
        return padLength == NATURAL_PAD ? Mtu.pad(payload.length) : padLength;
    }

    private static int with(int word, int shift, int width, int value) {
        int mask = ((1 << width) - 1) << shift;
        return (word & ~mask) | ((value << shift) & mask);
    }
}
