package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Syndrome;

/** One go-back, as it looked when it began. */
record Retry(
        Trigger trigger,
        long frame,
        int psn,
        long position,
        long waited,
        long originalFrame,
        long nakFrame,
        Side side,
        boolean certain) {

    enum Trigger {
        NAK("nak"),
        RNR("rnr"),
        IMPLIED_NAK("implied-nak"),
        TIMEOUT("timeout");

        final String id;

        Trigger(String id) {
            this.id = id;
        }
    }

    /** Where the loss was, seen from the capture point. */
    enum Side {
        REQUEST_NEVER_CAME,
        REPLY_WENT_NO_FURTHER,
        RESPONDER,
        UNKNOWN
    }

    void report(Flow flow) {
        Draft finding = flow.sheet().raise(Rule.RETRANSMISSION, frame, "The requester went back to PSN %d", psn);
        if (!finding.isRead()) {
            return;
        }
        finding.evidence(originalFrame).evidence(nakFrame).detail("psn", psn).detail("trigger", trigger.id);
        switch (trigger) {
            case NAK, RNR -> finding.append("after a sequence NAK.");
            case IMPLIED_NAK -> finding.append("after a later response showed that one was missing (an implied NAK).");
            case TIMEOUT -> describeTimeout(finding, flow);
        }
        flow.requests.retries.blameReordering(finding, position);
        if (!finding.hasCause()) {
            describeSide(finding);
        }
    }

    private void describeTimeout(Draft finding, Flow flow) {
        // A timer runs for its nominal time or somewhat longer, and timestamps are not exact.
        int code = 63 - Long.numberOfLeadingZeros((long) (waited / 0.85) / Syndrome.timeoutNanos(0));
        if (!flow.route.back.isInCapture()) {
            finding.append("after " + Words.duration((double) waited) + "; the replies are not in the capture.")
                    .detail("trigger", "unknown");
        } else if (code >= 1 && code <= 31) {
            finding.append("after a timeout of " + Words.duration((double) waited) + " (likely timeout code " + code
                            + ").")
                    .detail("timeoutCode", code);
        } else {
            finding.append("with no NAK in the capture.");
        }
    }

    private void describeSide(Draft finding) {
        if (side == Side.UNKNOWN) {
            return;
        }
        if (side != Side.RESPONDER) {
            finding.append("The " + (side == Side.REQUEST_NEVER_CAME ? "request" : "reply")
                            + " was lost between the requester and the capture point.")
                    .detail("lossSide", "requester");
        } else {
            finding.append("The " + (nakFrame != 0 ? "request" : "request or its reply")
                            + " was lost between the capture point and the responder.")
                    .detail("lossSide", "responder");
        }
    }
}
