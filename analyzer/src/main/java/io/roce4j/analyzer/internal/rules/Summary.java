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

    private Summary() {}

    static ClosedConnection of(Side a, @Nullable Side b, Ending byPairing) {
        Ending ending = byPairing.given(
                a.findings().hasMisfit() || (b != null && b.findings().hasMisfit()));
        List<Side> sides = b == null ? List.of(a) : List.of(a, b);
        long gaps = 0;
        long missing = 0;
        boolean unheard = false;
        for (Side side : sides) {
            notePairing(side, ending, side == (b == null ? a : b));
            if (!ending.basis().isSure()) {
                side.findings().doubtPairing();
            }
            for (Draft finding : side.findings().all()) {
                Culprits.name(finding, side.flow());
            }
            Responses responses = side.sequencer().responses();
            gaps += side.gaps();
            missing += side.missingPsns() - (responses == null ? 0 : responses.unmatchedData());
            unheard |= side.isUnheard();
        }
        if (b != null) {
            a.findings().absorb(b.findings().all());
        }
        Sent first = a.traffic().sentBy(a.flow().source(), Operations.splitOf(a));
        Sent second = b == null
                ? Sent.nothingFrom(a.flow().destination())
                : b.traffic().sentBy(b.flow().source(), Operations.splitOf(b));
        Connection connection = a.flow().isManagement() ? null : describe(a, b, first, second, ending);
        return new ClosedConnection(connection, a.findings().all(), first, second, unheard, gaps, Math.max(0, missing));
    }

    private static void notePairing(Side side, Ending ending, boolean last) {
        Side peer = side.peer();
        FlowId flow = side.flow();
        long frame = side.traffic().firstFrame();
        if (flow.earlierLife() != 0) {
            side.raise(
                            Rule.QP_REUSED,
                            frame,
                            "QP %d of %s starts afresh, so it was reset or its number reused after connection #%d.",
                            flow.destinationQp(),
                            flow.destination(),
                            flow.earlierLife())
                    .at(side.traffic().firstTime());
        }
        if (last && peer != null && ending.basis() == Ending.Basis.AMBIGUOUS) {
            side.raise(
                            Rule.PAIRING_AMBIGUOUS,
                            frame,
                            "QP %d is taken for the peer of QP %d, but the traffic does not prove it. If that is right, --pair %1$d,%2$d says so.",
                            flow.destinationQp(),
                            peer.flow().destinationQp())
                    .at(side.traffic().firstTime());
        } else if (peer == null && ending.refutedQp() >= 0) {
            side.raise(
                            Rule.PAIRING_AMBIGUOUS,
                            frame,
                            "The responses to QP %d have the PSNs of the requests to QP %d, but do not fit them. If the two are connected all the same, --pair %1$d,%2$d has them judged.",
                            flow.destinationQp(),
                            ending.refutedQp())
                    .at(side.traffic().firstTime());
        }
    }

    private static Connection describe(Side a, @Nullable Side b, Sent ofA, Sent ofB, Ending ending) {
        FlowId flow = a.flow();
        Settings settings = a.tallies().settings();
        Agreement exchange = a.sequencer().exchange();
        Agreement agreed = a.sequencer().agreement();
        Integer sourceQp = b != null
                ? Integer.valueOf(b.flow().destinationQp())
                : flow.sourceQp() != 0 ? Integer.valueOf(flow.sourceQp()) : null;
        boolean sure = ending.basis().isSure();
        Connection.Side sideA =
                a.traffic().describe(flow.source(), sourceQp, Operations.of(a), sure, TimeRules.close(a, ending));
        Connection.Side sideB = b == null
                ? new Connection.Side(
                        flow.destination().toString(), flow.destinationQp(), 0, 0, 0, 0, List.of(), null, null, null)
                : b.traffic()
                        .describe(
                                flow.destination(),
                                flow.destinationQp(),
                                Operations.of(b),
                                sure,
                                TimeRules.close(b, ending));
        long bytes = 0;
        for (Connection.Side each : List.of(sideA, sideB)) {
            for (Connection.Operations operations : each.operations()) {
                bytes += operations.bytes();
            }
        }
        Severity worst = null;
        for (Draft finding : a.findings().all()) {
            Severity severity = settings.distrusts(finding.rule(), finding.frame())
                    ? Severity.NOTE
                    : settings.severityOf(finding.rule());
            worst = worst == null || severity.isAtLeast(worst) ? severity : worst;
        }
        Sent.Span earliest = (ofB.active().frame() < ofA.active().frame() ? ofB : ofA).active();
        long lastFrame =
                Math.max(a.traffic().lastFrame(), b == null ? 0 : b.traffic().lastFrame());
        long packets = ofA.packets() + ofB.packets();
        long duration = packets == 0
                ? 0
                : Math.max(0, Math.max(ofA.active().to(), ofB.active().to()) - earliest.from());
        int mtu = a.sequencer().mtu().likely();
        mtu = mtu != 0 ? mtu : agreed != null && agreed.mtu() != 0 ? agreed.mtu() : settings.mtu;
        Transport transport = a.traffic().transport() != Transport.CNP
                ? a.traffic().transport()
                : b != null && b.traffic().transport() != Transport.CNP
                        ? b.traffic().transport()
                        : exchange != null ? exchange.transport() : Transport.CNP;
        return new Connection(
                a.connection(),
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
