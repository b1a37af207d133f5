package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import org.jspecify.annotations.Nullable;

/** The rules about the MSN, judged between positive responses that each raise the highest PSN. */
final class MsnRules extends Subscriber {

    /** How a flow's MSN has gone so far. */
    static final class Count {
        @Nullable
        Side peer;

        int last = -1;
        long lastFrame;
        long passedAtLast;
        /** Since the last MSN, no PSN went missing in which the QP could have been reset. */
        boolean unbroken;

        int stuckAcks;
        long aheadFrame;
        long aheadSince;
        /** How many messages must have been sent for the MSN in that frame to be right. */
        long aheadNeeds;
    }

    @Override
    void onResponse(Side side, Packet response, Reply reply) {
        Count count = side.msn();
        int step = reply.step();
        if (step <= 0) {
            return;
        }
        if (count.peer != side.peer()) {
            count.peer = side.peer();
            count.stuckAcks = 0;
            count.aheadFrame = 0;
            count.unbroken = false;
        }
        Requests requests = side.askedBy(reply);
        count.unbroken &=
                step == 1 || (requests != null && requests.isUnbroken(reply.position() - step, reply.position()));
        if (!response.opcode().has(Header.AETH)) {
            return;
        }
        int rise = Psn.distance(Math.max(count.last, 0), response.msn());
        if (rise < 0 && count.unbroken) {
            reportFall(side, response, step, requests);
        } else if (requests != null
                && reply.messagesPassed() > 0
                && reply.index() >= 0
                && response.kind() == Kind.ACKNOWLEDGE) {
            checkAck(side, response, reply, rise, requests);
        }
        count.last = response.msn();
        count.lastFrame = response.frame();
        count.passedAtLast = requests == null ? 0 : requests.messages().passed();
        // A NAK that overtook this response has passed messages that its MSN does not count.
        count.unbroken =
                requests == null || reply.position() >= requests.messages().acknowledged();
    }

    /** A repeated response carries the present MSN, so the next new one may seem to fall. */
    private void reportFall(Side side, Packet response, int step, @Nullable Requests requests) {
        Count count = side.msn();
        if (requests == null
                ? !side.responses().hasRepeated()
                        && side.responses().highestOpcode().kind() == Kind.ACKNOWLEDGE
                : requests.isOrderly()) {
            Draft finding = side.raise(
                            Rule.MSN_REGRESSION,
                            response.frame(),
                            "The MSN falls from %d to %d while the PSN rises.",
                            count.last,
                            response.msn())
                    .evidence(count.lastFrame);
            if (step != 1) {
                finding.ifPairedRight();
            }
        }
    }

    private void checkAck(Side side, Packet ack, Reply reply, int rise, Requests requests) {
        Count count = side.msn();
        Message request = requests.messages().get(reply.index());
        boolean known = count.last < 0 ? ack.msn() == 0 : count.unbroken;
        if (rise == 0
                && known
                && request.opcode().has(Header.IETH)
                && request.frame() > count.lastFrame
                && !requests.hasRetried()) {
            side.acrossSides(
                            Rule.INVALIDATE_FAILURE_ACKED,
                            ack.frame(),
                            "The ACK of %s leaves the MSN unchanged: on Linux rxe the key could not be invalidated, and the responder's QP has failed.",
                            Phrases.of(request))
                    .evidence(request.frame());
            return;
        }
        if (count.last < 0 || !count.unbroken || !requests.isOrderly()) {
            count.stuckAcks = 0;
            count.aheadFrame = 0;
            return;
        }
        // One ACK's MSN may simply lag.
        count.stuckAcks = rise == 0 && request.ends() ? count.stuckAcks + 1 : 0;
        if (count.stuckAcks >= 2) {
            side.acrossSides(
                            Rule.MSN_STUCK,
                            ack.frame(),
                            "The MSN stays at %d although new messages are acknowledged.",
                            count.last)
                    .evidence(count.lastFrame);
        }
        // An ACK may count READs that the capture missed; the requests up to the next ACK show that there were none.
        if (count.aheadFrame != 0 && (requests.readsSent() == 0 || requests.messagesSent() < count.aheadNeeds)) {
            side.acrossSides(
                            Rule.MSN_AHEAD,
                            count.aheadFrame,
                            "The MSN rises by more than the messages sent since frame %d.",
                            count.aheadSince)
                    .evidence(count.aheadSince);
        }
        count.aheadNeeds = count.passedAtLast + rise;
        boolean allCounted = requests.showsAllAfter(reply.position() - reply.step());
        count.aheadFrame = allCounted && requests.messagesSent() < count.aheadNeeds ? ack.frame() : 0;
        count.aheadSince = count.lastFrame;
    }
}
