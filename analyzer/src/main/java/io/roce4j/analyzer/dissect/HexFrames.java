package io.roce4j.analyzer.dissect;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gathers a run of lines of bytes, and cuts it into frames where the headers say. */
final class HexFrames {
    /** Padding to the shortest Ethernet frame, and an FCS. */
    private static final int LONGEST_TRAILER = 32;

    /** What is left of a frame's last line may be as long as a word of a 512-bit bus. */
    private static final int WIDEST_WORD = 64;

    private final List<StoredFrame> frames = new ArrayList<>();
    private final FrameView view = new FrameView();
    private final ByteBuf pending = Unpooled.buffer();
    private final NavigableMap<Integer, Line> lineAtOffset = new TreeMap<>();
    private boolean delimited;
    private boolean recognisedAny;
    private @Nullable IllegalArgumentException firstUnrecognised;

    /** A line of the text, and the time that the log had reached there. */
    record Line(int number, long nanos) {}

    /** Ends the text. */
    List<StoredFrame> finish() {
        endRun();
        if (!recognisedAny && firstUnrecognised != null) {
            throw firstUnrecognised;
        }
        return frames;
    }

    int pendingBytes() {
        return pending.writerIndex();
    }

    /** Starts a run that the text itself marks as a frame, so that it is kept as one whatever it holds. */
    void startFrame() {
        endRun();
        delimited = true;
    }

    void dropUnlessRecognised() {
        if (read(0, pendingBytes()) == null) {
            pending.clear();
            lineAtOffset.clear();
        }
    }

    void add(Line line, byte[] bytes) {
        lineAtOffset.put(pending.writerIndex(), line);
        pending.writeBytes(bytes);
    }

    void addFrame(Line line, byte[] bytes) {
        startFrame();
        add(line, bytes);
        endRun();
    }

    /** Throws IllegalArgumentException that names the line, if no frame starts where one must. */
    void endRun() {
        int start = 0;
        while (start < pendingBytes()) {
            Line line = Objects.requireNonNull(lineAtOffset.floorEntry(start)).getValue();
            FrameStart rest = read(start, pendingBytes());
            if (rest == null) {
                keepUnrecognised(line, start);
                break;
            }
            recognisedAny = true;
            int end = rest.length() == FrameStart.UNKNOWN ? nextStart(start) : endOfFrame(start, start + rest.length());
            keep(Objects.requireNonNullElse(read(start, end), rest).frame(), line);
            start = end;
        }
        pending.clear();
        lineAtOffset.clear();
        delimited = false;
    }

    private void keepUnrecognised(Line line, int start) {
        IllegalArgumentException complaint = new IllegalArgumentException("line " + line.number()
                + ": the bytes " + ByteBufUtil.hexDump(pending, start, Math.min(8, pendingBytes() - start))
                + "... do not start like an Ethernet frame, an IP packet or a GRH. The ICRC covers the IP header, so"
                + " a BTH alone is not enough; bytes must be in wire order, and tdata's first is its lowest");
        if (!delimited) {
            throw complaint;
        }
        firstUnrecognised = Objects.requireNonNullElse(firstUnrecognised, complaint);
        keep(StoredFrame.of(LinkType.ETHERNET, 0, pending.slice(start, pendingBytes() - start)), line);
    }

    private void keep(StoredFrame frame, Line line) {
        byte[] bytes = ByteBufUtil.getBytes(frame.buffer(), frame.offset(), frame.capturedLength());
        frames.add(StoredFrame.of(frame.linkType(), line.nanos(), Unpooled.wrappedBuffer(bytes)));
    }

    private int endOfFrame(int start, int packetEnd) {
        // A frame that is cut short ends where a line holds a whole one.
        for (int line : lineAtOffset.subMap(start, false, packetEnd, false).keySet()) {
            FrameStart alone = read(line, lineEnd(line));
            if (alone != null && alone.isWholeRoce()) {
                return line;
            }
        }
        int nextLine = lineEnd(packetEnd - 1);
        for (int at = packetEnd; at < pendingBytes(); at++) {
            if (startsFrame(at)) {
                return at;
            }
            boolean tooLong = at - packetEnd >= (at < nextLine ? WIDEST_WORD : LONGEST_TRAILER);
            if (tooLong && pending.getByte(at) != 0 && !delimited) {
                return at < nextLine ? packetEnd : nextLine;
            }
        }
        return pendingBytes();
    }

    private int nextStart(int start) {
        int at = start + 2 * Long.BYTES;
        while (at < pendingBytes() && (delimited || !startsFrame(at))) {
            at++;
        }
        return Math.min(at, pendingBytes());
    }

    /** Inside a line, an EtherType alone is too little evidence. */
    private boolean startsFrame(int at) {
        FrameStart start = read(at, pendingBytes());
        return start != null && (start.length() != FrameStart.UNKNOWN || lineAtOffset.containsKey(at));
    }

    private int lineEnd(int at) {
        return Objects.requireNonNullElse(lineAtOffset.higherKey(at), pendingBytes());
    }

    private @Nullable FrameStart read(int start, int end) {
        return FrameStart.of(pending.slice(start, end - start), view);
    }
}
