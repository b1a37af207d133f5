package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import org.jspecify.annotations.Nullable;

/** The rules about the MSN, judged between positive responses that each raise the highest PSN. */
final class MsnRules {
    private final Flow flow;
    int last = -1;
    long lastFrame;
    long passedAtLast;
    private boolean unbroken;
    private int stuckAcks;
    private long aheadFrame;
    private long aheadSince;

    MsnRules(Flow flow) {
        this.flow = flow;
    }

    boolean isCurrent(Headers response) {
        return response.msn() == last;
    }

    boolean fellBack(Headers response) {
        return last >= 0 && response.opcode().has(Header.AETH) && Psn.distance(last, response.msn()) < 0;
    }

    void check(
            Headers response, int step, @Nullable Requests requests, @Nullable SentPacket request, long passedBefore) {
        long position = requests == null ? 0 : requests.positionOf(response.psn);
        boolean byRequests = requests != null && Responses.isUnbrokenSince(requests, position - step, position);
        unbroken &= step == 1 || byRequests;
        if (!response.opcode().has(Header.AETH)) {
            return;
        }
        if (unbroken && fellBack(response) && (requests == null || !requests.retries.any())) {
            String message = "The MSN falls from %d to %d while the PSN rises.";
            Draft finding = step == 1
                    ? flow.sheet().raise(Rule.MSN_REGRESSION, response.frame, message, last, response.msn())
                    : flow.connection.acrossSides(Rule.MSN_REGRESSION, response.frame, message, last, response.msn());
            finding.evidence(lastFrame);
        } else if (requests != null
                && request != null
                && response.kind() == Kind.ACKNOWLEDGE
                && requests.replies.messagesPassed > passedBefore) {
            checkAcknowledgedMessage(response, requests, request);
        }
        note(response.msn(), response.frame, requests == null ? 0 : requests.replies.messagesPassed);
    }

    void note(int msn, long frame, long messagesPassed) {
        last = msn;
        lastFrame = frame;
        passedAtLast = messagesPassed;
        unbroken = true;
    }

    /** The MSN is known, and no suspicion waits for the next ACK. */
    boolean isCalm() {
        return unbroken && stuckAcks == 0 && aheadFrame == 0;
    }

    private void checkAcknowledgedMessage(Headers ack, Requests requests, SentPacket request) {
        int rise = Psn.distance(Math.max(last, 0), ack.msn());
        boolean known = last < 0 ? ack.msn() == 0 : unbroken;
        if (known
                && rise == 0
                && request.opcode().has(Header.IETH)
                && request.frame > lastFrame
                && !requests.retries.any()) {
            flow.connection
                    .acrossSides(
                            Rule.INVALIDATE_FAILURE_ACKED,
                            ack.frame,
                            "The ACK of %s leaves the MSN unchanged: on Linux rxe the key could not be invalidated, and the responder's QP has failed.",
                            request.describe())
                    .evidence(request.frame);
            requests.replies.responderFailedFrame = ack.frame;
            return;
        }
        if (last < 0 || !unbroken || !requests.isOrderly()) {
            stuckAcks = 0;
            aheadFrame = 0;
            return;
        }
        // Only a message sent after the last response cannot have been counted in it; one ACK's MSN may simply lag.
        stuckAcks = rise == 0 && request.endsMessage() && request.messageFrame > lastFrame ? stuckAcks + 1 : 0;
        if (stuckAcks >= 2) {
            flow.connection
                    .acrossSides(
                            Rule.MSN_STUCK,
                            ack.frame,
                            "The MSN stays at %d although new messages are acknowledged.",
                            last)
                    .evidence(lastFrame);
        }
        // An ACK may count READs that the capture missed; the requests up to the next ACK show that there were none.
        if (aheadFrame != 0 && requests.readsSent == 0) {
            flow.connection
                    .acrossSides(
                            Rule.MSN_AHEAD,
                            aheadFrame,
                            "The MSN rises by more than the messages sent since frame %d.",
                            aheadSince)
                    .evidence(aheadSince);
        }
        aheadFrame = rise > requests.messagesSent - passedAtLast ? ack.frame : 0;
        aheadSince = lastFrame;
    }
}
