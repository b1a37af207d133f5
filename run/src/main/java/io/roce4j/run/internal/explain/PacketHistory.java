package io.roce4j.run.internal.explain;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.internal.host.Host;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The headers of the latest packets, from which the analyzer can tell why a queue pair failed. */
final class PacketHistory implements Host.PacketTap {
    private static final int PACKETS = 8192;

    /** Enough for the longest headers, those of an atomic. */
    private static final int HEADER_ROOM = 40;

    private static final int DESTINATION_QP = 5;

    private final byte[] headers = new byte[PACKETS * HEADER_ROOM];
    private final int[] lengths = new int[PACKETS];
    private final long[] times = new long[PACKETS];
    private final InetAddress[] sources = new InetAddress[PACKETS];
    private final InetAddress[] destinations = new InetAddress[PACKETS];
    private final long epoch = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - System.nanoTime();
    private long count;

    /**
     * A packet as a capture with a short snap length would hold it.
     *
     * @param number its frame number in the device's recording
     */
    record Snapped(long number, ByteBuf buffer, int originalLength, long timestampNanos) implements Frame {
        @Override
        public int offset() {
            return 0;
        }

        @Override
        public int capturedLength() {
            return buffer.writerIndex();
        }

        @Override
        public int interfaceId() {
            return 0;
        }

        @Override
        public LinkType linkType() {
            return LinkType.ETHERNET;
        }
    }

    @Override
    public void see(InetAddress source, InetAddress destination, ByteBuf buffer, int offset, int length) {
        int slot = (int) (count++ % PACKETS);
        buffer.getBytes(offset, headers, slot * HEADER_ROOM, Math.min(length, HEADER_ROOM));
        lengths[slot] = length;
        times[slot] = epoch + System.nanoTime();
        sources[slot] = source;
        destinations[slot] = destination;
    }

    /** Returns the packets between two queue pairs, oldest first. */
    List<Snapped> between(Endpoint one, Endpoint other) {
        List<Snapped> frames = new ArrayList<>();
        ByteBuf all = Unpooled.wrappedBuffer(headers);
        for (long index = Math.max(0, count - PACKETS); index < count; index++) {
            int slot = (int) (index % PACKETS);
            int qp = all.getUnsignedMedium(slot * HEADER_ROOM + DESTINATION_QP);
            if (leads(slot, qp, one, other) || leads(slot, qp, other, one)) {
                ByteBuf frame = Unpooled.buffer();
                FrameBuilder.between(sources[slot], destinations[slot]).writeHeaders(frame, lengths[slot]);
                int original = frame.writerIndex() + lengths[slot];
                // Without the ICRC, which would not fit the headers that were just made up.
                frame.writeBytes(headers, slot * HEADER_ROOM, Math.min(lengths[slot] - Icrc.LENGTH, HEADER_ROOM));
                frames.add(new Snapped(index + 1, frame, original, times[slot]));
            }
        }
        return frames;
    }

    private boolean leads(int slot, int qp, Endpoint from, Endpoint to) {
        return qp == to.qpNumber() && destinations[slot].equals(to.address()) && sources[slot].equals(from.address());
    }
}
