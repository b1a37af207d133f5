package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.script.Step;
import java.util.List;
import java.util.SplittableRandom;

/** Random choices that favour the edges, where bugs live. */
final class Dice {
    private Dice() {}

    static boolean chance(SplittableRandom random, int percent) {
        return random.nextInt(100) < percent;
    }

    /** A number from 0 to {@code most}: often 0, {@code most} or one beside them. */
    static int upTo(SplittableRandom random, int most) {
        return switch (random.nextInt(8)) {
            case 0, 1 -> 0;
            case 2, 3 -> most;
            case 4 -> random.nextBoolean() ? Math.min(1, most) : Math.max(most - 1, 0);
            default -> random.nextInt(most + 1);
        };
    }

    /** A change of a number: mostly small, at times a single bit of any weight. */
    static long nudge(SplittableRandom random) {
        long size = switch (random.nextInt(6)) {
            case 0, 1, 2 -> 1;
            case 3 -> 4L << random.nextInt(2);
            case 4 -> random.nextInt(1, 600);
            default -> 1L << random.nextInt(64);
        };
        return random.nextBoolean() ? size : -size;
    }

    static long resize(SplittableRandom random, long payload) {
        return Math.max(0, Math.min(Step.MOST_PAYLOAD, payload + nudge(random)));
    }

    /** A first PSN, often close below the wrap. */
    static int psn(SplittableRandom random) {
        return random.nextBoolean() ? Psn.MASK - random.nextInt(16) : random.nextInt(Psn.MASK);
    }

    static <T> T pick(SplittableRandom random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
