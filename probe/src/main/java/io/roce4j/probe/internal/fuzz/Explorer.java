package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Mtu;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Settings;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.script.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/** Runs episode after episode from one seed, and shrinks those that fail in a new way. */
public final class Explorer {

    private static final int STEPS_ON_PEER = 120;
    private static final int PACKETS_BETWEEN_MEMORY_CHECKS = 500_000;

    /** Each campaign in turn, and the responder four times more. */
    private static final List<Campaign> MIX = Stream.concat(
                    Stream.of(Campaign.values()), Collections.nCopies(4, Campaign.RESPONDER).stream())
            .toList();

    /** A violation with the steps that show it, and whether playing them again showed it again. */
    public record Finding(Violation violation, Scenario scenario, Recording recording, boolean repeatable) {}

    /** What a run or a replay has come to. The time is without that spent on shrinking. */
    public record Outcome(long seed, long packets, long leftOut, Duration time, List<Finding> findings) {}

    /** When to stop, whichever comes first, and how long to shrink each failure. */
    public record Budget(Duration time, long packets, int failures, Duration shrinking, BooleanSupplier stopped) {}

    private final Player player;
    private final long seed;
    private final Settings settings;
    private final Budget budget;
    private final List<Finding> findings = new ArrayList<>();
    private final Set<String> signatures = new HashSet<>();
    private long packets;
    private long leftOut;
    private long started;

    public Explorer(Player player, long seed, Settings settings, Budget budget) {
        this.player = player;
        this.seed = seed;
        this.settings = settings;
        this.budget = budget;
    }

    private Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - started);
    }

    private boolean canGoOn() {
        return !player.stuck && player.recovers() && !budget.stopped().getAsBoolean();
    }

    private boolean isOutOfTime() {
        return elapsed().compareTo(budget.time()) >= 0 || budget.stopped().getAsBoolean();
    }

    /** Tells {@code progress} the packets sent so far, after each episode. */
    public Outcome run(LongConsumer progress) {
        SplittableRandom seeds = new SplittableRandom(seed);
        List<Campaign> mix = MIX.stream().filter(player::canPlay).toList();
        Limits.require(!mix.isEmpty(), "the device has neither a responder nor a way to send");
        started = System.nanoTime();
        long nextMemoryCheck = 0;
        boolean last = false;
        for (long episode = 0; !last; episode++) {
            SplittableRandom random = seeds.split();
            Scenario scenario =
                    new Scenario(mix.get((int) (episode % mix.size())), seed, mtu(random), new ArrayList<>());
            int steps = settings.isSelf() ? scenario.campaign().steps : STEPS_ON_PEER;
            LongPredicate more = sent -> packets + sent < budget.packets()
                    && scenario.steps().size() < steps
                    && (settings.isSelf() || !isOutOfTime());
            Violation violation = player.explore(scenario, random, more);
            packets += player.sent;
            leftOut += player.leftOut;
            last = packets >= budget.packets() || isOutOfTime();
            if (wasCutShort()) {
                break;
            }
            boolean shrinkable = violation != null && player.recovers();
            if (violation == null && (last || packets >= nextMemoryCheck)) {
                nextMemoryCheck = packets + PACKETS_BETWEEN_MEMORY_CHECKS;
                violation = player.checkMemory();
            }
            if (violation != null) {
                long start = System.nanoTime();
                report(violation, scenario, shrinkable);
                started += System.nanoTime() - start;
                last |= findings.size() >= budget.failures() || !canGoOn();
            }
            progress.accept(packets);
        }
        return new Outcome(seed, packets, leftOut, elapsed(), findings);
    }

    public static Outcome replay(Player player, Scenario scenario) {
        long start = System.nanoTime();
        Violation violation = player.replay(scenario, true);
        List<Finding> found =
                violation == null ? List.of() : List.of(new Finding(violation, scenario, player.recording, true));
        return new Outcome(
                scenario.seed(), player.sent, player.leftOut, Duration.ofNanos(System.nanoTime() - start), found);
    }

    /** Ctrl-C also ends the agent and the user's commands, a moment before the stop arrives. That is no failure. */
    private boolean wasCutShort() {
        if (player.stuck && !settings.isSelf()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(300));
        }
        return player.stuck && budget.stopped().getAsBoolean();
    }

    /** Small packets reach the same checks sooner, so large MTUs are rare. */
    private int mtu(SplittableRandom random) {
        int mtu = settings.qpNumber != 0 ? settings.mtu : Mtu.MIN;
        while (mtu < settings.mtu && Dice.chance(random, 30)) {
            mtu *= 2;
        }
        return mtu;
    }

    /** @param shrinkable false for what builds up over many episodes, so that no single one shows it */
    private void report(Violation violation, Scenario scenario, boolean shrinkable) {
        if (signatures.add(violation.signature)) {
            findings.add(shrink(
                    violation, scenario.with(scenario.steps()), shrinkable ? budget.shrinking() : Duration.ZERO));
        }
        player.renew(seed);
    }

    private Finding shrink(Violation original, Scenario whole, Duration time) {
        long deadline = System.nanoTime() + time.toNanos();
        List<Step> steps = Shrinker.shrink(
                whole.steps(),
                shorter -> {
                    Violation again = player.replay(whole.with(shorter), false);
                    return again != null && again.signature.equals(original.signature) ? player.stepsTaken : -1;
                },
                () -> player.stuck || budget.stopped().getAsBoolean() || System.nanoTime() - deadline >= 0);
        boolean playable = settings.isSelf() || canGoOn();
        Violation again = playable ? player.replay(whole.with(steps), true) : null;
        boolean repeatable = again != null && again.harm == original.harm;
        return new Finding(
                repeatable && again != null ? again : original, whole.with(steps), player.recording, repeatable);
    }
}
