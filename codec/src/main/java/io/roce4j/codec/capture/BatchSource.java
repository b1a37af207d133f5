package io.roce4j.codec.capture;

import java.io.IOException;

/** A source that can also hand over its frames a batch at a time, so that several threads can work on them. */
public interface BatchSource extends FrameSource {
    /**
     * Fills a batch with the next frames: at least one, and as many more as need no waiting. They stay there until that
     * batch is filled again, whatever other batches are. Threads may take turns at this, each with a batch of its own;
     * once it is used, {@link #next} is not.
     *
     * @return false at the end
     * @throws DamagedCaptureException if the input is cut or damaged; the batch then holds the good frames before that
     */
    boolean read(FrameBatch batch) throws IOException;

    /** Returns whether reading may have to wait for a writer, as on a pipe or any stream. */
    boolean mayWait();
}
