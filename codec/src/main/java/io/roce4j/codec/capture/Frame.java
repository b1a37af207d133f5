package io.roce4j.codec.capture;

import io.netty.buffer.ByteBuf;

/** One captured frame: a range of a buffer, and what the capture says about it. */
public interface Frame {
    /** Returns the buffer that holds the frame, usually among others. Its reader and writer indexes mean nothing. */
    ByteBuf buffer();

    /** Returns the index of the frame's first byte in {@link #buffer()}. */
    int offset();

    /** Returns how many of the frame's bytes were captured. */
    int capturedLength();

    /** Returns the frame's length on the wire, never less than {@link #capturedLength()}. */
    int originalLength();

    /** Returns the time of capture in nanoseconds since 1970. */
    long timestampNanos();

    /** Returns the capturing interface, counted from 0 over all sections of a file. */
    int interfaceId();

    /** Returns what the frame starts with. */
    LinkType linkType();
}
