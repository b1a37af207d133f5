package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.SelfHost;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Settings;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Syntax;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Plays episodes on a target, and leaves it clean after each. */
public final class Player implements AutoCloseable {
    private static final Duration HANG_LIMIT = Duration.ofSeconds(10);

    private final Settings settings;
    private final int cmPort;
    private final Watchdog watchdog = new Watchdog(HANG_LIMIT);
    private MemoryWatch memory = new MemoryWatch();
    private Session session;

    /** The packets of the last episode, unless that was explored on our own device. */
    Recording recording = new Recording();

    private boolean records;

    /** The packets that the last episode sent, the steps that it began, and those that this target cannot or may not take. */
    long sent;

    int stepsTaken;
    int leftOut;

    /** Whether the target is lost or hangs. */
    boolean stuck;

    /** @param cmPort the port of a remote peer's listener, or 0 to leave its CM alone */
    public Player(Settings settings, long seed, int cmPort) throws IOException {
        this.settings = settings;
        this.cmPort = cmPort;
        session = new Session(settings, seed);
    }

    /** Whether a failure leaves the target fit for more. */
    boolean recovers() {
        return !session.isFixed() || session.host.meets(Need.RESET);
    }

    public boolean canPlay(Campaign campaign) {
        return campaign.suits(session, cmPort);
    }

    /** Invents steps while {@code more} holds, and appends each to the scenario before taking it. */
    @Nullable
    Violation explore(Scenario scenario, SplittableRandom random, LongPredicate more) {
        long before = session.packetsSent();

        // A peer that crashes cannot replay the episode for its capture.
        return play(scenario, !settings.isSelf(), episode -> {
            while (more.test(session.packetsSent() - before)) {
                Step step = episode.invent(random);
                scenario.steps().add(step);
                take(episode, step);
            }
        });
    }

    /** Takes the scenario's steps; on our own device, a new one. */
    @Nullable
    Violation replay(Scenario scenario, boolean recorded) {
        renew(scenario.seed());
        return play(scenario, recorded, episode -> scenario.steps().forEach(step -> take(episode, step)));
    }

    /** Replaces our own device, which after a failure cannot be trusted. */
    void renew(long seed) {
        if (settings.isSelf()) {
            try {
                session = new Session(settings, seed);
                memory = new MemoryWatch();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Nullable
    Violation checkMemory() {
        try {
            if (settings.isSelf()) {
                memory.check();
            }
            return null;
        } catch (Violation e) {
            return e;
        }
    }

    private void take(Episode episode, Step step) {
        if (records) {
            recording.trace.add(Syntax.SEQUENCES.write(step));
        }
        stepsTaken++;
        try {
            episode.perform(step);
        } catch (Unavailable e) {
            leftOut++;
        }
    }

    private @Nullable Violation play(Scenario scenario, boolean recorded, Consumer<Episode> body) {
        Session used = session;
        long before = used.packetsSent();
        stepsTaken = 0;
        leftOut = 0;
        records = recorded;
        recording = new Recording();
        recording.listsPackets = true;
        used.recordTo(recorded ? recording : null);
        Runnable whole = () -> {
            Episode episode = scenario.campaign().start(used, used.isFixed() ? settings.mtu : scenario.mtu(), cmPort);
            recording.trace.clear();
            body.accept(episode);
            episode.finish();
            if (!used.isFixed()) {
                used.host.releaseAll();
            }
        };
        try {
            if (used.isSelf()) {
                watchdog.run(() -> {
                    whole.run();
                    checkNothingHeld(used.self());
                });
            } else {
                runRemotely(whole);
            }
            return null;
        } catch (Violation e) {
            stuck |= watchdog.hasLeftAThread();
            return e;
        } catch (TargetLost e) {
            stuck = true;
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            return Harm.HANG.of("the target was lost: " + e.getMessage());
        } finally {
            used.recordTo(null);
            sent = used.packetsSent() - before;
        }
    }

    private void runRemotely(Runnable episode) {
        try {
            episode.run();
        } catch (Violation e) {
            recording.noteFailure(session);
            session.cleanUp();
            throw e;
        } catch (Unavailable e) {
            throw new TargetLost(e.reason());
        }
    }

    private void checkNothingHeld(SelfHost host) {
        host.network.settle();
        if (host.network.packetsInFlight() > 0) {
            throw Harm.LEAK.of(
                    host.network.packetsInFlight() + " packet buffers are held after every object was closed");
        }
        memory.released(host.bytes);
    }

    @Override
    public void close() {
        watchdog.close();
        // Our own device holds nothing but memory, and closing one that hangs would hang too.
        if (!settings.isSelf()) {
            session.close();
        }
    }
}
