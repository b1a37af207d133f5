package io.roce4j.analyzer.fabric;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * What a capture makes of the packets that pass it.
 *
 * @param skewNanos how much later one direction is stamped, and so recorded, than the other
 * @param clock false where every frame is stamped 0
 */
record Vantage(Blindness blindness, long skewNanos, Doubles doubles, int snapLength, boolean clock) {
    private static final long START_NANOS = 1_700_000_000_000_000_000L;
    private static final int UNCUT = Integer.MAX_VALUE;

    enum Blindness {
        NONE,
        FEW_DROPS,
        MANY_DROPS,
        BURSTS_OF_DROPS,
        ONE_IN_TEN,
        ONE_DIRECTION,
        /** Each direction of each connection takes this spine or another. */
        ECMP_HALVES,
        STARTS_LATE,
        ENDS_EARLY
    }

    enum Doubles {
        NONE,
        /** Two ports of one VLAN are mirrored. */
        IDENTICAL,
        /** A router's ingress and egress are mirrored. */
        ROUTED
    }

    static Vantage of(SplittableRandom random) {
        return new Vantage(
                random.nextInt(3) == 0 ? Blindness.NONE : Scenario.oneOf(random, Blindness.values()),
                Scenario.oneOf(random, 0, 0, 0, 0, 3000, 29_000, -3000, -29_000),
                random.nextInt(3) == 0 ? Scenario.oneOf(random, Doubles.values()) : Doubles.NONE,
                random.nextInt(5) == 0 ? 128 : UNCUT,
                random.nextInt(20) != 0);
    }

    /** The same, but missing no packet and no byte. */
    Vantage seeingAll() {
        return new Vantage(Blindness.NONE, skewNanos, doubles, UNCUT, clock);
    }

    boolean isWhole() {
        return blindness == Blindness.NONE;
    }

    private record Copy(long nanos, byte[] bytes) {}

    List<StoredFrame> capture(Fabric fabric, SplittableRandom random) {
        List<Copy> copies = new ArrayList<>();
        long secondCopyNanos = random.nextInt(1, 1000);
        for (Packet packet : seen(fabric.passed, random)) {
            long nanos = START_NANOS + packet.seenNanos + (goesUp(packet) ? skewNanos : 0);
            copies.add(new Copy(nanos, packet.frame(fabric.scenario, 0)));
            if (doubles != Doubles.NONE) {
                int hops = doubles == Doubles.ROUTED ? 1 : 0;
                copies.add(new Copy(nanos + secondCopyNanos, packet.frame(fabric.scenario, hops)));
            }
        }
        copies.sort(Comparator.comparingLong(Copy::nanos));
        return copies.stream().map(this::frame).toList();
    }

    private StoredFrame frame(Copy copy) {
        int length = copy.bytes.length;
        return new StoredFrame(
                Unpooled.wrappedBuffer(copy.bytes),
                0,
                Math.min(length, snapLength),
                length,
                clock ? copy.nanos : 0,
                0,
                LinkType.ETHERNET);
    }

    private List<Packet> seen(List<Packet> passed, SplittableRandom random) {
        List<Packet> seen = new ArrayList<>();
        Map<QueuePair, Boolean> takesThisSpine = new HashMap<>();
        boolean up = random.nextBoolean();
        int cut = random.nextInt(passed.size());
        boolean inBurst = false;
        for (int i = 0; i < passed.size(); i++) {
            Packet packet = passed.get(i);
            inBurst ^= random.nextInt(inBurst ? 20 : 60) == 0;
            boolean kept = switch (blindness) {
                case NONE -> true;
                case FEW_DROPS -> random.nextInt(100) >= 3;
                case MANY_DROPS -> random.nextInt(100) >= 30;
                case BURSTS_OF_DROPS -> !inBurst;
                case ONE_IN_TEN -> random.nextInt(10) == 0;
                case ONE_DIRECTION -> goesUp(packet) == up;
                case ECMP_HALVES -> takesThisSpine.computeIfAbsent(packet.from, qp -> random.nextBoolean());
                case STARTS_LATE -> i >= cut;
                case ENDS_EARLY -> i <= cut;
            };
            if (kept) {
                seen.add(packet);
            }
        }
        return seen.isEmpty() ? passed.subList(0, 1) : seen;
    }

    private static boolean goesUp(Packet packet) {
        return packet.from.host.index < packet.from.peer.host.index;
    }
}
