package io.roce4j.codec.capture;

import io.netty.buffer.ByteBufUtil;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Little-endian pcapng in one section, with nanoseconds. */
final class PcapngWriter extends CaptureWriter {
    private static final int COMMENT_OPTION = 1;
    private static final int MAX_OPTION_BYTES = 0xFFFF;
    private static final int END_OF_OPTIONS = 0;
    private static final byte NANOSECONDS = 9;
    private static final long UNKNOWN_SECTION_LENGTH = -1;
    private static final int NO_SNAP_LENGTH = 0;

    private final Map<Origin, Integer> interfaces = new HashMap<>();
    private @Nullable Origin latest;
    private int latestId;
    private int blockStart;

    private record Origin(int interfaceId, LinkType linkType) {}

    PcapngWriter(OutputStream stream) {
        super(stream);
        startBlock(PcapngParser.SECTION_HEADER);
        pending.writeIntLE(PcapngParser.BYTE_ORDER_MAGIC).writeShortLE(1).writeShortLE(0);
        pending.writeLongLE(UNKNOWN_SECTION_LENGTH);
        endBlock();
    }

    @Override
    void encode(Frame frame, List<String> comments) {
        for (String comment : comments) {
            if (ByteBufUtil.utf8Bytes(comment) > MAX_OPTION_BYTES) {
                throw new IllegalArgumentException("a comment may have at most " + MAX_OPTION_BYTES + " bytes");
            }
        }
        if (latest == null || latest.interfaceId != frame.interfaceId() || !latest.linkType.equals(frame.linkType())) {
            latest = new Origin(frame.interfaceId(), frame.linkType());
            latestId = interfaces.computeIfAbsent(latest, this::describe);
        }
        startBlock(PcapngParser.ENHANCED_PACKET);
        pending.writeIntLE(latestId)
                .writeIntLE((int) (frame.timestampNanos() >>> Integer.SIZE))
                .writeIntLE((int) frame.timestampNanos())
                .writeIntLE(frame.capturedLength())
                .writeIntLE(frame.originalLength())
                .writeBytes(frame.buffer(), frame.offset(), frame.capturedLength());
        pad();
        for (String comment : comments) {
            writeOption(COMMENT_OPTION, comment.getBytes(StandardCharsets.UTF_8));
        }
        if (!comments.isEmpty()) {
            writeOption(END_OF_OPTIONS);
        }
        endBlock();
    }

    /** libpcap refuses a file without an interface, even if it has no frames. */
    @Override
    void finish() {
        if (interfaces.isEmpty()) {
            interfaces.computeIfAbsent(new Origin(0, LinkType.ETHERNET), this::describe);
        }
    }

    private int describe(Origin origin) {
        startBlock(PcapngParser.INTERFACE_DESCRIPTION);
        pending.writeShortLE(origin.linkType.code()).writeZero(2).writeIntLE(NO_SNAP_LENGTH);
        writeOption(PcapngParser.TIME_RESOLUTION_OPTION, NANOSECONDS);
        writeOption(END_OF_OPTIONS);
        endBlock();
        return interfaces.size();
    }

    private void startBlock(int type) {
        blockStart = pending.writerIndex();
        pending.writeIntLE(type).writeIntLE(0);
    }

    private void writeOption(int code, byte... value) {
        pending.writeShortLE(code).writeShortLE(value.length).writeBytes(value);
        pad();
    }

    /** One word covers any padding, and is faster to write than a run of zeros. */
    private void pad() {
        int end = PcapngParser.padded(pending.writerIndex());
        pending.writeIntLE(0).writerIndex(end);
    }

    private void endBlock() {
        int length = pending.writerIndex() + Integer.BYTES - blockStart;
        pending.writeIntLE(length).setIntLE(blockStart + Integer.BYTES, length);
    }
}
