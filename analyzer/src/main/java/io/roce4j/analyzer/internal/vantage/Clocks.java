package io.roce4j.analyzer.internal.vantage;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Aligns the clocks of files by the packets that they share. */
public final class Clocks {
    private Clocks() {}

    /** Returns how far each file's clock is ahead of the first that it is linked to, or nothing if no two files share packets. */
    public static Optional<long[]> leadsOf(List<Path> files, int[] rocePorts) {
        List<Survey> surveys =
                files.parallelStream().map(file -> new Survey(file, rocePorts)).toList();
        long[] leads = new long[files.size()];
        boolean[] aligned = new boolean[files.size()];
        boolean anyShared = false;
        Deque<Integer> open = new ArrayDeque<>();
        for (int root = 0; root < leads.length; root++) {
            if (!aligned[root]) {
                aligned[root] = true;
                open.add(root);
            }
            while (!open.isEmpty()) {
                int known = open.remove();
                for (int file = root + 1; file < leads.length; file++) {
                    OptionalLong lead = aligned[file]
                            ? OptionalLong.empty()
                            : surveys.get(known).leadOf(surveys.get(file));
                    if (lead.isPresent()) {
                        leads[file] = leads[known] + lead.getAsLong();
                        aligned[file] = true;
                        anyShared = true;
                        open.add(file);
                    }
                }
            }
        }
        return anyShared ? Optional.of(leads) : Optional.empty();
    }
}
