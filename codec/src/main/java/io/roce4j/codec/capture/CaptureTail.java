package io.roce4j.codec.capture;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.OptionalLong;

/** Looks at the end of a capture file without reading what lies before. */
public final class CaptureTail {
    private static final int BYTES = 1 << 17;
    private static final int PCAP_FILE_HEADER_BYTES = 24;
    private static final int PCAP_RECORD_HEADER_BYTES = 16;

    private CaptureTail() {}

    /** Returns the time of the last frame of a pcap or pcapng file, or nothing if the file is compressed or cut. */
    public static OptionalLong lastTimestampOf(Path capture) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(capture.toFile(), "r")) {
            byte[] head = new byte[(int) Math.min(BYTES, file.length())];
            byte[] tail = new byte[head.length];
            file.readFully(head);
            file.seek(file.length() - tail.length);
            file.readFully(tail);
            return head.length < PCAP_FILE_HEADER_BYTES ? OptionalLong.empty() : lastTimestampOf(head, tail);
        }
    }

    /** Joins the file's headers to its last frame, and reads that. */
    private static OptionalLong lastTimestampOf(byte[] head, byte[] tail) throws IOException {
        ByteBuffer start = ByteBuffer.wrap(head);
        boolean pcapng = start.getInt(0) == PcapngParser.SECTION_HEADER;
        boolean bigEndian = pcapng ? start.getInt(8) == PcapngParser.BYTE_ORDER_MAGIC : head[0] == (byte) 0xA1;
        start.order(bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        ByteBuffer end = ByteBuffer.wrap(tail).order(start.order());
        int headers = pcapng ? firstPacketBlock(start) : PCAP_FILE_HEADER_BYTES;
        int last = pcapng ? lastPacketBlock(end) : PcapParser.recognises(start.getInt(0)) ? lastRecord(end) : -1;
        if (last < 0) {
            return OptionalLong.empty();
        }
        try (CaptureReader reader = CaptureReader.open(
                new SequenceInputStream(
                        new ByteArrayInputStream(head, 0, headers), new ByteArrayInputStream(tail, last, BYTES)),
                "")) {
            return reader.next() ? OptionalLong.of(reader.timestampNanos()) : OptionalLong.empty();
        } catch (DamagedCaptureException | NotACaptureException e) {
            return OptionalLong.empty();
        }
    }

    /** The earliest that reaches just to the end, since zeros and small numbers in a payload may seem to as well. */
    private static int lastRecord(ByteBuffer tail) {
        for (int at = 0; at + PCAP_RECORD_HEADER_BYTES < tail.limit(); at++) {
            int captured = tail.getInt(at + 8);
            if (captured == tail.limit() - at - PCAP_RECORD_HEADER_BYTES && tail.getInt(at + 12) >= captured) {
                return at;
            }
        }
        return -1;
    }

    private static int firstPacketBlock(ByteBuffer head) {
        int at = 0;
        while (at + 8 <= head.limit() && head.getInt(at) != PcapngParser.ENHANCED_PACKET) {
            at += Math.max(4, Math.min(BYTES, head.getInt(at + 4)));
        }
        return at;
    }

    private static int lastPacketBlock(ByteBuffer tail) {
        int at = tail.limit();
        do {
            at -= Math.max(4, tail.getInt(at - 4));
        } while (at >= 4 && tail.getInt(at) != PcapngParser.ENHANCED_PACKET);
        return at >= 4 ? at : -1;
    }
}
