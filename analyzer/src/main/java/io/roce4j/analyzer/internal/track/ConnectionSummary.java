package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.findings.Findings.Sheet;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Ends a connection: raises what only its end can show, and sums it up for the report. */
final class ConnectionSummary {
    private ConnectionSummary() {}

    static Connection close(TrackedConnection connection, int statedMtu) {
        Flow a = connection.first;
        Flow b = a.peer;
        List<Flow> flows = b == null ? List.of(a) : List.of(a, b);
        for (Flow flow : flows) {
            flow.requests.retries.decide();
            flow.responses.naks.close();
        }
        for (Flow flow : flows) {
            Silence silence = flow.requests.retries.silence;
            SentPacket unanswered = silence == null ? null : silence.report(flow);
            if (unanswered != null && !connection.failed) {
                flow.requests.replies.fail(unanswered, "unanswered");
            }
            flow.requests.replies.close();
        }
        addCosts(connection.sheet, flows);
        Severity worst = null;
        for (Finding finding : connection.sheet.close(connection.isPairedRight())) {
            worst = worst == null || finding.severity().isAtLeast(worst) ? finding.severity() : worst;
        }
        return summarize(connection, flows, worst, statedMtu);
    }

    private static void addCosts(Sheet sheet, List<Flow> flows) {
        long packets = 0;
        long bytes = 0;
        long nanos = 0;
        long rnrNaks = 0;
        long rnrNanos = 0;
        for (Flow flow : flows) {
            packets += flow.requests.retries.lossResends;
            bytes += flow.requests.retries.lossBytes;
            nanos += flow.requests.retries.lossNanos;
            rnrNaks += flow.responses.naks.rnrNaks;
            rnrNanos += flow.responses.naks.rnrNanos;
        }
        if (packets > 0) {
            sheet.amend(Rule.RETRANSMISSION)
                    .append("In all, retries resent " + Words.count(packets, "packet") + " (" + Words.bytes(bytes)
                            + ") and cost " + Words.duration((double) nanos) + ".")
                    .detail("packetsResent", packets)
                    .detail("bytesResent", bytes)
                    .detail("timeLostMicros", nanos / 1000);
        }
        if (rnrNaks > 0) {
            sheet.amend(Rule.RNR_NAK)
                    .append("In all, " + Words.count(rnrNaks, "RNR NAK") + " cost " + Words.duration((double) rnrNanos)
                            + ".")
                    .detail("timeLostMicros", rnrNanos / 1000);
        }
    }

    private static Connection summarize(
            TrackedConnection connection, List<Flow> flows, @Nullable Severity worst, int statedMtu) {
        Flow a = flows.get(0);
        Flow b = a.peer;
        Flow earliest = b != null && b.firstFrame < a.firstFrame ? b : a;
        Flow latest = b != null && b.lastFrame > a.lastFrame ? b : a;
        Integer sourceQp =
                b != null ? Integer.valueOf(b.destinationQp) : a.sourceQp != 0 ? Integer.valueOf(a.sourceQp) : null;
        Connection.Side sideA = side(a.route.sourceText, sourceQp, a);
        Connection.Side sideB = side(a.route.destinationText, a.destinationQp, b);
        long bytes = 0;
        for (Connection.Side side : List.of(sideA, sideB)) {
            for (Connection.Operations operations : side.operations()) {
                bytes += operations.bytes();
            }
        }
        long packets = sideA.packets() + sideB.packets();
        long duration = packets == 0 ? 0 : Math.max(0, latest.lastTime - earliest.firstTime);
        int mtu = ReadSpans.likelyMtu(a);
        mtu = mtu != 0 ? mtu : connection.agreedMtu != 0 ? connection.agreedMtu : statedMtu;
        return new Connection(
                connection.id,
                List.copyOf(connection.aliases),
                connection.transport,
                sideA,
                sideB,
                connection.basis == TrackedConnection.Basis.ELIMINATION
                        ? "traffic"
                        : connection.basis.name().toLowerCase(Locale.ROOT),
                mtu == 0 ? null : mtu,
                connection.service,
                worst,
                connection.requestFrame != 0 ? connection.requestFrame : earliest.firstFrame,
                Math.max(latest.lastFrame, Math.max(connection.requestFrame, connection.replyFrame)),
                duration,
                packets,
                duration == 0 ? 0 : (long) (bytes * 8e9 / duration));
    }

    private static Connection.Side side(String address, @Nullable Integer qp, @Nullable Flow sent) {
        if (sent == null) {
            return new Connection.Side(address, qp, 0, 0, 0, 0, List.of());
        }
        return new Connection.Side(
                address,
                qp,
                sent.packets,
                sent.requests.retries.resentPackets,
                sent.ecnMarked,
                sent.cnps,
                sent.requests.operations.close());
    }
}
