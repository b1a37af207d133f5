package io.roce4j.codec.capture;

import java.io.Closeable;
import java.io.IOException;

/**
 * A cursor over frames from a file, a pipe or an interface. The accessors of {@link Frame} describe the current frame.
 * Its bytes stay in place until {@link #next()} is called while {@link #hasBufferedFrame()} is false; keep a frame for
 * longer with {@link StoredFrame#copyOf}. A source is for one thread.
 */
public interface FrameSource extends Frame, Closeable {
    /**
     * Moves to the next frame, waiting for it if need be.
     *
     * @return false at the end
     * @throws DamagedCaptureException if the input is cut or damaged here; all earlier frames were good
     */
    boolean next() throws IOException;

    /**
     * Returns true if {@link #next()} will neither wait nor disturb the bytes of earlier frames. A consumer can gather
     * a batch while this holds and process it when it does not, and so still keep up with a slow pipe.
     */
    boolean hasBufferedFrame();

    /** Returns how many frames the capturing system has so far said that it dropped. */
    long droppedFrames();

    /** Returns how many bytes of the input, before any decompression, have been read. */
    long bytesRead();
}
