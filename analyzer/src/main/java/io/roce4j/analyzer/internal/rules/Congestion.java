package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.FlowId;

/** A flow's ECN marks, and the CNPs that it sends. */
final class Congestion {
    private final Side side;
    private final boolean tellsRepeats;
    private long marks;
    private long cnps;
    private long firstMarkFrame = Long.MAX_VALUE;
    private long firstMarkTime;
    private long lastMarkTime;

    Congestion(Side side) {
        this.side = side;
        tellsRepeats = !side.tallies().settings().listeners.isEmpty();
    }

    /** Gives the findings their counts, which spares each mark the way to them. */
    void close() {
        side.findings().amend(Rule.ECN_MARKED).times(marks);
        side.findings().amend(Rule.CNP).times(cnps);
    }

    long marks() {
        return marks;
    }

    long cnps() {
        return cnps;
    }

    Sent.Span marking() {
        return new Sent.Span(firstMarkFrame, firstMarkTime, lastMarkTime);
    }

    void countMark(Packet packet) {
        if (marks++ == 0) {
            firstMarkFrame = packet.frame();
            firstMarkTime = packet.time();
        }
        lastMarkTime = packet.time();
        side.shard()
                .timeline()
                .count(Timeline.Sign.MARK, packet.time() - side.tallies().startTime());
        if (marks == 1 || tellsRepeats) {
            FlowId flow = side.flow();
            side.raise(
                    Rule.ECN_MARKED,
                    packet.frame(),
                    "Packets from %s met congestion on their way to %s.",
                    flow.source(),
                    flow.destination());
        }
    }

    void countCnp(Packet packet) {
        cnps++;
        side.shard()
                .timeline()
                .count(Timeline.Sign.CNP, packet.time() - side.tallies().startTime());
        if (cnps == 1 || tellsRepeats) {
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
}
