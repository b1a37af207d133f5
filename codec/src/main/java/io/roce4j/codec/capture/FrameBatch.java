package io.roce4j.codec.capture;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.Objects;

/**
 * Consecutive frames with a buffer of their own, so that one thread can work on them while another reads on. The
 * accessors of {@link Frame} describe the {@linkplain #select selected} one. Do not write to the buffer.
 */
public final class FrameBatch implements Frame {
    private static final int TIME = 0;
    private static final int OFFSET_AND_INTERFACE = 1;
    private static final int LENGTHS = 2;
    private static final int WORDS = 3;

    ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    private long[] frames = new long[256 * WORDS];
    private LinkType[] linkTypes = new LinkType[256];
    private int size;
    private int selected;

    /** Creates an empty batch for {@link CaptureReader#read} to fill, again and again. */
    public FrameBatch() {}

    /** Returns the number of frames. */
    public int size() {
        return size;
    }

    /** Moves to a frame, counted from 0, and returns this batch. */
    public FrameBatch select(int index) {
        selected = Objects.checkIndex(index, size);
        return this;
    }

    /** Removes all frames. */
    public void clear() {
        size = 0;
    }

    /** Adds a copy of a frame, with a time of its own. */
    public void append(Frame frame, long timestampNanos) {
        int at = size == 0 ? 0 : select(size - 1).offset() + capturedLength();
        int length = frame.capturedLength();
        if (at + length > buffer.capacity() || buffer.capacity() == 0) {
            int capacity = 2 * (at + length) + 1;
            buffer = Unpooled.buffer(capacity, capacity).writerIndex(capacity).setBytes(0, buffer, 0, at);
        }
        frame.buffer().getBytes(frame.offset(), buffer, at, length);
        add(timestampNanos, at, length, frame.originalLength(), frame.interfaceId(), frame.linkType());
    }

    @SuppressWarnings("ReferenceEquality") // Storing a reference costs a GC barrier, and the link type seldom changes.
    void add(
            long timestampNanos,
            int offset,
            int capturedLength,
            int originalLength,
            int interfaceId,
            LinkType linkType) {
        if (size == linkTypes.length) {
            grow();
        }
        if (linkTypes[size] != linkType) {
            linkTypes[size] = linkType;
        }
        int at = WORDS * size++;
        frames[at + TIME] = timestampNanos;
        frames[at + OFFSET_AND_INTERFACE] = ((long) interfaceId << Integer.SIZE) | offset;
        frames[at + LENGTHS] = ((long) originalLength << Integer.SIZE) | capturedLength;
    }

    private void grow() {
        frames = Arrays.copyOf(frames, 2 * frames.length);
        linkTypes = Arrays.copyOf(linkTypes, 2 * size);
    }

    @Override
    public ByteBuf buffer() {
        return buffer;
    }

    @Override
    public int offset() {
        return (int) frames[WORDS * selected + OFFSET_AND_INTERFACE];
    }

    @Override
    public int capturedLength() {
        return (int) frames[WORDS * selected + LENGTHS];
    }

    @Override
    public int originalLength() {
        return (int) (frames[WORDS * selected + LENGTHS] >>> Integer.SIZE);
    }

    @Override
    public long timestampNanos() {
        return frames[WORDS * selected + TIME];
    }

    @Override
    public int interfaceId() {
        return (int) (frames[WORDS * selected + OFFSET_AND_INTERFACE] >>> Integer.SIZE);
    }

    @Override
    public LinkType linkType() {
        return linkTypes[selected];
    }
}
