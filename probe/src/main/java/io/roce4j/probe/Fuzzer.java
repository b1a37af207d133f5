package io.roce4j.probe;

import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.fuzz.Explorer;
import io.roce4j.probe.internal.fuzz.Player;
import io.roce4j.probe.internal.fuzz.Scenario;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a target valid and spoiled packets on live connections, and compares all that it does with a model of the rules.
 * Each setter checks its value, then changes and returns this object.
 *
 * <pre>{@code
 * FuzzReport report = new Fuzzer(Target.self()).seed(7).packets(1_000_000).run();
 * }</pre>
 */
public final class Fuzzer {
    private static final Duration DEFAULT_TIME = Duration.ofSeconds(10);
    private static final Duration LONGEST_TIME = Duration.ofDays(365);

    private final Target target;
    private long seed = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
    private @Nullable Duration time;
    private long packets = Long.MAX_VALUE;
    private int failures = 1;
    private Duration shrinking = Duration.ofSeconds(60);
    private int cmPort;

    private volatile boolean stopped;

    /** Starts with a random seed, and stops after 10 s or at the first failure. */
    public Fuzzer(Target target) {
        this.target = target;
    }

    /** Sets the seed. The same seed sends the same sequence to the same target. */
    public Fuzzer seed(long value) {
        seed = value;
        return this;
    }

    /** The seed that {@link #run} will use. */
    public long seed() {
        return seed;
    }

    /** Stops after this time. */
    public Fuzzer time(Duration limit) {
        Limits.check("the time in seconds", limit.toSeconds(), 1, LONGEST_TIME.toSeconds());
        time = limit;
        return this;
    }

    /** Stops soon after this many packets. With no {@link #time} set, the clock then plays no part. */
    public Fuzzer packets(long limit) {
        Limits.check("the number of packets", limit, 1, Long.MAX_VALUE - 1);
        packets = limit;
        return this;
    }

    /** Goes on until this many distinct failures are found. */
    public Fuzzer failures(int limit) {
        Limits.check("the number of failures", limit, 1, 100);
        failures = limit;
        return this;
    }

    /** Spends at most this time on shrinking each failure, in place of 60 s. */
    public Fuzzer shrinkTime(Duration limit) {
        Limits.check("the shrinking time in seconds", limit.toSeconds(), 0, LONGEST_TIME.toSeconds());
        shrinking = limit;
        return this;
    }

    /** Also sends CM messages for this RDMA-CM port to a remote peer's QP 1, which is otherwise left alone. */
    public Fuzzer cmPort(int port) {
        Limits.check("the CM port", port, 1, 65_535);
        cmPort = port;
        return this;
    }

    /** Has {@link #run} return soon, with the failures found so far. Any thread may call this. */
    public void stop() {
        stopped = true;
    }

    /** Like {@link #run(LongConsumer)}, without progress. */
    public FuzzReport run() throws IOException {
        return run(sent -> {});
    }

    /**
     * Fuzzes until a limit is reached.
     *
     * @param progress now and then gets the number of packets sent so far
     * @throws IOException if the target cannot be reached at all
     */
    public FuzzReport run(LongConsumer progress) throws IOException {
        Duration limit = time != null ? time : packets == Long.MAX_VALUE ? DEFAULT_TIME : LONGEST_TIME;
        try (Player player = new Player(target.settings, seed, cmPort)) {
            Explorer.Budget budget = new Explorer.Budget(limit, packets, failures, shrinking, () -> stopped);
            return new FuzzReport(target, new Explorer(player, seed, target.settings, budget).run(progress));
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /**
     * Plays a sequence that {@link FuzzFailure#writeScript} or an earlier release saved, from this target or another.
     *
     * @throws IOException if the file is no such sequence, or the target cannot be reached or cannot play it
     */
    public FuzzReport replay(Path file) throws IOException {
        Scenario scenario = Scenario.read(file);
        try (Player player = new Player(target.settings, scenario.seed(), cmPort)) {
            if (!player.canPlay(scenario.campaign())) {
                throw new IOException(file + " needs " + scenario.campaign().needs);
            }
            return new FuzzReport(target, Explorer.replay(player, scenario));
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }
}
