package io.roce4j.analyzer.dissect;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gathers lines of hex, and cuts them into frames at the ends of lines, where the headers say. */
final class HexFrames {
    private static final long PREAMBLE = 0x55555555555555D5L;
    private static final int GRH_NEXT_HEADER = 0x1B;

    /** A bare GRH has no link type of its own. */
    private static final byte[] ROCE_V1_ETHERNET = HexFormat.of().parseHex("0000000000000000000000008915");

    /** Padding to the shortest Ethernet frame, and an FCS. */
    private static final int LONGEST_TRAILER = 32;

    private static final Set<Content> IMPLAUSIBLE =
            Set.of(Content.OTHER_ETHERNET, Content.MALFORMED, Content.CUT_SHORT);

    private final List<StoredFrame> frames = new ArrayList<>();
    private final FrameView view = new FrameView();
    private final ByteBuf pending = Unpooled.buffer();
    private final NavigableMap<Integer, Integer> lineAtOffset = new TreeMap<>();

    List<StoredFrame> found() {
        return frames;
    }

    int pendingBytes() {
        return pending.writerIndex();
    }

    void add(int lineNumber, byte[] bytes) {
        lineAtOffset.put(pending.writerIndex(), lineNumber);
        pending.writeBytes(bytes);
    }

    /** Ends a run of lines, or throws IllegalArgumentException that names the line where no frame starts. */
    void endRun() {
        int start = 0;
        while (start < pendingBytes()) {
            StoredFrame rest = interpret(start, pendingBytes());
            if (rest == null) {
                throw new IllegalArgumentException("line " + lineAtOffset.get(start)
                        + ": these bytes do not start like an Ethernet frame, an IP packet or a GRH. The ICRC covers the IP"
                        + " header, so a BTH alone is not enough; words of a bus must be in wire order");
            }
            int end = endOfFrame(start, rest);
            StoredFrame frame = interpret(start, end);
            frames.add(StoredFrame.copyOf(frame == null ? rest : frame));
            start = end;
        }
        pending.clear();
        lineAtOffset.clear();
    }

    private int endOfFrame(int start, StoredFrame rest) {
        boolean roce = view.wrap(rest).isRoce();
        int packetEnd =
                roce ? pendingBytes() - rest.capturedLength() + view.transportOffset() + view.transportLength() : start;
        for (int line : lineAtOffset.tailMap(start, false).keySet()) {
            Integer lineEnd = lineAtOffset.higherKey(line);
            boolean startsFrame = line >= packetEnd
                    ? (roce && line - packetEnd > LONGEST_TRAILER) || startsFrame(line, roce)
                    : isWholeRoce(interpret(line, lineEnd == null ? pendingBytes() : lineEnd));
            if (startsFrame) {
                return line;
            }
        }
        return pendingBytes();
    }

    /** Inside a frame of unknown length, only RoCE is evidence enough that the next frame starts. */
    private boolean startsFrame(int at, boolean afterKnownEnd) {
        StoredFrame frame = interpret(at, pendingBytes());
        return frame != null && (afterKnownEnd || view.wrap(frame).isRoce());
    }

    private boolean isWholeRoce(@Nullable StoredFrame frame) {
        return frame != null
                && view.wrap(frame).isRoce()
                && view.frameLengthAgrees()
                && frame.linkType().equals(LinkType.ETHERNET);
    }

    /** Decides what the bytes start with. A reading that finds RoCE wins. */
    private @Nullable StoredFrame interpret(int start, int end) {
        int from = end - start > Long.BYTES && pending.getLong(start) == PREAMBLE ? start + Long.BYTES : start;
        ByteBuf bytes = pending.slice(from, end - from);
        List<StoredFrame> readings = new ArrayList<>();
        readings.add(StoredFrame.of(LinkType.ETHERNET, 0, bytes));
        if (bytes.readableBytes() > 6 && bytes.getByte(0) >> 4 == 6 && bytes.getByte(6) == GRH_NEXT_HEADER) {
            readings.add(StoredFrame.of(
                    LinkType.ETHERNET, 0, Unpooled.wrappedBuffer(Unpooled.wrappedBuffer(ROCE_V1_ETHERNET), bytes)));
        }
        readings.add(StoredFrame.of(LinkType.RAW, 0, bytes));
        for (StoredFrame reading : readings) {
            if (view.wrap(reading).isRoce()) {
                return reading;
            }
        }
        return IMPLAUSIBLE.contains(view.wrap(readings.get(0))) ? null : readings.get(0);
    }
}
