package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.capture.StoredFrame;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;

/**
 * What a capture makes of the frames that pass it.
 *
 * @param skewNanos how much later one direction is stamped than the other
 * @param copyHops each frame is captured again, after this many routers; -1 for no copies
 */
record View(Blindness blindness, long skewNanos, int copyHops, boolean clock) {
    private static final long START_NANOS = 1_700_000_000_000_000_000L;

    enum Blindness {
        NONE,
        FEW_DROPS,
        MANY_DROPS,
        BURSTS_OF_DROPS,
        ONE_IN_TEN,
        ONE_DIRECTION,
        ECMP_HALVES,
        STARTS_LATE,
        ENDS_EARLY,
        HOLE
    }

    static View of(SplittableRandom random) {
        return new View(
                random.nextInt(3) == 0 ? Blindness.NONE : Setup.oneOf(random, Blindness.values()),
                Setup.oneOf(random, 0, 0, 0, 0, 0, 0, 3000, 29_000, -3000, -29_000),
                Setup.oneOf(random, -1, -1, -1, -1, -1, -1, 0, 1),
                random.nextInt(30) != 0);
    }

    List<Packet> select(List<Packet> passed, SplittableRandom random) {
        boolean up = random.nextBoolean();
        int cut = random.nextInt(passed.size());
        long holeFrom = passed.get(cut).nanos;
        long holeTo = holeFrom + random.nextLong(200_000, 5_000_000);
        List<Packet> seen = new ArrayList<>();
        boolean inBurst = false;
        for (int i = 0; i < passed.size(); i++) {
            Packet packet = passed.get(i);
            inBurst ^= random.nextInt(inBurst ? 20 : 60) == 0;
            if (switch (blindness) {
                case NONE -> true;
                case FEW_DROPS -> random.nextInt(100) >= 3;
                case MANY_DROPS -> random.nextInt(100) >= 30;
                case BURSTS_OF_DROPS -> !inBurst;
                case ONE_IN_TEN -> random.nextInt(10) == 0;
                case ONE_DIRECTION -> goesUp(packet) == up;
                case ECMP_HALVES ->
                    packet.from == null
                            || new SplittableRandom(packet.from.sourcePort * 31L + packet.from.host.index)
                                    .nextBoolean();
                case STARTS_LATE -> i >= cut;
                case ENDS_EARLY -> i <= cut;
                case HOLE -> packet.nanos < holeFrom || packet.nanos > holeTo;
            }) {
                seen.add(packet);
            }
        }
        return seen;
    }

    List<StoredFrame> frames(List<Packet> seen) {
        record Copy(long nanos, Packet packet, int hops) {}
        List<Copy> copies = new ArrayList<>();
        for (Packet packet : seen) {
            long nanos = START_NANOS + packet.nanos + (goesUp(packet) ? skewNanos : 0);
            copies.add(new Copy(nanos, packet, 0));
            if (copyHops >= 0 && packet.from != null) {
                copies.add(new Copy(nanos + 400, packet, copyHops));
            }
        }
        copies.sort(Comparator.comparingLong(Copy::nanos));
        return copies.stream()
                .map(copy -> copy.packet().frame(clock ? copy.nanos() : 0, copy.hops()))
                .toList();
    }

    private static boolean goesUp(Packet packet) {
        return packet.from != null && packet.from.host.index < packet.from.peer.host.index;
    }
}
