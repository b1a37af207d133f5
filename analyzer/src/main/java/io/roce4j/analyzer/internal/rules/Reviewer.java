package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.sequence.Budget;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Messages;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.RetiredMessages;
import io.roce4j.analyzer.internal.watch.HostCounters;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sums up watched connections as if they ended now, with the figures and findings of this period. The subscribers hear
 * {@code onEnding} for that, and what they conclude is taken back.
 */
public final class Reviewer extends Subscriber {
    /** After this long without a packet, a connection or CM exchange is taken to be gone. */
    public static final long LONGEST_SILENCE = TimeUnit.MINUTES.toNanos(10);

    private static final int MOST_CLOSED = 32_768;
    private static final String TIME_LOST = "timeLostMicros";

    /** What a review saw of connections and their storage queues. The findings are its own. */
    public record Seen(List<ClosedConnection> connections, List<CommandReport.Queue> queues) {}

    private final HostCounters counters = new HostCounters();

    /** Its own, so that watching takes nothing from the report. */
    private final Budget budget = new Budget(() -> 0);

    private final RetiredMessages<Recent> retired = new RetiredMessages<>(Recent::count);
    private final List<ClosedConnection> closedInPeriod = new ArrayList<>();
    private Seen seen = new Seen(new ArrayList<>(), new ArrayList<>());
    private boolean endsPeriod;
    private boolean stopped;

    public HostCounters counters() {
        return counters;
    }

    /** Returns what {@code showAll} brings to {@link #review}, and the connections that closed in this period. */
    public Seen gather(Runnable showAll, boolean lastOfPeriod) {
        endsPeriod = lastOfPeriod;
        showAll.run();
        Seen all = seen;
        seen = new Seen(new ArrayList<>(), new ArrayList<>());
        for (ClosedConnection closed : closedInPeriod) {
            all.connections.add(
                    closed.with(closed.findings().stream().map(Draft::copy).toList()));
        }
        if (endsPeriod) {
            closedInPeriod.clear();
        }
        return all;
    }

    /** No review will follow. */
    public void stop() {
        stopped = true;
    }

    Recent newRecent() {
        return new Recent(budget);
    }

    @Override
    void onRetired(Side side, Message message) {
        Recent recent = recentOf(side);
        if (recent.countedAhead > 0) {
            recent.countedAhead--;
        } else if (!stopped) {
            count(side, recent, message, message.outcome());
        }
    }

    /** Takes the side of an open connection that spoke first. */
    void review(SideListener a, Ending own, Ending peers) {
        List<SideListener> sides = a.withPeer();
        if (!isDue(sides, own.time())) {
            return;
        }
        // What a busy connection holds back comes out soon enough by itself.
        boolean quiet = sides.stream()
                .allMatch(side ->
                        side.traffic().packets() == recentOf(side).counted.packets());
        if (quiet) {
            a.tallies().findingListeners().mute(false);
            sides.forEach(side -> side.sequencer().releaseEarlyResponses(own.time()));
            a.tallies().findingListeners().mute(true);
        }
        int queues = seen.queues.size();
        List<Runnable> undoings = sides.stream().map(Side::suppose).toList();
        for (SideListener side : sides) {
            CommandReport.Queue queue = side.supposeEnding(side.equals(a) ? own : peers);
            if (queue != null) {
                seen.queues.add(queue);
            }
        }
        sides.forEach(side -> countAhead(side, quiet));
        ClosedConnection whole = sumUp(sides, own);
        undoings.forEach(Runnable::run);
        seen.connections.add(ofThisPeriod(whole, sides));
        // One that waits keeps the figures that led up to it.
        if (endsPeriod && whole.findings().stream().noneMatch(finding -> Settings.isLasting(finding.rule()))) {
            boolean mayChange =
                    !quiet || seen.queues.size() > queues || sides.stream().anyMatch(Reviewer::waits);
            sides.forEach(side -> beginPeriod(side, whole, mayChange));
        }
    }

    /** Takes the side that spoke first, of a connection that has really ended. */
    void close(SideListener a, Ending ending) {
        List<SideListener> sides = a.withPeer();
        if (!stopped && isDue(sides, ending.time())) {
            a.tallies().findingListeners().mute(true);
            List<Runnable> undoings = sides.stream().map(Side::suppose).toList();
            ClosedConnection closed = ofThisPeriod(sumUp(sides, ending), sides);
            undoings.forEach(Runnable::run);
            a.tallies().findingListeners().mute(false);
            if (closedInPeriod.size() < (closed.findings().isEmpty() ? MOST_CLOSED : 2 * MOST_CLOSED)) {
                closedInPeriod.add(closed);
            }
        }
        sides.forEach(side -> recentOf(side).allowance.close());
    }

    private boolean isDue(List<SideListener> sides, long now) {
        for (Side side : sides) {
            Traffic traffic = side.traffic();
            Recent recent = recentOf(side);
            if ((!traffic.recent().isEmpty() || recent.wasActive)
                    && (now - traffic.lastTime() < LONGEST_SILENCE || traffic.packets() > recent.counted.packets())) {
                return true;
            }
        }
        return false;
    }

    /** On a slow connection an answered message may wait minutes to retire. */
    private void countAhead(Side side, boolean quiet) {
        Requests requests = side.sequencer().requests();
        if (requests == null) {
            return;
        }
        Messages messages = requests.messages();
        Recent recent = recentOf(side);
        if (quiet) {
            messages.tellGaps();
        }
        for (; recent.countedAhead < messages.size(); recent.countedAhead++) {
            Message message = messages.get(recent.countedAhead);
            boolean failed = side.givenUpAt() != Long.MAX_VALUE || messages.isRefused();
            boolean passed = quiet && message.last() < messages.acknowledged();
            if (message.outcome() != Message.Outcome.OPEN) {
                count(side, recent, message, message.outcome());
            } else if (passed || failed) {
                count(side, recent, message, passed ? Message.Outcome.COMPLETED : Message.Outcome.FLUSHED);
            } else {
                return;
            }
        }
    }

    private void count(Side side, Recent recent, Message message, Message.Outcome outcome) {
        if (retired.isFull()) {
            retired.drain();
        }
        if (side.tallies().settings().window.meets(message.frame(), message.lastFrame())) {
            recent.connection = side.connection();
            recent.ticket = retired.add(
                    recent,
                    recent.ticket,
                    message,
                    outcome,
                    side.sequencer().mtu().likely());
        }
    }

    private ClosedConnection sumUp(List<SideListener> sides, Ending ending) {
        retired.drain();
        for (Side side : sides) {
            Recent recent = recentOf(side);
            addToHosts(side, recent);
            side.showOnlyThisPeriod();
        }
        return Summary.of(sides.get(0), sides.get(0).peer(), ending);
    }

    private void addToHosts(Side side, Recent recent) {
        HostCounters.Sent sent = side.traffic().soFar();
        boolean shown = !side.findings().isHidden();
        if (shown && !sent.equals(recent.counted)) {
            counters.add(side.flow().source(), side.destination(), side.link(), recent.counted, sent);
        }
        if (shown && recent.latencies != null) {
            counters.add(side.destination(), recent.latencies);
        }
        recent.counted = sent;
        recent.latencies = null;
    }

    private ClosedConnection ofThisPeriod(ClosedConnection whole, List<SideListener> sides) {
        List<Draft> findings = new ArrayList<>();
        for (Draft finding : whole.findings()) {
            Recent.@Nullable Earlier before = null;
            for (Side side : sides) {
                for (Recent.Earlier earlier : recentOf(side).earlier) {
                    before = earlier.rule() == finding.rule() ? earlier : before;
                }
            }
            if (before == null) {
                findings.add(finding);
            } else if (finding.count() > before.count()) {
                findings.add(finding.discount(TIME_LOST, before.timeLostMicros()));
            }
        }
        Recent recent = recentOf(sides.get(0));
        return new ClosedConnection(
                whole.connection(),
                findings,
                whole.a(),
                whole.b(),
                whole.unheard(),
                Math.max(0, whole.gaps() - recent.earlierGaps),
                Math.max(0, whole.missingPackets() - recent.earlierMissingPackets));
    }

    private void beginPeriod(Side side, ClosedConnection whole, boolean mayChange) {
        Recent recent = recentOf(side);
        recent.wasActive = mayChange && !side.traffic().recent().isEmpty();
        side.traffic().beginPeriod();
        recent.earlierGaps = whole.gaps();
        recent.earlierMissingPackets = whole.missingPackets();
        recent.sums = null;
        recent.allowance.close();
        recent.earlier = whole.findings().stream()
                .map(finding -> new Recent.Earlier(finding.rule(), finding.count(), finding.wholeTotalOf(TIME_LOST)))
                .toList();
    }

    private static boolean waits(Side side) {
        Requests requests = side.sequencer().requests();
        return requests != null
                && recentOf(side).countedAhead < requests.messages().size();
    }

    private static Recent recentOf(Side side) {
        return Objects.requireNonNull(side.recent);
    }
}
