package io.roce4j.codec.capture;

import java.io.IOException;

/** Walks the records of one file format, and holds the current frame. */
abstract sealed class RecordParser permits ErfParser, PcapParser, PcapngParser {
    final InputWindow input;
    int offset;
    int capturedLength;
    int originalLength;
    long timestampNanos;
    int interfaceId;
    LinkType linkType = LinkType.ETHERNET;
    long droppedFrames;

    RecordParser(InputWindow input) {
        this.input = input;
    }

    abstract boolean next() throws IOException;

    abstract boolean hasBufferedFrame();

    /** Adds the frames that need no reading. It may stop early, and leave any fault to {@link #next}. */
    void addBuffered(FrameBatch batch) throws IOException {
        while (hasBufferedFrame() && next()) {
            addFrameTo(batch);
        }
    }

    final void addFrameTo(FrameBatch batch) {
        batch.add(timestampNanos, offset, capturedLength, originalLength, interfaceId, linkType);
    }

    /** Places the frame at a distance from the start of the record, once its link type and time are set. */
    @SuppressWarnings("ReferenceEquality")
    final void setFrame(int distance, int captured, int original) {
        offset = input.position() + distance;
        capturedLength = captured;
        originalLength = Math.max(captured, original);
        if (linkType == LinkType.ERF) {
            ErfParser.unwrap(this);
        }
    }
}
