package io.roce4j.transport.internal.fault;

import io.roce4j.transport.PacketFault;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Ecn;
import java.util.random.RandomGenerator;

/** What all the faults together do to one packet. */
public final class Fate {
    private static final long NO_FLIP = -1;
    /** The ICRC does not cover this byte of the BTH, so nobody would notice. */
    private static final int UNCHECKED_BYTE = 4;

    private boolean touched;
    private boolean dropped;
    private long delay;
    private long copyDelay = -1;
    private long flip = NO_FLIP;
    private boolean marked;

    /** Takes a packet that has met its fate. */
    public interface Sink {
        void accept(Arrival packet, long delayNanos);
    }

    /** Adds a fault. */
    public void suffer(PacketFault.Kind kind, long nanos, RandomGenerator random) {
        touched = true;
        switch (kind) {
            case DROP -> dropped = true;
            case DELAY -> delay += nanos;
            case DUPLICATE -> copyDelay = random.nextLong(nanos + 1);
            case REORDER -> delay += random.nextLong(nanos / 2, nanos + 1);
            case CORRUPT -> flip = random.nextLong(Long.MAX_VALUE);
            case MARK -> marked = true;
        }
    }

    public boolean isTouched() {
        return touched;
    }

    public boolean isDropped() {
        return dropped;
    }

    /** Gives {@code sink} what becomes of {@code packet}: nothing, or one or two copies with bytes of their own. */
    public void apply(Arrival packet, Sink sink) {
        if (dropped) {
            return;
        }
        Arrival copy = packet.copy();
        copy.trafficClass = marked ? Ecn.mark(copy.trafficClass) : copy.trafficClass;
        if (flip != NO_FLIP && copy.length > 0) {
            int at = (int) (flip / Byte.SIZE % copy.length);
            at = at == UNCHECKED_BYTE ? at - 1 : at;
            copy.buffer.bytes().put(at, (byte) (copy.buffer.bytes().get(at) ^ 1 << flip % Byte.SIZE));
            copy.knowledge = Arrival.Knowledge.DAMAGED;
        }
        Arrival second = copyDelay >= 0 ? copy.copy() : null;
        sink.accept(copy, delay);
        if (second != null) {
            sink.accept(second, delay + copyDelay);
        }
    }
}
