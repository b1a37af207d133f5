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

    /** Nokia's and Red Hat 6.1's tcpdump wrote longer record headers under the usual magic number. */
    private static final int[] LONGER_RECORD_HEADERS = {20, 24};

    private static final int SECONDS_PER_YEAR = 365 * 24 * 3600;

    /** Zero until the file header has been read. */
    private int nanosPerTick;

    private int longestFrame;
    private LinkType fileLinkType = LinkType.ETHERNET;

    /** Zero until the first record has been seen. */
    private int recordHeaderBytes;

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
        fileLinkType = LinkType.of(input.int32(20) & 0xFFFF);
        linkType = fileLinkType;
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
        if (recordHeaderBytes == 0) {
            recordHeaderBytes = findRecordHeaderBytes(captured);
        }
        input.require(recordHeaderBytes + captured, "a frame");
        timestampNanos = nanos(input.twoInt32(0));
        linkType = fileLinkType;
        interfaceId = 0;
        setFrame(recordHeaderBytes, captured, original);
        input.skip(recordHeaderBytes + captured);
        return true;
    }

    /** Goes by where the second record starts, for which a pipe is waited only if the first frame seems displaced. */
    private int findRecordHeaderBytes(int captured) throws IOException {
        input.require(RECORD_HEADER_BYTES + captured, "a frame");
        boolean displaced = !holdsIp(0, captured)
                && ((captured >= 4 && input.int32(RECORD_HEADER_BYTES) == 0)
                        || holdsIp(4, captured)
                        || holdsIp(8, captured));
        if (nanosPerTick != 1 && displaced && !startsRecord(RECORD_HEADER_BYTES + captured)) {
            for (int bytes : LONGER_RECORD_HEADERS) {
                if (startsRecord(bytes + captured)) {
                    return bytes;
                }
            }
        }
        return RECORD_HEADER_BYTES;
    }

    private boolean holdsIp(int offset, int captured) {
        int type = captured < offset + 14
                ? 0
                : input.buffer().getUnsignedShort(input.position() + RECORD_HEADER_BYTES + offset + 12);
        return type == 0x0800 || type == 0x86DD || type == 0x8100;
    }

    private boolean startsRecord(int distance) throws IOException {
        return distance + RECORD_HEADER_BYTES <= InputWindow.MAX_RECORD_BYTES
                && input.fill(distance + RECORD_HEADER_BYTES)
                && Math.abs(input.uint32(distance) - input.uint32(0)) < SECONDS_PER_YEAR
                && input.uint32(distance + 4) < 1_000_000
                && input.int32(distance + 8) > 0
                && input.int32(distance + 8) <= Math.min(input.int32(distance + 12), longestFrame);
    }

    @Override
    void addBuffered(FrameBatch batch) throws IOException {
        if (fileLinkType.equals(LinkType.ERF)) {
            super.addBuffered(batch);
            return;
        }
        int buffered = input.buffered();
        int headerBytes = recordHeaderBytes;
        int done = 0;
        while (buffered - done >= headerBytes) {
            long lengths = input.twoInt32(done + 8);
            int captured = (int) lengths;
            int original = (int) (lengths >>> Integer.SIZE);
            int start = done + headerBytes;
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
        int afterHeader = input.buffered() - recordHeaderBytes;
        return recordHeaderBytes != 0 && afterHeader >= 0 && input.uint32(8) <= afterHeader;
    }
}
