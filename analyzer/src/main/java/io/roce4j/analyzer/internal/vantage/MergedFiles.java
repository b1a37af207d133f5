package io.roce4j.analyzer.internal.vantage;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.capture.BatchSource;
import io.roce4j.codec.capture.FrameBatch;
import io.roce4j.codec.capture.LinkType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Gives each packet of several files once. Damage ends one file only, and is thrown at the end of all. */
public final class MergedFiles implements BatchSource {
    private final List<FileTap> taps;
    private final Comparison comparison = new Comparison(true);
    private final HeldFrames held = new HeldFrames();
    private final FrameBatch current = new FrameBatch();
    private int nextIndex;

    public MergedFiles(List<Path> files, List<Clock> clocks, int[] rocePorts) throws IOException {
        taps = FileTap.openAll(files, rocePorts);
        boolean namesTell = files.stream().map(Path::getFileName).distinct().count() == files.size();
        for (int i = 0; i < files.size(); i++) {
            comparison.add(
                    String.valueOf(namesTell ? files.get(i).getFileName() : files.get(i)), taps.get(i), clocks.get(i));
        }
    }

    public Comparison comparison() {
        return comparison;
    }

    @Override
    public boolean read(FrameBatch batch) throws IOException {
        batch.clear();
        do {
            fill();
            held.giveOlder(batch);
        } while (batch.size() == 0 && !held.isEmpty());
        for (FileTap tap : taps) {
            if (batch.size() == 0 && tap.damage != null) {
                throw tap.damage;
            }
        }
        return batch.size() > 0;
    }

    private void fill() throws IOException {
        Copies copies = comparison.copies();
        while (!held.isFull()) {
            Point point = comparison.earliest();
            if (point == null) {
                return;
            }
            Sighting packet = point.tap.hasBth ? copies.see(point) : null;
            if (packet == null || packet.seenAt == packet.firstBit) {
                held.add(taps.get(point.index).reader, point.time, packet, packet == null ? null : copies.previous());
            }
            comparison.advance(point);
        }
    }

    @Override
    public boolean next() throws IOException {
        if (!hasBufferedFrame()) {
            nextIndex = 0;
            if (!read(current)) {
                return false;
            }
        }
        current.select(nextIndex++);
        return true;
    }

    @Override
    public boolean mayWait() {
        return false;
    }

    @Override
    public boolean hasBufferedFrame() {
        return nextIndex < current.size();
    }

    @Override
    public long droppedFrames() {
        return taps.stream().mapToLong(tap -> tap.reader.droppedFrames()).sum();
    }

    @Override
    public long bytesRead() {
        return taps.stream().mapToLong(tap -> tap.reader.bytesRead()).sum();
    }

    @Override
    public ByteBuf buffer() {
        return current.buffer();
    }

    @Override
    public int offset() {
        return current.offset();
    }

    @Override
    public int capturedLength() {
        return current.capturedLength();
    }

    @Override
    public int originalLength() {
        return current.originalLength();
    }

    @Override
    public long timestampNanos() {
        return current.timestampNanos();
    }

    @Override
    public int interfaceId() {
        return current.interfaceId();
    }

    @Override
    public LinkType linkType() {
        return current.linkType();
    }

    @Override
    public void close() throws IOException {
        FileTap.closeAll(taps);
    }
}
