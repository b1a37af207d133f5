package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.SelfHost;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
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

    /** Opens the target. */
    public interface Opener {
        Session open(long seed) throws IOException;
    }

    private final Opener opener;
    private final int cmPort;
    private final Watchdog watchdog = new Watchdog(HANG_LIMIT);
    private MemoryWatch memory = new MemoryWatch();
    private Session session;
    private Recording lastPackets = new Recording();
    private long sent;
    private int stepsTaken;
    private int leftOut;
    private boolean stuck;

    /** @param cmPort the port of a remote peer's listener, or 0 to leave its CM alone */
    public Player(Opener opener, long seed, int cmPort) throws IOException {
        this.opener = opener;
        this.cmPort = cmPort;
        session = opener.open(seed);
    }

    boolean isFixed() {
        return session.isFixed();
    }

    /** Whether a failure leaves the target fit for more. */
    boolean recovers() {
        return !session.isFixed() || session.fixed().meets(Need.RESET);
    }

    boolean isSelf() {
        return session.isSelf();
    }

    public boolean canPlay(Campaign campaign) {
        return switch (campaign) {
            case RESPONDER -> !session.isFixed();
            case REQUESTER -> isSelf();
            case CM -> isSelf() || (cmPort > 0 && !session.isFixed());
            case FIXED_RESPONDER -> session.isFixed() && session.fixed().meets(Need.RESPONDER);
            case FIXED_REQUESTER -> session.isFixed() && session.fixed().meets(Need.REQUESTER);
        };
    }

    /** The packets that the last episode sent. */
    public long packetsSent() {
        return sent;
    }

    /** The steps that the last episode began. */
    int stepsTaken() {
        return stepsTaken;
    }

    /** The steps of the last episode that this target cannot or may not take. */
    public int stepsLeftOut() {
        return leftOut;
    }

    /** The packets of the last episode explored on a remote peer. */
    Recording lastPackets() {
        return lastPackets;
    }

    /** Whether the target is lost or hangs. */
    boolean isStuck() {
        return stuck;
    }

    /** Invents steps while {@code more} holds, and appends each to the scenario before taking it. */
    @Nullable
    Violation explore(Scenario scenario, SplittableRandom random, LongPredicate more) {
        long before = session.packetsSent();
        lastPackets = new Recording();
        // A peer that crashes cannot replay the episode for its capture.
        return play(scenario, isSelf() ? null : lastPackets, episode -> {
            while (more.test(session.packetsSent() - before)) {
                Step step = episode.invent(random);
                scenario.steps().add(step);
                take(episode, step);
            }
        });
    }

    /** Takes the scenario's steps; on our own device, a new one. */
    public @Nullable Violation replay(Scenario scenario, @Nullable Recording recording) {
        renew(scenario.seed());
        return play(scenario, recording, episode -> scenario.steps().forEach(step -> take(episode, step)));
    }

    /** Replaces our own device, which after a failure cannot be trusted. */
    void renew(long seed) {
        if (isSelf()) {
            try {
                session = opener.open(seed);
                memory = new MemoryWatch();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Nullable
    Violation checkMemory() {
        try {
            if (isSelf()) {
                memory.check();
            }
            return null;
        } catch (Violation e) {
            return e;
        }
    }

    private void take(Episode episode, Step step) {
        stepsTaken++;
        try {
            episode.perform(step);
        } catch (Unavailable e) {
            leftOut++;
        }
    }

    private @Nullable Violation play(Scenario scenario, @Nullable Recording recording, Consumer<Episode> body) {
        Session used = session;
        long before = used.packetsSent();
        stepsTaken = 0;
        leftOut = 0;
        used.recordTo(recording);
        Runnable whole = () -> {
            Episode episode = scenario.campaign().start(used, scenario.mtu(), cmPort);
            body.accept(episode);
            episode.finish();
            if (used.hasHost()) {
                used.host().releaseAll();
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
            return new Violation(Violation.Harm.HANG, "the target was lost: " + e.getMessage());
        } finally {
            used.recordTo(null);
            sent = used.packetsSent() - before;
        }
    }

    private void runRemotely(Runnable episode) {
        try {
            episode.run();
        } catch (Violation e) {
            if (session.isFixed()) {
                session.fixed().distrust();
            } else {
                session.wire().discardPending(Wait.QUIET);
                session.host().releaseAll();
            }
            throw e;
        } catch (Unavailable e) {
            throw new TargetLost(e.reason());
        }
    }

    private void checkNothingHeld(SelfHost host) {
        host.network().settle();
        if (host.network().packetsInFlight() > 0) {
            throw new Violation(
                    Violation.Harm.LEAK,
                    host.network().packetsInFlight() + " packet buffers are held after every object was closed");
        }
        memory.released(host.memory(0));
    }

    @Override
    public void close() {
        watchdog.close();
        // Our own device holds nothing but memory, and closing one that hangs would hang too.
        if (!isSelf()) {
            session.close();
        }
    }
}
