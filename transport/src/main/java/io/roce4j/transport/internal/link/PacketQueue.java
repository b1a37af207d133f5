package io.roce4j.transport.internal.link;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The packets that wait in memory for one device. It grows rather than drops. */
final class PacketQueue {
    /** Senders pause from here on, so that the packets stay in the cache. */
    private static final int FULL = 96 << 10;

    private final Arrival arrival;
    // A device sends while it receives, and that must not move the packet in its hands.
    private Batch filling = new Batch();
    private Batch draining = new Batch();

    private record Entry(InetAddress source, Route route, int offset, int length) {}

    private static final class Batch {
        final List<Entry> entries = new ArrayList<>();
        PacketBuffer buffer = PacketBuffer.of(ByteBuffer.allocate(0));
        int used;
        int taken;
    }

    PacketQueue(InetAddress address) {
        arrival = new Arrival(filling.buffer, address);
    }

    boolean isEmpty() {
        return filling.entries.isEmpty() && draining.taken == draining.entries.size();
    }

    boolean isFull() {
        return filling.used >= FULL;
    }

    /** Returns a buffer with room for {@code length} bytes at its writer index. */
    PacketBuffer reserve(int length) {
        ByteBuffer bytes = filling.buffer.bytes();
        if (filling.used + length > bytes.capacity()) {
            filling.buffer = PacketBuffer.of(
                    ByteBuffer.allocateDirect(2 * (filling.used + length)).put(0, bytes, 0, filling.used));
        }
        filling.buffer.fields().writerIndex(filling.used);
        return filling.buffer;
    }

    /** Adds the packet that was built after {@link #reserve}. */
    void commit(InetAddress source, Route route, int length) {
        filling.entries.add(new Entry(source, route, filling.used, length));
        filling.used += length;
    }

    /** Passes on the packets that wait now, and tells whether there were any. */
    boolean drain(Consumer<Arrival> receiver) {
        if (isEmpty()) {
            return false;
        }
        if (draining.taken == draining.entries.size()) {
            Batch empty = draining;
            draining = filling;
            filling = empty;
            empty.entries.clear();
            empty.used = 0;
            empty.taken = 0;
        }
        while (draining.taken < draining.entries.size()) {
            Entry entry = draining.entries.get(draining.taken++);
            arrival.describe(entry.source, entry.route);
            arrival.knowledge = entry.route.damages() ? Arrival.Knowledge.DAMAGED : Arrival.Knowledge.LOOPED;
            arrival.buffer = draining.buffer;
            arrival.offset = entry.offset;
            arrival.length = entry.length;
            receiver.accept(arrival);
        }
        return true;
    }
}
