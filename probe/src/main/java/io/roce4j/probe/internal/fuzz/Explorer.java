package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Mtu;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Violation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;

/** Runs episode after episode from one seed, and shrinks those that fail in a new way. */
public final class Explorer {

    private static final int STEPS_ON_PEER = 120;
    private static final int PACKETS_BETWEEN_MEMORY_CHECKS = 500_000;
    private static final List<Campaign> MIX = List.of(
            Campaign.RESPONDER,
            Campaign.REQUESTER,
            Campaign.RESPONDER,
            Campaign.CM,
            Campaign.RESPONDER,
            Campaign.RESPONDER,
            Campaign.RESPONDER,
            Campaign.FIXED_RESPONDER,
            Campaign.FIXED_REQUESTER);

    /** When to stop, whichever comes first, and how long to shrink each failure. */
    public record Budget(Duration time, long packets, int failures, Duration shrinking, BooleanSupplier stopped) {}

    private final Player player;
    private final long seed;
    private final int largestMtu;
    private final Budget budget;
    private final List<Finding> findings = new ArrayList<>();
    private final Set<String> signatures = new HashSet<>();
    private long packets;
    private long leftOut;
    private long started;

    public Explorer(Player player, long seed, int largestMtu, Budget budget) {
        this.player = player;
        this.seed = seed;
        this.largestMtu = largestMtu;
        this.budget = budget;
    }

    public long packets() {
        return packets;
    }

    /** The time since the run began, without that spent on shrinking. */
    public Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - started);
    }

    private boolean isOutOfTime() {
        return elapsed().compareTo(budget.time()) >= 0 || budget.stopped().getAsBoolean();
    }

    public long stepsLeftOut() {
        return leftOut;
    }

    /** Tells {@code progress} the packets sent so far, after each episode. */
    public List<Finding> run(LongConsumer progress) {
        SplittableRandom seeds = new SplittableRandom(seed);
        List<Campaign> mix = MIX.stream().filter(player::canPlay).toList();
        if (mix.isEmpty()) {
            throw new IllegalArgumentException("the device has neither a responder nor a way to send");
        }
        started = System.nanoTime();
        long nextMemoryCheck = 0;
        boolean last = false;
        for (long episode = 0; !last; episode++) {
            SplittableRandom random = seeds.split();
            Scenario scenario = new Scenario(
                    Scenario.VERSION, mix.get((int) (episode % mix.size())), seed, mtu(random), "", new ArrayList<>());
            Violation violation = player.explore(
                    scenario,
                    random,
                    sent -> packets + sent < budget.packets()
                            && (player.isSelf()
                                    ? scenario.steps().size() < scenario.campaign().steps
                                    : scenario.steps().size() < STEPS_ON_PEER && !isOutOfTime()));
            packets += player.packetsSent();
            leftOut += player.stepsLeftOut();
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
                last |= findings.size() >= budget.failures()
                        || player.isStuck()
                        || !player.recovers()
                        || budget.stopped().getAsBoolean();
            }
            progress.accept(packets);
        }
        return findings;
    }

    /** Ctrl-C also ends the agent and the user's commands, a moment before the stop arrives. That is no failure. */
    private boolean wasCutShort() {
        if (player.isStuck() && !player.isSelf()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(300));
        }
        return player.isStuck() && budget.stopped().getAsBoolean();
    }

    /** Small packets reach the same checks sooner, so large MTUs are rare. */
    private int mtu(SplittableRandom random) {
        int mtu = player.isFixed() ? largestMtu : Mtu.MIN;
        while (mtu < largestMtu && Dice.chance(random, 30)) {
            mtu *= 2;
        }
        return mtu;
    }

    /** @param shrinkable false for what builds up over many episodes, so that no single one shows it */
    private void report(Violation violation, Scenario scenario, boolean shrinkable) {
        if (signatures.add(signature(violation))) {
            findings.add(shrink(
                    violation,
                    scenario.with("", List.copyOf(scenario.steps())),
                    shrinkable ? budget.shrinking() : Duration.ZERO));
        }
        player.renew(seed);
    }

    private Finding shrink(Violation original, Scenario whole, Duration time) {
        long deadline = System.nanoTime() + time.toNanos();
        List<Step> steps = Shrinker.shrink(
                whole.steps(),
                shorter -> {
                    Violation again = player.replay(whole.with("", shorter), null);
                    return again != null && signature(again).equals(signature(original)) ? player.stepsTaken() : -1;
                },
                () -> player.isStuck() || budget.stopped().getAsBoolean() || System.nanoTime() - deadline >= 0);
        boolean playable = player.isSelf()
                || (!player.isStuck() && player.recovers() && !budget.stopped().getAsBoolean());
        Recording recording = playable ? new Recording() : player.lastPackets();
        Violation again = playable ? player.replay(whole.with("", steps), recording) : null;
        boolean repeatable = again != null && again.harm() == original.harm();
        Violation shown = repeatable && again != null ? again : original;
        return new Finding(shown, whole.with(shown.harm().id() + ": " + shown.text(), steps), recording, repeatable);
    }

    /** What stays the same when one fault is met with other numbers. */
    private static String signature(Violation violation) {
        return violation.harm() + violation.text().replaceAll("0x\\p{XDigit}+|-?\\d+", "");
    }
}
