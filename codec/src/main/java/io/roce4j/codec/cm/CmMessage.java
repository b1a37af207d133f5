package io.roce4j.codec.cm;

import io.netty.buffer.ByteBuf;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * One CM message: the 256-byte payload of a UD SEND to QP 1. It is mutable and not thread-safe. Setters take any value
 * that fits the field, legal or not.
 *
 * <pre>{@code
 * CmMessage reject = CmMessage.of(CmType.REJ)
 *         .set(CmField.MAD_TRANSACTION_ID, request.transactionId())
 *         .set(CmField.REJ_REMOTE_ID, request.localId())
 *         .set(CmField.REJ_REASON, RejectReason.INVALID_SERVICE_ID.code());
 * }</pre>
 */
public final class CmMessage {
    /** The length of every message, in bytes. */
    public static final int LENGTH = 256;
    /** The length of the MAD header, in bytes. */
    public static final int HEADER_LENGTH = 24;
    /** The QP that sends and receives CM messages. */
    public static final int QPN = 1;
    /** The Q_Key of QP 1. */
    public static final int QKEY = 0x80010000;
    /** The {@link CmField#MAD_BASE_VERSION} of a well-formed message. */
    public static final int BASE_VERSION = 1;
    /** The {@link CmField#MAD_CLASS} of connection management. */
    public static final int MANAGEMENT_CLASS = 0x07;
    /** The {@link CmField#MAD_CLASS_VERSION} of a well-formed message. */
    public static final int CLASS_VERSION = 2;
    /** The {@link CmField#MAD_METHOD} of a well-formed message. */
    public static final int METHOD_SEND = 0x03;

    private static final int CLASS_OFFSET = 1;
    private static final int ATTRIBUTE_OFFSET = 16;

    private final CmType type;
    private final byte[] mad;

    private CmMessage(CmType type, byte[] mad) {
        this.type = type;
        this.mad = mad;
    }

    /** Starts a message with a well-formed MAD header and all else zero. */
    public static CmMessage of(CmType type) {
        return new CmMessage(type, new byte[LENGTH])
                .set(CmField.MAD_BASE_VERSION, BASE_VERSION)
                .set(CmField.MAD_CLASS, MANAGEMENT_CLASS)
                .set(CmField.MAD_CLASS_VERSION, CLASS_VERSION)
                .set(CmField.MAD_METHOD, METHOD_SEND)
                .set(CmField.MAD_ATTRIBUTE_ID, type.attributeId());
    }

    /**
     * Copies a message out of a packet's payload, leaving the buffer's indices alone. Versions and method are not
     * judged: see {@link #hasStandardHeader}.
     *
     * @return empty if the payload is shorter than 256 bytes, of another management class, or of an unknown kind
     */
    public static Optional<CmMessage> read(ByteBuf buffer, int index, int length) {
        if (length < LENGTH || buffer.getUnsignedByte(index + CLASS_OFFSET) != MANAGEMENT_CLASS) {
            return Optional.empty();
        }
        return CmType.of(buffer.getUnsignedShort(index + ATTRIBUTE_OFFSET)).map(type -> {
            byte[] mad = new byte[LENGTH];
            buffer.getBytes(index, mad);
            return new CmMessage(type, mad);
        });
    }

    /** Returns the layout that the message was read or started with. */
    public CmType type() {
        return type;
    }

    /** Returns whether the base version, class version and method are those that every CM message should have. */
    public boolean hasStandardHeader() {
        return get(CmField.MAD_BASE_VERSION) == BASE_VERSION
                && get(CmField.MAD_CLASS_VERSION) == CLASS_VERSION
                && get(CmField.MAD_METHOD) == METHOD_SEND;
    }

    /** Returns the MAD header's transaction ID. */
    public long transactionId() {
        return get(CmField.MAD_TRANSACTION_ID);
    }

    /** Returns the sender's communication ID, or the request ID of a SIDR message. */
    public int localId() {
        return getInt(type.fields().get(0));
    }

    /** Returns the receiver's communication ID, or 0 for REQ and SIDR messages, which have none. */
    public int remoteId() {
        return switch (type) {
            case REQ, SIDR_REQ, SIDR_REP -> 0;
            default -> getInt(type.fields().get(1));
        };
    }

    /**
     * Returns where a field starts, in bits from the start of the MAD header.
     *
     * @throws IllegalArgumentException if this kind of message has no such field
     */
    public int bitOffset(CmField field) {
        if (CmField.madHeader().contains(field)) {
            return field.relativeBitOffset();
        }
        if (type.fields().contains(field)) {
            return HEADER_LENGTH * Byte.SIZE + field.relativeBitOffset();
        }
        if (isRequest() && CmField.addressHeader().contains(field)) {
            return bitOffset(type.privateData()) + field.relativeBitOffset();
        }
        throw new IllegalArgumentException("a " + type + " has no field " + field);
    }

    /** Reads a field of at most 64 bits as an unsigned number. */
    public long get(CmField field) {
        int start = numberOffset(field);
        long value = 0;
        for (int bit = start; bit < start + field.width(); bit++) {
            value = value << 1 | (mad[bit >> 3] >> (~bit & 7) & 1);
        }
        return value;
    }

    /** Reads the low 32 bits of a field. */
    public int getInt(CmField field) {
        return (int) get(field);
    }

    /**
     * Writes a field of at most 64 bits. A 32-bit field also takes a negative {@code int}.
     *
     * @throws IllegalArgumentException if the value does not fit
     */
    public CmMessage set(CmField field, long value) {
        int start = numberOffset(field);
        int width = field.width();
        if (width < Long.SIZE && value >>> width != 0 && !(width == Integer.SIZE && value == (int) value)) {
            throw new IllegalArgumentException(value + " does not fit the " + width + " bits of " + field);
        }
        for (int i = 0; i < width; i++) {
            int bit = start + i;
            int mask = 0x80 >> (bit & 7);
            boolean one = (value >>> (width - 1 - i) & 1) != 0;
            mad[bit >> 3] = (byte) (one ? mad[bit >> 3] | mask : mad[bit >> 3] & ~mask);
        }
        return this;
    }

    /** Copies out a field that is wider than 64 bits. */
    public byte[] getBytes(CmField field) {
        int start = bytesOffset(field);
        return Arrays.copyOfRange(mad, start, start + field.width() / Byte.SIZE);
    }

    /**
     * Writes a field that is wider than 64 bits, filling up with zeros.
     *
     * @throws IllegalArgumentException if the bytes do not fit
     */
    public CmMessage setBytes(CmField field, byte[] bytes) {
        int room = field.width() / Byte.SIZE;
        int start = bytesOffset(field);
        if (bytes.length > room) {
            throw new IllegalArgumentException(field + " holds " + room + " bytes, not " + bytes.length);
        }
        System.arraycopy(Arrays.copyOf(bytes, room), 0, mad, start, room);
        return this;
    }

    /** Reads a GID as the IP address that it stands for. */
    public InetAddress getGid(CmField field) {
        return Gids.toAddress(getBytes(field));
    }

    /** Writes an IP address as a GID: an IPv4 address becomes {@code ::ffff:a.b.c.d}. */
    public CmMessage setGid(CmField field, InetAddress address) {
        return setBytes(field, Gids.of(address));
    }

    /** Returns all the private data, with RDMA-CM's address header if there is one. The wire carries no length. */
    public byte[] privateData() {
        return getBytes(type.privateData());
    }

    /** Writes the private data from its first byte, filling up with zeros. */
    public CmMessage privateData(byte[] bytes) {
        return setBytes(type.privateData(), bytes);
    }

    /** Returns the service that a REQ or SIDR_REQ asks for; empty for other messages. */
    public Optional<ServiceId> serviceId() {
        CmField field = type == CmType.REQ ? CmField.REQ_SERVICE_ID : CmField.SIDR_REQ_SERVICE_ID;
        return isRequest() ? Optional.of(new ServiceId(get(field))) : Optional.empty();
    }

    /** Returns a copy of the 256 bytes. */
    public byte[] toBytes() {
        return mad.clone();
    }

    /** Appends the 256 bytes to a buffer. */
    public void writeTo(ByteBuf out) {
        out.writeBytes(mad);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof CmMessage message && type == message.type && Arrays.equals(mad, message.mad);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(mad);
    }

    /** Returns the kind and every number that is not zero. */
    @Override
    public String toString() {
        List<CmField> fields = type.fields();
        return fields.stream()
                .filter(field -> field.isNumber() && get(field) != 0)
                .map(field -> field.label() + " 0x" + Long.toHexString(get(field)))
                .collect(Collectors.joining(", ", type + " (", ")"));
    }

    private boolean isRequest() {
        return type == CmType.REQ || type == CmType.SIDR_REQ;
    }

    private int numberOffset(CmField field) {
        if (!field.isNumber()) {
            throw new IllegalArgumentException(field + " is too wide for a number: use getBytes or setBytes");
        }
        return bitOffset(field);
    }

    private int bytesOffset(CmField field) {
        if (field.isNumber()) {
            throw new IllegalArgumentException(field + " is a number: use get or set");
        }
        return bitOffset(field) / Byte.SIZE;
    }
}
