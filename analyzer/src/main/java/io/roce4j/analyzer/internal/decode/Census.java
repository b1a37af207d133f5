package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView.Content;
import java.util.Arrays;

/** How many frames there were, what they carried, and the time that they span. */
public final class Census {
    private final long[] contents = new long[Content.values().length];
    private long frames;
    private long startTime;
    private long endTime = Long.MIN_VALUE;

    /** Counts frames that follow those counted so far. */
    public void count(Content content, int count, long firstTime, long latestTime) {
        contents[content.ordinal()] += count;
        extend(count, firstTime, latestTime);
    }

    public void add(Census later) {
        for (int i = 0; i < contents.length; i++) {
            contents[i] += later.contents[i];
        }
        extend(later.frames, later.startTime, later.endTime);
    }

    private void extend(long count, long firstTime, long latestTime) {
        startTime = frames == 0 ? firstTime : startTime;
        endTime = Math.max(endTime, latestTime);
        frames += count;
    }

    void clear() {
        Arrays.fill(contents, 0);
        frames = 0;
        endTime = Long.MIN_VALUE;
    }

    public long frames() {
        return frames;
    }

    public long framesOf(Content content) {
        return contents[content.ordinal()];
    }

    public long startTime() {
        return startTime;
    }

    public long duration() {
        return endTime - startTime;
    }
}
