package io.roce4j.codec.capture;

import io.netty.buffer.ByteBuf;
import java.io.IOException;

/** Endace's ERF: records with a 16-byte header, in a file of their own or, as ibdump writes them, in pcap. */
final class ErfParser extends RecordParser {
    private static final int HEADER_BYTES = 16;
    private static final int EXTENSION_BYTES = 8;
    private static final int EXTENSION_FOLLOWS = 0x80;
    private static final int PROVENANCE = 27;

    ErfParser(InputWindow input) {
        super(input);
    }

    /** The format has no magic number, so this goes by the type and the lengths of the first record. */
    static boolean recognises(InputWindow input) throws IOException {
        if (!input.fill(HEADER_BYTES)) {
            return false;
        }
        int type = input.uint8(8) & ~EXTENSION_FOLLOWS;
        int length = recordLength(input);
        int onTheWire = input.buffer().getUnsignedShort(input.position() + 14);
        boolean hasNoError = input.uint8(9) < 0x10;
        return (type == PROVENANCE || !linkTypeOf(type).equals(LinkType.ERF))
                && hasNoError
                && onTheWire > 0
                && length > HEADER_BYTES
                && length < onTheWire + 128
                && input.fill(length);
    }

    private static int recordLength(InputWindow input) {
        return input.buffer().getUnsignedShort(input.position() + 10);
    }

    private static LinkType linkTypeOf(int type) {
        return switch (type) {
            case 2, 11, 16, 20 -> LinkType.ETHERNET;
            case 21 -> LinkType.INFINIBAND;
            case 22, 23 -> LinkType.RAW;
            default -> LinkType.ERF;
        };
    }

    @Override
    boolean next() throws IOException {
        if (!input.startRecord(HEADER_BYTES, "a record's header")) {
            return false;
        }
        int length = recordLength(input);
        if (length < HEADER_BYTES) {
            throw input.damage("a record claims " + length + " bytes, fewer than its header has");
        }
        input.require(length, "a record");
        linkType = LinkType.ERF;
        interfaceId = 0;
        setFrame(0, length, length);
        input.skip(length);
        return true;
    }

    @Override
    boolean hasBufferedFrame() {
        return input.buffered() >= HEADER_BYTES && recordLength(input) <= input.buffered();
    }

    /** Narrows a parser's frame from an ERF record to what that holds, with the record's finer time and its port. */
    static void unwrap(RecordParser frame) {
        ByteBuf bytes = frame.input.buffer();
        int record = frame.offset;
        int end = record + frame.capturedLength;
        if (frame.capturedLength < HEADER_BYTES) {
            return;
        }
        // Seconds, above their binary fraction.
        long time = bytes.getLongLE(record);
        frame.timestampNanos =
                (time >>> 32) * 1_000_000_000L + (((time & 0xFFFF_FFFFL) * 1_000_000_000L + (1L << 31)) >>> 32);
        int type = bytes.getUnsignedByte(record + 8);
        int start = record + HEADER_BYTES;
        for (int last = type; last >= EXTENSION_FOLLOWS && start < end; start += EXTENSION_BYTES) {
            last = bytes.getUnsignedByte(start);
        }
        type &= ~EXTENSION_FOLLOWS;
        LinkType inner = linkTypeOf(type);
        start += inner.equals(LinkType.ETHERNET) ? 2 : 0;
        if (inner.equals(LinkType.ERF) || start > end) {
            return;
        }
        // Types 11, 16 and 20 have a colour in place of the count of records lost.
        frame.droppedFrames += type == 2 || type > 20 ? bytes.getUnsignedShort(record + 12) : 0;
        frame.interfaceId += bytes.getByte(record + 9) & 3;
        frame.linkType = inner;
        frame.offset = start;
        frame.originalLength = bytes.getUnsignedShort(record + 14);
        frame.capturedLength = Math.min(end - start, frame.originalLength);
    }
}
