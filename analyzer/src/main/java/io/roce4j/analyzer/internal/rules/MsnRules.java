package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Subscriber;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import org.jspecify.annotations.Nullable;

/** The rules about the MSN, judged between positive responses that each raise the highest PSN. */
final class MsnRules implements Subscriber {
    private final Side side;
    private @Nullable Side peer;
    private int last = -1;
    private long lastFrame;
    private long passedAtLast;

    /** Since the last MSN, no PSN went missing in which the QP could have been reset. */
    private boolean unbroken;

    private int stuckAcks;
    private long aheadFrame;
    private long aheadSince;

    /** How many messages must have been sent for the MSN in that frame to be right. */
    private long aheadNeeds;

    MsnRules(Side side) {
        this.side = side;
    }

    @Override
    public void onResponse(Packet response, Reply reply) {
        int step = reply.step();
        if (step <= 0) {
            return;
        }
        if (peer != side.peer()) {
            peer = side.peer();
            stuckAcks = 0;
            aheadFrame = 0;
            unbroken = false;
        }
        Requests requests = side.askedBy(reply);
        unbroken &= step == 1 || (requests != null && requests.isUnbroken(reply.position() - step, reply.position()));
        if (!response.opcode().has(Header.AETH)) {
            return;
        }
        int rise = Psn.distance(Math.max(last, 0), response.msn());
        if (rise < 0 && unbroken) {
            reportFall(response, step, requests);
        } else if (requests != null
                && reply.messagesPassed() > 0
                && reply.index() >= 0
                && response.kind() == Kind.ACKNOWLEDGE) {
            checkAck(response, rise, requests, requests.messages().get(reply.index()));
        }
        last = response.msn();
        lastFrame = response.frame();
        passedAtLast = requests == null ? 0 : requests.messages().passed();
        unbroken = true;
    }

    /** A repeated response carries the present MSN, so the next new one may seem to fall. */
    private void reportFall(Packet response, int step, @Nullable Requests requests) {
        if (requests == null
                ? !side.responses().hasRepeated()
                        && side.responses().highestOpcode().kind() == Kind.ACKNOWLEDGE
                : requests.isOrderly()) {
            Draft finding = side.raise(
                            Rule.MSN_REGRESSION,
                            response.frame(),
                            "The MSN falls from %d to %d while the PSN rises.",
                            last,
                            response.msn())
                    .evidence(lastFrame);
            if (step != 1) {
                finding.ifPairedRight();
            }
        }
    }

    private void checkAck(Packet ack, int rise, Requests requests, Message request) {
        boolean known = last < 0 ? ack.msn() == 0 : unbroken;
        if (rise == 0
                && known
                && request.opcode().has(Header.IETH)
                && request.frame() > lastFrame
                && !requests.hasRetried()) {
            side.acrossSides(
                            Rule.INVALIDATE_FAILURE_ACKED,
                            ack.frame(),
                            "The ACK of %s leaves the MSN unchanged: on Linux rxe the key could not be invalidated, and the responder's QP has failed.",
                            Phrases.of(request))
                    .evidence(request.frame());
            return;
        }
        if (last < 0 || !unbroken || !requests.isOrderly()) {
            stuckAcks = 0;
            aheadFrame = 0;
            return;
        }
        // One ACK's MSN may simply lag.
        stuckAcks = rise == 0 && request.ends() ? stuckAcks + 1 : 0;
        if (stuckAcks >= 2) {
            side.acrossSides(
                            Rule.MSN_STUCK,
                            ack.frame(),
                            "The MSN stays at %d although new messages are acknowledged.",
                            last)
                    .evidence(lastFrame);
        }
        // An ACK may count READs that the capture missed; the requests up to the next ACK show that there were none.
        if (aheadFrame != 0 && (requests.readsSent() == 0 || requests.messagesSent() < aheadNeeds)) {
            side.acrossSides(
                            Rule.MSN_AHEAD,
                            aheadFrame,
                            "The MSN rises by more than the messages sent since frame %d.",
                            aheadSince)
                    .evidence(aheadSince);
        }
        aheadNeeds = passedAtLast + rise;
        aheadFrame = requests.messagesSent() < aheadNeeds ? ack.frame() : 0;
        aheadSince = lastFrame;
    }
}
