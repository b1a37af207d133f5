package io.roce4j.probe.internal.fuzz;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.ToIntFunction;

/** Removes ever smaller runs of steps for as long as what is left still fails. */
final class Shrinker {
    private Shrinker() {}

    /**
     * @param failingPrefix plays steps, and returns how many it took to fail in the same way, or -1
     * @param outOfTime stops the search early
     */
    static <T> List<T> shrink(List<T> steps, ToIntFunction<List<T>> failingPrefix, BooleanSupplier outOfTime) {
        List<T> best = steps;
        int run = Math.max(1, best.size() / 2);
        while (!outOfTime.getAsBoolean()) {
            int before = best.size();
            for (int start = 0; start < best.size() && !outOfTime.getAsBoolean(); ) {
                List<T> shorter = new ArrayList<>(best);
                shorter.subList(start, Math.min(start + run, best.size())).clear();
                int length = failingPrefix.applyAsInt(shorter);
                if (length < 0) {
                    start += run;
                } else {
                    best = shorter.subList(0, length);
                }
            }
            if (run == 1 && best.size() == before) {
                break;
            }
            run = Math.max(1, Math.min(run, best.size()) / 2);
        }
        return List.copyOf(best);
    }
}
