package io.roce4j.analyzer.internal.spent;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.TimeReport;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the accounts of all requesters share and add up to, and the answer to "is it the network?". */
public final class TimeSpent {
    /** Trouble that takes this share of the time is what set the pace. */
    private static final double TROUBLE = 0.1;

    private static final double TOO_MUCH_UNKNOWN = 0.25;

    /** With less work than this, the programs set the pace. */
    private static final double BUSY = 0.5;

    /** A time beyond a year, or an operation beyond a day, is a broken clock. */
    private static final long LONGEST_OPERATION = 86_400_000_000_000L;

    private static final long LONGEST_CAPTURE = 365 * LONGEST_OPERATION;

    /** The requester that spent longest on something. */
    private record Most(long nanos, int connection, String requester, String peer) {}

    private final Census census;
    private final PauseLog pauses = new PauseLog();
    private final Progress progress = new Progress();
    private final Silences silences = new Silences();
    private final Most[] most = new Most[Use.values().length];
    private @Nullable TimeSplit total;
    private long cnps;
    /** The time of the first packet. */
    private long origin = Long.MIN_VALUE;

    public TimeSpent(Census census) {
        this.census = census;
        Arrays.fill(most, new Most(0, 0, "", ""));
    }

    public PauseLog pauses() {
        return pauses;
    }

    Silences silences() {
        return silences;
    }

    boolean isPlausible(long from, long to) {
        origin = origin == Long.MIN_VALUE ? from : origin;
        return Math.abs(from - origin) < LONGEST_CAPTURE && to >= from && to - from < LONGEST_OPERATION;
    }

    /** Takes the first packet of each flow. */
    public void noteFlow(LinkData link, long time) {
        origin = origin == Long.MIN_VALUE ? time : origin;
        pauses.noteFlow(link);
    }

    void addWork(long from, long to, long operations, long bytes) {
        progress.add(Math.max(0, from - origin), Math.max(0, to - origin), operations, bytes);
    }

    public void add(@Nullable Connection connection) {
        if (connection != null) {
            add(connection.id(), connection.a(), connection.b());
            add(connection.id(), connection.b(), connection.a());
        }
    }

    private void add(int connection, Connection.Side side, Connection.Side peer) {
        TimeSplit split = side.time();
        cnps += side.cnps();
        total = Use.sum(total, split);
        for (int i = 0; split != null && i < most.length; i++) {
            long nanos = Use.ALL.get(i).of(split);
            most[i] = nanos > most[i].nanos() ? new Most(nanos, connection, side.address(), peer.address()) : most[i];
        }
    }

    public TimeReport report(List<Finding> findings) {
        Set<Rule> found = EnumSet.noneOf(Rule.class);
        Finding slow = null;
        for (Finding finding : findings) {
            found.add(finding.rule());
            if (slow == null
                    && finding.rule() == Rule.LATENCY_OUTLIER
                    && !finding.culprits().isEmpty()) {
                slow = finding;
            }
        }
        TimeSplit all = total;
        if (all == null) {
            String why =
                    census.duration() == 0 && census.frames() > 1 ? "has no clock" : "shows no work that took time";
            return new TimeReport("unknown", "The capture cannot tell: it " + why + ".", null, List.of());
        }
        Use network = weight(Use.PAUSED, all) > weight(Use.RECOVERING, all) ? Use.PAUSED : Use.RECOVERING;
        Use trouble = weight(Use.NO_RECEIVE, all) > weight(network, all) ? Use.NO_RECEIVE : network;
        Use work = weight(Use.SENDING, all) > weight(Use.WAITING, all) ? Use.SENDING : Use.WAITING;
        String doubt = pauses.doubt();
        if (found.contains(Rule.CAPTURE_SPARSE)) {
            return answer("unknown", "The capture cannot tell: most packets are missing from it.");
        } else if (found.contains(Rule.UNANSWERED) && !found.contains(Rule.PFC_STORM)) {
            return answer("unknown", "Maybe: requests went unanswered, so either the path or the peer has failed.");
        } else if (weight(trouble, all) >= TROUBLE) {
            return trouble == Use.NO_RECEIVE
                    ? answer("receiver", "No, a receiver posts its buffers late. " + describe(trouble))
                    : answer("network", "Yes. " + describe(trouble));
        } else if (found.contains(Rule.PFC_STORM)) {
            return answer("network", "Yes, a pause storm stopped a priority.");
        } else if (Use.UNKNOWN.shareOf(all) >= TOO_MUCH_UNKNOWN
                // What the capture lacks may hide the cost of the loss that it shows.
                || (all.recoveringNanos() > 0 && weight(Use.UNKNOWN, all) + weight(trouble, all) >= TROUBLE)) {
            return answer("unknown", "The capture cannot tell: it lacks replies or requests. Capture both directions.");
        } else if ((double) silences.timeoutNanos() >= TROUBLE * (double) progress.nanos()) {
            return answer(
                    "unknown",
                    "Maybe: requesters fall silent for just as long as an ACK timeout, as when a request is lost before the capture point. A capture at the requester would show that.");
        } else if (slow != null) {
            // All that wait for it are idle, so its delay hardly shows in the split.
            return answer(
                    "host",
                    "Not the fabric as a whole, but one host or its link: " + String.join(" and ", slow.culprits())
                            + " is far slower than the others.");
        } else if (found.contains(Rule.INCAST)
                || found.contains(Rule.PACKET_TRIMMED)
                || found.contains(Rule.LOSS_OUTLIER)) {
            return answer(
                    "unknown",
                    "Maybe: the findings show congestion or a lossy link, though resends and pauses took little of the time.");
        } else if (doubt != null) {
            return answer("unknown", "The capture cannot tell: " + doubt + ".");
        } else if (Math.max(weight(work, all), 1 - Use.IDLE.shareOf(all) - Use.UNKNOWN.shareOf(all)) < BUSY) {
            return all.recoveringNanos() == 0 && silences.nanos() < all.idleNanos() / 2
                    ? answer("program", "No, the programs set the pace: most of the time nothing was outstanding.")
                    : answer(
                            "program",
                            "Probably not: most of the time nothing was outstanding. Only a capture at the requester shows all loss.");
        } else if (work == Use.WAITING) {
            return answer(
                    "peer",
                    "Not loss or pauses, but the round trip or the peer. " + describe(work)
                            + " A capture at the peer tells which.");
        }
        return cnps > 0
                ? answer("sender", "Maybe: CNPs asked senders to slow down. " + describe(work))
                : answer("sender", "Not loss or pauses, but the rate of a link or sender. " + describe(work));
    }

    /** One requester can hold up a job whose others then idle, so its share counts as much as that of all. */
    private double weight(Use use, TimeSplit all) {
        return Math.max(use.shareOf(all), (double) most[use.ordinal()].nanos() / (double) progress.nanos());
    }

    private String describe(Use use) {
        Most one = most[use.ordinal()];
        return "Connection #" + one.connection() + ", from " + one.requester() + " to " + one.peer() + ", spent "
                + Words.duration((double) one.nanos()) + " of " + Words.duration((double) progress.nanos()) + " "
                + use.words() + ".";
    }

    private TimeReport answer(String limit, String answer) {
        return new TimeReport(limit, answer, total, progress.intervals(origin - census.startTime()));
    }
}
