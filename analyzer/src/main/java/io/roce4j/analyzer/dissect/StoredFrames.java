package io.roce4j.analyzer.dissect;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.capture.FrameSource;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.util.List;

/** A list of frames as a source. */
final class StoredFrames implements FrameSource {
    private final List<StoredFrame> frames;
    private int index = -1;
    private long bytes;

    StoredFrames(List<StoredFrame> frames) {
        this.frames = frames;
    }

    @Override
    public boolean next() {
        if (!hasBufferedFrame()) {
            return false;
        }
        bytes += frames.get(++index).capturedLength();
        return true;
    }

    @Override
    public boolean hasBufferedFrame() {
        return index + 1 < frames.size();
    }

    @Override
    public long droppedFrames() {
        return 0;
    }

    @Override
    public long bytesRead() {
        return bytes;
    }

    @Override
    public ByteBuf buffer() {
        return frames.get(index).buffer();
    }

    @Override
    public int offset() {
        return frames.get(index).offset();
    }

    @Override
    public int capturedLength() {
        return frames.get(index).capturedLength();
    }

    @Override
    public int originalLength() {
        return frames.get(index).originalLength();
    }

    @Override
    public long timestampNanos() {
        return frames.get(index).timestampNanos();
    }

    @Override
    public int interfaceId() {
        return frames.get(index).interfaceId();
    }

    @Override
    public LinkType linkType() {
        return frames.get(index).linkType();
    }

    @Override
    public void close() {}
}
