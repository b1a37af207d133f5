package io.roce4j.codec.capture;

import java.io.IOException;

/** Classic pcap: a file header, then a 16-byte header before each frame. */
final class PcapParser extends RecordParser {
    static final int NANOSECOND_MAGIC = 0xA1B23C4D;
    static final int MAJOR_VERSION = 2;
    static final int USUAL_SNAP_LENGTH = 262_144;

    private static final int MICROSECOND_MAGIC = 0xA1B2C3D4;
    private static final int FILE_HEADER_BYTES = 24;
    private static final int RECORD_HEADER_BYTES = 16;

    /** Zero until the file header has been read. */
    private int nanosPerTick;

    private int longestFrame;

    PcapParser(InputWindow input) {
        super(input);
    }

    private void readFileHeader() throws IOException {
        input.setBigEndian(!isMagic(input.int32(0)));
        input.require(FILE_HEADER_BYTES, "the file header");
        if (input.uint16(4) != MAJOR_VERSION) {
            throw input.damage("the pcap version is " + input.uint16(4) + ", and only 2 is defined");
        }
        nanosPerTick = input.int32(0) == NANOSECOND_MAGIC ? 1 : 1000;
        // Some writers exceed the snap length that they declare.
        longestFrame = (int) Math.min(
                Math.max(input.uint32(16), USUAL_SNAP_LENGTH), InputWindow.MAX_RECORD_BYTES - RECORD_HEADER_BYTES);
        // The upper half describes the FCS.
        linkType = LinkType.of(input.int32(20) & 0xFFFF);
        input.skip(FILE_HEADER_BYTES);
    }

    static boolean recognises(int firstWord) {
        return isMagic(firstWord) || isMagic(Integer.reverseBytes(firstWord));
    }

    private static boolean isMagic(int word) {
        return word == MICROSECOND_MAGIC || word == NANOSECOND_MAGIC;
    }

    @Override
    boolean next() throws IOException {
        if (nanosPerTick == 0) {
            readFileHeader();
        }
        if (!input.startRecord(RECORD_HEADER_BYTES, "a frame's header")) {
            return false;
        }
        int captured = input.int32(8);
        int original = input.int32(12);
        if (!isPlausible(captured, original)) {
            throw input.damage(whyImplausible(captured));
        }
        input.require(RECORD_HEADER_BYTES + captured, "a frame");
        timestampNanos = nanos(input.twoInt32(0));
        setFrame(RECORD_HEADER_BYTES, captured, original);
        input.skip(RECORD_HEADER_BYTES + captured);
        return true;
    }

    @Override
    void addBuffered(FrameBatch batch) {
        int buffered = input.buffered();
        int done = 0;
        while (buffered - done >= RECORD_HEADER_BYTES) {
            long lengths = input.twoInt32(done + 8);
            int captured = (int) lengths;
            int original = (int) (lengths >>> Integer.SIZE);
            int start = done + RECORD_HEADER_BYTES;
            if (!isPlausible(captured, original) || captured > buffered - start) {
                break;
            }
            long time = nanos(input.twoInt32(done));
            batch.add(time, input.position() + start, captured, Math.max(captured, original), 0, linkType);
            done = start + captured;
        }
        input.skip(done);
    }

    private boolean isPlausible(int captured, int original) {
        return captured >= 0 && captured <= longestFrame && (captured | original) != 0;
    }

    private long nanos(long secondsAndTicks) {
        return (secondsAndTicks & 0xFFFF_FFFFL) * 1_000_000_000L + (secondsAndTicks >>> Integer.SIZE) * nanosPerTick;
    }

    private String whyImplausible(int captured) {
        if (recognises(input.int32(0))) {
            return "another pcap file starts; name the files one by one instead of joining them with cat";
        }
        return captured == 0
                ? "there are zeros in place of a frame's header"
                : "a frame claims " + Integer.toUnsignedString(captured) + " bytes, above the limit of " + longestFrame;
    }

    @Override
    boolean hasBufferedFrame() {
        int afterHeader = input.buffered() - RECORD_HEADER_BYTES;
        return nanosPerTick != 0 && afterHeader >= 0 && input.uint32(8) <= afterHeader;
    }
}
