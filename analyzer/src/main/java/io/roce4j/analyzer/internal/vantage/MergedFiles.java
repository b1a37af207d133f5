package io.roce4j.analyzer.internal.vantage;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.FrameSource;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Reads files side by side, by their aligned clocks. Damage ends one file only, and is thrown at the end of all. */
public final class MergedFiles implements FrameSource {
    private final List<Path> files;
    private final long[] leads;
    private final Union union;
    private final List<CaptureReader> readers = new ArrayList<>();
    private final PriorityQueue<Cursor> cursors =
            new PriorityQueue<>(Comparator.comparingLong(Cursor::time).thenComparingInt(Cursor::file));
    private @Nullable StoredFrame frame;
    private @Nullable DamagedCaptureException damage;

    private record Cursor(long time, int file) {}

    public MergedFiles(List<Path> files, long[] leads, int[] rocePorts) {
        this.files = files;
        this.leads = leads;
        union = new Union(rocePorts);
    }

    @Override
    public boolean next() throws IOException {
        while (readers.size() < files.size()) {
            readers.add(CaptureReader.open(files.get(readers.size())));
            advance(readers.size() - 1);
        }
        while (!union.isFull() && !cursors.isEmpty()) {
            Cursor earliest = cursors.remove();
            union.add(readers.get(earliest.file), earliest.time, earliest.file);
            advance(earliest.file);
        }
        frame = union.take();
        if (frame == null && damage != null) {
            throw damage;
        }
        return frame != null;
    }

    private void advance(int file) throws IOException {
        try {
            if (readers.get(file).next()) {
                cursors.add(new Cursor(readers.get(file).timestampNanos() - leads[file], file));
            }
        } catch (DamagedCaptureException e) {
            damage = damage != null ? damage : e;
        }
    }

    private StoredFrame current() {
        return Objects.requireNonNull(frame, "there is no current frame");
    }

    @Override
    public boolean hasBufferedFrame() {
        return !cursors.isEmpty();
    }

    @Override
    public long droppedFrames() {
        return readers.stream().mapToLong(CaptureReader::droppedFrames).sum();
    }

    @Override
    public long bytesRead() {
        return readers.stream().mapToLong(CaptureReader::bytesRead).sum();
    }

    @Override
    public ByteBuf buffer() {
        return current().buffer();
    }

    @Override
    public int offset() {
        return current().offset();
    }

    @Override
    public int capturedLength() {
        return current().capturedLength();
    }

    @Override
    public int originalLength() {
        return current().originalLength();
    }

    @Override
    public long timestampNanos() {
        return current().timestampNanos();
    }

    @Override
    public int interfaceId() {
        return current().interfaceId();
    }

    @Override
    public LinkType linkType() {
        return current().linkType();
    }

    @Override
    public void close() throws IOException {
        for (CaptureReader reader : readers) {
            reader.close();
        }
    }
}
