package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.internal.timing.Transfers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** When a host was sending, over several connections. */
final class Bursts {
    private Bursts() {}

    /** From when on all of them remember their bursts. */
    static long rememberedFrom(Collection<Transfers> transfers) {
        long from = Long.MIN_VALUE;
        for (Transfers each : transfers) {
            from = each.hasForgotten() ? Math.max(from, each.bursts().get(0).from()) : from;
        }
        return from;
    }

    /** Those from a time on, by their start. */
    static List<Transfers.Burst> of(Collection<Transfers> transfers, long from) {
        List<Transfers.Burst> all = new ArrayList<>();
        for (Transfers each : transfers) {
            all.addAll(each.bursts());
        }
        all.removeIf(burst -> burst.to() < from);
        all.sort(Comparator.comparingLong(Transfers.Burst::from));
        return all;
    }

    /** Joins those that overlap, or lie within a gap of each other. */
    static List<Transfers.Burst> join(List<Transfers.Burst> byStart, long gap) {
        List<Transfers.Burst> joined = new ArrayList<>();
        for (Transfers.Burst burst : byStart) {
            Transfers.Burst last = joined.isEmpty() ? null : joined.get(joined.size() - 1);
            if (last != null && burst.from() - last.to() <= gap) {
                joined.set(joined.size() - 1, new Transfers.Burst(last.from(), Math.max(last.to(), burst.to())));
            } else {
                joined.add(burst);
            }
        }
        return joined;
    }

    /** The nanoseconds from a burst that arrived to the start of the first that left after it; none if most left otherwise. */
    static List<Double> gaps(Collection<Transfers> arriving, Collection<Transfers> leaving) {
        long from = Math.max(rememberedFrom(arriving), rememberedFrom(leaving));
        List<Transfers.Burst> arrived = join(of(arriving, from), 0);
        List<Double> gaps = new ArrayList<>();
        int next = 0;
        List<Transfers.Burst> allLeft = join(of(leaving, from), 0);
        for (Transfers.Burst left : allLeft) {
            int before = next;
            while (next < arrived.size() && arrived.get(next).from() < left.from()) {
                next++;
            }
            if (next > before && arrived.get(next - 1).to() <= left.from()) {
                gaps.add((double) (left.from() - arrived.get(next - 1).to()));
            }
        }
        return 4 * gaps.size() >= 3 * allLeft.size() ? gaps : new ArrayList<>();
    }

    /** How many of them are under way at once, on average while any is. */
    static double overlap(Collection<Transfers> transfers) {
        List<Transfers.Burst> all = of(transfers, rememberedFrom(transfers));
        return Math.max(1, (double) nanos(all) / (double) Math.max(1, nanos(join(all, 0))));
    }

    private static long nanos(List<Transfers.Burst> bursts) {
        return bursts.stream().mapToLong(burst -> burst.to() - burst.from()).sum();
    }
}
