package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Kind;
import org.jspecify.annotations.Nullable;

/** Adds a flow's events to its {@link Traffic}, and reports its ECN marks and the CNPs that it sends. */
final class TrafficRules extends Subscriber {
    /** For a marked packet or a CNP, once it is counted. */
    static void noteCongestion(Side side, Packet packet) {
        if (packet.is(Packet.ECN_MARKED)) {
            noteMark(side, packet);
        }
        if (packet.kind() == Kind.CNP
                && isNews(side, Timeline.Sign.CNP, packet, side.traffic().cnps())) {
            FlowId flow = side.flow();
            side.raise(
                    Rule.CNP,
                    packet.frame(),
                    "%s asks QP %d of %s to slow down.",
                    flow.source(),
                    flow.destinationQp(),
                    flow.destination());
        }
    }

    private static void noteMark(Side side, Packet packet) {
        side.traffic().countMark(packet);
        if (isNews(side, Timeline.Sign.MARK, packet, side.traffic().marks())) {
            side.raise(
                    Rule.ECN_MARKED,
                    packet.frame(),
                    "Packets from %s met congestion on their way to %s.",
                    side.flow().source(),
                    side.flow().destination());
        }
    }

    /** Counts a sign. Its finding gets the count at the end, which spares each repeat the way to it. */
    private static boolean isNews(Side side, Timeline.Sign sign, Packet packet, long count) {
        Tallies tallies = side.tallies();
        tallies.timeline().count(sign, packet.time() - tallies.startTime());
        return count == 1
                || !tallies.findingListeners()
                        .tellWithoutWords(
                                sign == Timeline.Sign.CNP ? Rule.CNP : Rule.ECN_MARKED, count, side.connection());
    }

    /** A switch that mirrors ingress and egress marks between the two. */
    @Override
    void onCopy(Side side, Packet copy, Sighting earlier, boolean certain) {
        if (copy.is(Packet.ECN_MARKED) && !earlier.is(Packet.ECN_MARKED) && side.counts(copy.frame())) {
            noteMark(side, copy);
        }
    }

    @Override
    void onAskedToSlowDown(Side side, Packet cnp) {
        side.traffic().noteAskedToSlowDown(cnp);
    }

    @Override
    void onRetry(Side side, Retry retry) {
        if (side.counts(retry.first().frame())) {
            side.traffic().countRetry(retry, side.requests().next());
        }
    }

    @Override
    void onResend(Side side, Packet request, Retry retry, @Nullable Original original) {
        if (side.counts(request.frame())) {
            side.traffic().countResend(retry);
        }
    }

    @Override
    void onEnding(Side side, Ending ending) {
        side.findings().amend(Rule.ECN_MARKED).times(side.traffic().marks());
        side.findings().amend(Rule.CNP).times(side.traffic().cnps());
        Double pace = side.traffic().paceAfterCnps();
        Side peer = side.peer();
        if (pace != null && peer != null && ending.basis().isSure()) {
            peer.findings()
                    .amend(Rule.CNP)
                    .append("After CNPs it sent at %d%% of its earlier pace.", Math.round(100 * pace));
        }
    }
}
