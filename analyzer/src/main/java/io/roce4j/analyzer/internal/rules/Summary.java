package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Responses;
import io.roce4j.codec.Transport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sums up a connection that has ended. */
final class Summary {
    record Half(Side side, Traffic traffic, Operations operations) {}

    private Summary() {}

    static void close(Half a, @Nullable Half b, Ending ending) {
        Side side = a.side();
        List<Half> halves = b == null ? List.of(a) : List.of(a, b);
        long gaps = 0;
        long missing = 0;
        boolean unheard = false;
        for (Half half : halves) {
            notePairing(half, ending, half.side() == (b == null ? a : b).side());
            if (!ending.basis().isSure()) {
                half.side().findings().doubtPairing();
            }
            for (Draft finding : half.side().findings().all()) {
                Culprits.name(finding, half.side().flow());
            }
            Responses responses = half.side().sequencer().responses();
            gaps += half.side().gaps();
            missing += half.side().missingPsns() - (responses == null ? 0 : responses.unmatchedData());
            unheard |= half.side().isUnheard();
        }
        if (b != null) {
            side.findings().absorb(b.side().findings().all());
        }
        Sent first = a.traffic().sent(a.operations().split());
        Sent second = b == null
                ? Sent.nothingFrom(side.flow().destination())
                : b.traffic().sent(b.operations().split());
        Connection connection = side.flow().isManagement() ? null : describe(a, b, first, second, ending);
        side.tallies()
                .add(new ClosedConnection(
                        connection, side.findings().all(), first, second, unheard, gaps, Math.max(0, missing)));
    }

    private static void notePairing(Half half, Ending ending, boolean last) {
        Side side = half.side();
        Side peer = side.peer();
        FlowId flow = side.flow();
        long frame = half.traffic().firstFrame();
        if (flow.earlierLife() != 0) {
            side.raise(
                            Rule.QP_REUSED,
                            frame,
                            "QP %d of %s starts afresh, so it was reset or its number reused after connection #%d.",
                            flow.destinationQp(),
                            flow.destination(),
                            flow.earlierLife())
                    .at(half.traffic().firstTime());
        }
        if (last && peer != null && ending.basis() == Ending.Basis.AMBIGUOUS) {
            side.raise(
                            Rule.PAIRING_AMBIGUOUS,
                            frame,
                            "QP %d is taken for the peer of QP %d, but the traffic does not prove it. If that is right, --pair %1$d,%2$d says so.",
                            flow.destinationQp(),
                            peer.flow().destinationQp())
                    .at(half.traffic().firstTime());
        } else if (peer == null && ending.refutedQp() >= 0) {
            side.raise(
                            Rule.PAIRING_AMBIGUOUS,
                            frame,
                            "The responses to QP %d have the PSNs of the requests to QP %d, but do not fit them. If the two are connected all the same, --pair %1$d,%2$d has them judged.",
                            flow.destinationQp(),
                            ending.refutedQp())
                    .at(half.traffic().firstTime());
        }
    }

    private static Connection describe(Half a, @Nullable Half b, Sent ofA, Sent ofB, Ending ending) {
        Side side = a.side();
        FlowId flow = side.flow();
        Settings settings = side.tallies().settings();
        Agreement exchange = side.sequencer().exchange();
        Agreement agreed = side.sequencer().agreement();
        Integer sourceQp = b != null
                ? Integer.valueOf(b.side().flow().destinationQp())
                : flow.sourceQp() != 0 ? Integer.valueOf(flow.sourceQp()) : null;
        boolean sure = ending.basis().isSure();
        Connection.Side sideA = a.traffic().describe(sourceQp, a.operations().close(), sure);
        Connection.Side sideB = b == null
                ? new Connection.Side(
                        flow.destination().toString(), flow.destinationQp(), 0, 0, 0, 0, List.of(), null, null)
                : b.traffic().describe(flow.destinationQp(), b.operations().close(), sure);
        long bytes = 0;
        for (Connection.Side each : List.of(sideA, sideB)) {
            for (Connection.Operations operations : each.operations()) {
                bytes += operations.bytes();
            }
        }
        Severity worst = null;
        for (Draft finding : side.findings().all()) {
            Severity severity = settings.severityOf(finding.rule());
            worst = worst == null || severity.isAtLeast(worst) ? severity : worst;
        }
        Sent.Span earliest = (ofB.active().frame() < ofA.active().frame() ? ofB : ofA).active();
        long lastFrame =
                Math.max(a.traffic().lastFrame(), b == null ? 0 : b.traffic().lastFrame());
        long packets = ofA.packets() + ofB.packets();
        long duration = packets == 0
                ? 0
                : Math.max(0, Math.max(ofA.active().to(), ofB.active().to()) - earliest.from());
        int mtu = side.sequencer().mtu().likely();
        mtu = mtu != 0 ? mtu : agreed != null && agreed.mtu() != 0 ? agreed.mtu() : settings.mtu;
        Transport transport = a.traffic().transport() != Transport.CNP
                ? a.traffic().transport()
                : b != null && b.traffic().transport() != Transport.CNP
                        ? b.traffic().transport()
                        : exchange != null ? exchange.transport() : Transport.CNP;
        return new Connection(
                side.connection(),
                ending.alias() == 0 ? List.of() : List.of(ending.alias()),
                transport,
                sideA,
                sideB,
                ending.basis().id(),
                mtu == 0 ? null : mtu,
                exchange == null ? null : CmRules.serviceOf(exchange.request()),
                worst,
                exchange != null ? exchange.requestFrame() : earliest.frame(),
                Math.max(lastFrame, exchange == null ? 0 : exchange.replyFrame()),
                duration,
                packets,
                duration == 0 ? 0 : (long) (bytes * 8e9 / duration));
    }
}
