package io.roce4j.codec.capture;

import java.io.OutputStream;
import java.util.List;

/** Little-endian pcap with nanoseconds. */
final class PcapWriter extends CaptureWriter {
    private static final int MINOR_VERSION = 4;
    private static final long NANOS_PER_SECOND = 1_000_000_000L;

    private final LinkType linkType;

    PcapWriter(OutputStream stream, LinkType linkType) {
        super(stream);
        this.linkType = linkType;
        pending.writeIntLE(PcapParser.NANOSECOND_MAGIC)
                .writeShortLE(PcapParser.MAJOR_VERSION)
                .writeShortLE(MINOR_VERSION)
                .writeZero(8)
                .writeIntLE(PcapParser.USUAL_SNAP_LENGTH)
                .writeIntLE(linkType.code());
    }

    @Override
    void encode(Frame frame, List<String> comments) {
        if (!frame.linkType().equals(linkType)) {
            throw new IllegalArgumentException(
                    "a pcap file of " + linkType + " cannot hold a frame of " + frame.linkType() + "; use pcapng");
        }
        if (!comments.isEmpty()) {
            throw new IllegalArgumentException("a pcap file cannot hold comments; use pcapng");
        }
        if (frame.capturedLength() > PcapParser.USUAL_SNAP_LENGTH || frame.originalLength() == 0) {
            throw new IllegalArgumentException(
                    "a pcap file cannot hold a frame of " + frame.capturedLength() + " bytes; use pcapng");
        }
        pending.writeIntLE((int) (frame.timestampNanos() / NANOS_PER_SECOND))
                .writeIntLE((int) (frame.timestampNanos() % NANOS_PER_SECOND))
                .writeIntLE(frame.capturedLength())
                .writeIntLE(frame.originalLength())
                .writeBytes(frame.buffer(), frame.offset(), frame.capturedLength());
    }
}
