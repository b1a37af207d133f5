package io.roce4j.codec.capture;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Pcapng: sections of typed blocks, each with its length at both ends. Unknown blocks and options are skipped. */
final class PcapngParser extends RecordParser {
    static final int SECTION_HEADER = 0x0A0D0D0A;
    static final int BYTE_ORDER_MAGIC = 0x1A2B3C4D;
    static final int INTERFACE_DESCRIPTION = 1;
    static final int ENHANCED_PACKET = 6;
    static final int TIME_RESOLUTION_OPTION = 9;

    private static final int OBSOLETE_PACKET = 2;
    private static final int SIMPLE_PACKET = 3;
    private static final int INTERFACE_STATISTICS = 5;
    private static final int TIME_OFFSET_OPTION = 14;
    private static final int PACKET_DROPS_OPTION = 4;
    private static final int INTERFACE_DROPS_OPTION = 5;
    private static final int SYSTEM_DROPS_OPTION = 7;
    private static final int EMPTY_BLOCK_BYTES = 12;
    private static final int PACKET_DATA = 28;
    private static final int MAX_INTERFACES = 65_536;

    private final List<PcapngInterface> interfaces = new ArrayList<>();
    private int interfacesOfEarlierSections;

    /** Where the current block's closing length starts. */
    private int bodyEnd;

    PcapngParser(InputWindow input) {
        super(input);
    }

    @Override
    boolean next() throws IOException {
        while (input.startRecord(EMPTY_BLOCK_BYTES, "a block's header")) {
            if (readBlock()) {
                return true;
            }
        }
        return false;
    }

    @Override
    void addBuffered(FrameBatch batch) throws IOException {
        while (input.buffered() >= EMPTY_BLOCK_BYTES && lengthOfBlock() <= input.buffered()) {
            if (readBlock()) {
                addFrameTo(batch);
            }
        }
    }

    /** Returns whether the block was a frame. */
    private boolean readBlock() throws IOException {
        loadBlock(lengthOfBlock());
        int type = input.int32(0);
        switch (type) {
            case ENHANCED_PACKET -> readEnhancedPacket();
            case OBSOLETE_PACKET -> readPacket(input.uint16(8));
            case SIMPLE_PACKET -> readSimplePacket();
            case SECTION_HEADER -> startSection();
            case INTERFACE_DESCRIPTION -> addInterface();
            case INTERFACE_STATISTICS -> readStatistics();
            default -> {}
        }
        input.skip(bodyEnd + Integer.BYTES);
        return type == ENHANCED_PACKET || type == OBSOLETE_PACKET || type == SIMPLE_PACKET;
    }

    private int lengthOfBlock() throws DamagedCaptureException {
        if (input.int32(0) == SECTION_HEADER) {
            adoptByteOrder();
        }
        return input.int32(4);
    }

    @Override
    boolean hasBufferedFrame() {
        return input.buffered() >= EMPTY_BLOCK_BYTES
                && (input.int32(0) == ENHANCED_PACKET || input.int32(0) == SIMPLE_PACKET)
                && input.uint32(4) <= input.buffered();
    }

    private void adoptByteOrder() throws DamagedCaptureException {
        input.setBigEndian(false);
        input.setBigEndian(input.int32(8) != BYTE_ORDER_MAGIC);
        if (input.int32(8) != BYTE_ORDER_MAGIC) {
            throw input.damage("a section header lacks its byte-order mark");
        }
    }

    private void loadBlock(int length) throws IOException {
        if (length < EMPTY_BLOCK_BYTES || length > InputWindow.MAX_RECORD_BYTES || length % 4 != 0) {
            throw input.damage("a block claims " + Integer.toUnsignedString(length)
                    + " bytes, which is not a multiple of 4 between 12 and " + InputWindow.MAX_RECORD_BYTES);
        }
        input.require(length, "a block");
        bodyEnd = length - Integer.BYTES;
        if (input.int32(bodyEnd) != length) {
            throw input.damage("a block starts with the length " + length + " and ends with " + input.uint32(bodyEnd));
        }
    }

    private void requireBody(long end) throws DamagedCaptureException {
        if (end > bodyEnd) {
            throw input.damage("a block of " + (bodyEnd + Integer.BYTES) + " bytes is too short for what it declares");
        }
    }

    private void startSection() throws DamagedCaptureException {
        requireBody(24);
        if (input.uint16(12) != 1) {
            throw input.damage("the pcapng version is " + input.uint16(12) + ", and only 1 is defined");
        }
        interfacesOfEarlierSections += interfaces.size();
        interfaces.clear();
    }

    private void addInterface() throws DamagedCaptureException {
        requireBody(16);
        if (interfaces.size() == MAX_INTERFACES) {
            throw input.damage("a section has more interfaces than the limit of " + MAX_INTERFACES);
        }
        PcapngInterface added = new PcapngInterface(LinkType.of(input.uint16(8)), input.uint32(12));
        int resolution = findOption(16, TIME_RESOLUTION_OPTION, 1);
        if (resolution > 0 && !added.setResolution(input.uint8(resolution))) {
            throw input.damage("an interface has the impossible time resolution " + input.uint8(resolution));
        }
        added.offsetSeconds = longOption(16, TIME_OFFSET_OPTION);
        interfaces.add(added);
    }

    private PcapngInterface described(int id) throws DamagedCaptureException {
        if (id < 0 || id >= interfaces.size()) {
            throw input.damage("a block names interface " + Integer.toUnsignedString(id) + ", which is not described");
        }
        return interfaces.get(id);
    }

    private PcapngInterface selectInterface(int id) throws DamagedCaptureException {
        PcapngInterface selected = described(id);
        interfaceId = interfacesOfEarlierSections + id;
        linkType = selected.linkType;
        return selected;
    }

    private PcapngInterface readPacket(int id) throws DamagedCaptureException {
        requireBody(PACKET_DATA);
        requireBody(PACKET_DATA + input.uint32(20));
        PcapngInterface from = selectInterface(id);
        timestampNanos = from.toNanos((input.uint32(12) << Integer.SIZE) | input.uint32(16));
        setFrame(PACKET_DATA, input.int32(20), input.int32(24));
        return from;
    }

    private void readEnhancedPacket() throws DamagedCaptureException {
        PcapngInterface from = readPacket(input.int32(8));
        long drops = longOption(PACKET_DATA + padded(input.int32(20)), PACKET_DROPS_OPTION);
        if (drops > 0) {
            droppedFrames -= from.drops();
            from.dropsBetweenPackets += drops;
            droppedFrames += from.drops();
        }
    }

    /** A simple packet has no time, so it keeps that of the frame before. */
    private void readSimplePacket() throws DamagedCaptureException {
        requireBody(12);
        long snapLength = selectInterface(0).snapLength;
        long captured = snapLength == 0 ? input.uint32(8) : Math.min(input.uint32(8), snapLength);
        requireBody(12 + captured);
        setFrame(12, (int) captured, input.int32(8));
    }

    private void readStatistics() throws DamagedCaptureException {
        requireBody(20);
        PcapngInterface about = described(input.int32(8));
        droppedFrames -= about.drops();
        about.dropsInStatistics = Math.max(
                about.dropsInStatistics, longOption(20, INTERFACE_DROPS_OPTION) + longOption(20, SYSTEM_DROPS_OPTION));
        droppedFrames += about.drops();
    }

    private long longOption(int firstOption, int code) {
        int value = findOption(firstOption, code, Long.BYTES);
        return value > 0 ? input.int64(value) : 0;
    }

    /** Returns where the value of the option with this code and length is, or -1. */
    private int findOption(int firstOption, int code, int length) {
        int at = firstOption;
        while (at + 4 + length <= bodyEnd && input.uint16(at) != 0) {
            if (input.uint16(at) == code && input.uint16(at + 2) == length) {
                return at + 4;
            }
            at += 4 + padded(input.uint16(at + 2));
        }
        return -1;
    }

    static int padded(int length) {
        return (length + 3) & ~3;
    }
}
