package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.BatchSource;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameBatch;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Consecutive frames, at hand until the last stage is through with them. */
public final class Batch {
    private FrameBatch frames = new FrameBatch();
    private @Nullable Frame single;
    private final int[] rocePorts;
    private long firstNumber;

    Batch(int[] rocePorts) {
        this.rocePorts = rocePorts;
    }

    /** As {@link BatchSource#read}. */
    public boolean read(BatchSource reader, long firstNumber) throws IOException {
        this.firstNumber = firstNumber;
        single = null;

        return reader.read(frames);
    }

    /** Takes over frames that were read elsewhere. */
    public void holdAll(FrameBatch others, long firstNumber) {
        this.firstNumber = firstNumber;
        frames = others;
        single = null;
    }

    /** Makes this a batch of one frame. */
    public void hold(Frame frame, long number) {
        firstNumber = number;
        single = frame;
    }

    public long firstNumber() {
        return firstNumber;
    }

    public int size() {
        return single != null ? 1 : frames.size();
    }

    FrameView.Content show(long number, FrameView view) {
        return view.alsoRoceOn(rocePorts).wrap(frame(number));
    }

    /** The frame with a number, valid until the next call. */
    public Frame frame(long number) {
        return single != null ? single : frames.select((int) (number - firstNumber));
    }
}
