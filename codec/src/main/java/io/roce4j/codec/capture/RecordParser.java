package io.roce4j.codec.capture;

import java.io.IOException;

/** Walks the records of one file format, and holds the current frame. */
abstract sealed class RecordParser permits PcapParser, PcapngParser {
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

    /** Places the frame at a distance from the start of the record. */
    final void setFrame(int distance, int captured, int original) {
        offset = input.position() + distance;
        capturedLength = captured;
        originalLength = Math.max(captured, original);
    }
}
