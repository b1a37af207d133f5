package io.roce4j.transport.internal.fault;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.transport.PacketFault;
import io.roce4j.transport.internal.engine.Driver;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.link.Arrival;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Chooses the packets that the injected faults befall. */
public final class FaultInjector {
    private static final int COUNTED_QPS = 4096;
    private static final int DESTINATION_QP = 5;
    private static final double PERCENT = 100;

    /**
     * Where a packet is looked at. A fault of one device lies on that device's link, and any other meets a packet at the
     * first place.
     */
    public enum Place {
        /** A simulated wire, which is a packet's only place. */
        WIRE,
        DEPARTURE,
        /** After a departure from this process. */
        ARRIVAL,
        ARRIVAL_FROM_OUTSIDE
    }

    private final Driver clock;
    private final SplittableRandom seeds;
    private final List<Active> faults = new ArrayList<>();

    private final class Active {
        final PacketFault.Kind kind;
        final long nanos;
        final double probability;
        final long nth;
        final @Nullable InetAddress device;
        final @Nullable Predicate<Frame> filter;
        final boolean onlyArriving;
        final long seed = seeds.nextLong();
        /** Each queue pair's packets are counted apart, so that a choice does not depend on how theirs interleave. */
        final int[] matchedByQp = new int[COUNTED_QPS];

        long matched;

        Active(PacketFault fault, boolean onlyArriving) {
            this.onlyArriving = onlyArriving;
            kind = fault.kind();
            nanos = Engine.nanos(fault.by());
            probability = fault.percent() / PERCENT;
            nth = fault.nth();
            device = fault.at().orElse(null);
            filter = fault.matching().orElse(null);
        }

        void judge(Arrival packet, Place place, Fate fate) {
            if (!meets(packet, place)
                    || (filter != null && !filter.test(frameOf(packet)))
                    || (nth > 0 && ++matched != nth)) {
                return;
            }
            int qp = packet.length < PacketView.BTH_LENGTH
                    ? 0
                    : packet.buffer.fields().getUnsignedMedium(packet.offset + DESTINATION_QP);
            RandomGenerator random =
                    new SplittableRandom(seed + ((long) qp << Integer.SIZE) + matchedByQp[qp % COUNTED_QPS]++);
            if (random.nextDouble() < probability) {
                fate.suffer(kind, nanos, random);
            }
        }

        private boolean meets(Arrival packet, Place place) {
            boolean from = packet.source.equals(device);
            boolean to = packet.destination.equals(device);
            return switch (place) {
                case WIRE -> device == null || from || to;
                case DEPARTURE -> !onlyArriving && (device == null || from);
                case ARRIVAL -> onlyArriving || (to && !from);
                case ARRIVAL_FROM_OUTSIDE -> device == null || to;
            };
        }
    }

    /** Starts with the share of arriving packets that {@code loss} says are lost, and no other fault. */
    public FaultInjector(Driver clock, long seed, double loss) {
        this.clock = clock;
        seeds = new SplittableRandom(seed);
        if (loss > 0) {
            faults.add(new Active(PacketFault.of(PacketFault.Kind.DROP).percent(loss * PERCENT), true));
        }
    }

    /** Adds a fault, and returns the action that ends it. */
    public Runnable add(PacketFault fault) {
        Active active = new Active(fault, false);
        faults.add(active);
        return () -> faults.remove(active);
    }

    public boolean isActive() {
        return !faults.isEmpty();
    }

    /** Tells whether a fault may touch what departs. */
    public boolean meetsDepartures() {
        return isActive() && !faults.get(faults.size() - 1).onlyArriving;
    }

    /** Returns what the faults do to {@code packet} at this place. */
    public Fate judge(Arrival packet, Place place) {
        Fate fate = new Fate();
        for (int i = 0; i < faults.size(); i++) {
            faults.get(i).judge(packet, place, fate);
        }
        return fate;
    }

    private Frame frameOf(Arrival packet) {
        ByteBuf frame = Unpooled.buffer();
        packet.writeHeaders(frame);
        frame.writeBytes(packet.buffer.fields(), packet.offset, packet.length);
        return StoredFrame.of(LinkType.ETHERNET, clock.epoch() + clock.now(), frame);
    }
}
