package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.Sighting;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import org.jspecify.annotations.Nullable;

/** Applies a peer's responses to the requests that they answer, and gives each operation its result. */
final class Replies {
    private static final long NONE = Long.MIN_VALUE;

    private final Requests requests;

    /** The highest position that a positive response has carried. */
    long highest = NONE;

    long lastFrame;
    long lastTime;

    /** The position that the responder last said it expects, in {@link #expectedFrame}; that is 0 once it has moved on. */
    long expected;

    long expectedFrame;
    long responderFailedFrame;
    long messagesPassed;
    int largestAccepted;
    boolean responderRestartsReads;

    /** Responses that met their request waiting in the window. */
    long matched;

    boolean anyUnmatched;

    int kindsAccepted;
    private long lastSentAfterGap = NONE;
    private boolean failed;

    Replies(Requests requests) {
        this.requests = requests;
    }

    boolean any() {
        return lastFrame != 0;
    }

    boolean hasAccepted(Kind kind) {
        return (kindsAccepted & (1 << kind.ordinal())) != 0;
    }

    boolean hasAcceptedAny() {
        return kindsAccepted != 0;
    }

    /** Whether the capture showed the reply to one position of a request. */
    boolean wasAnswered(SentPacket request, long position) {
        return request.kind().needsOwnResponse() ? position < request.firstUnseenResponse : position <= highest;
    }

    /** How many READs and atomics were unanswered when a request was sent, itself included. */
    int unansweredReadsUpTo(SentPacket request) {
        int count = 0;
        for (int i = requests.window.indexAtOrBefore(request.position); i >= 0; i--) {
            SentPacket sent = requests.window.get(i);
            count += sent.kind().needsOwnResponse() && (!sent.settled || sent.responseFrame > request.frame) ? 1 : 0;
        }
        return count;
    }

    /** Notes any response, and returns its position, or {@link Long#MIN_VALUE} if it is nowhere near the requests. */
    long locate(Headers response) {
        requests.retries.decide();
        long position = requests.positionOf(response.psn);
        boolean near = position > requests.window.get(0).position - Shared.FAR
                && position
                        < requests.next + Shared.FAR + requests.window.newest().span(Mtu.MIN);
        boolean expectsOther = response.kind() == Kind.ACKNOWLEDGE
                && (response.syndrome() == Syndrome.NAK_SEQUENCE || (!near && Syndrome.isAck(response.syndrome())));
        if (expectsOther) {
            expected = Syndrome.isAck(response.syndrome()) ? position + 1 : position;
            expectedFrame = response.frame;
        }
        if (near || !any()) {
            lastFrame = response.frame;
            lastTime = response.time;
            requests.retries.silence = null;
        }
        return near ? position : NONE;
    }

    /** Applies an ACK, READ response or atomic acknowledgement, and returns the request that it names, if seen. */
    @Nullable
    SentPacket onPositive(Headers response, long position) {
        SentWindow window = requests.window;
        int index = window.indexAtOrBefore(position);
        SentPacket request = index < 0 ? null : window.get(index);
        if (request != null
                && request.position != position
                && !ResponseRules.isWithinRead(request, response, position, requests.flow)) {
            request = null;
        }
        if (position > highest) {
            tally(response, position, request);
        }
        boolean ownResponse = request != null && response.kind() != Kind.ACKNOWLEDGE;
        boolean heldOpen = request != null && request.kind().needsOwnResponse();
        passUpTo(heldOpen ? index : index + 1, response);
        if (request != null) {
            boolean fits = ResponseRules.check(request, response, position, requests);
            if (ownResponse && heldOpen && fits) {
                onOwnResponse(request, index, response, position);
            }
        }
        highest = Math.max(highest, position);
        expectedFrame = position >= expected ? 0 : expectedFrame;
        requests.retries.onProgress(position);
        return request;
    }

    private void tally(Headers response, long position, @Nullable SentPacket request) {
        if (request != null) {
            matched++;
            return;
        }
        anyUnmatched = true;
        if (position >= requests.next && lastSentAfterGap != requests.next) {
            lastSentAfterGap = requests.next;
            requests.flow
                    .sheet()
                    .raise(
                            Rule.CAPTURE_GAP,
                            response.frame,
                            "The responder answers PSN %d, which the capture lacks.",
                            response.psn);
        }
    }

    private void onOwnResponse(SentPacket request, int index, Headers response, long position) {
        if (position == request.firstUnseenResponse || position == request.resumedAt) {
            request.firstUnseenResponse = Math.max(request.firstUnseenResponse, position + 1);
        }
        request.responseFrame = response.frame;
        if (!response.opcode().position().ends()) {
            return;
        }
        if (!ResponseRules.returnsLastByte(request, response, position)) {
            if (!request.settled && requests.isOrderly()) {
                request.settled = true;
                requests.operations.unfinished(request);
            }
            return;
        }
        if (index == requests.window.firstOpen) {
            CmAgreements.checkReadDepth(requests, request, response);
            passUpTo(index + 1, response);
        }
        if (!request.settled && request.firstUnseenResponse > position) {
            requests.operations.completed(request, response.time - request.messageTime);
        }
    }

    /** Applies a NAK, which acknowledges all before it, and returns the request that it names, if seen. */
    @Nullable
    SentPacket onNak(Headers nak, long position) {
        int index = requests.window.indexAtOrBefore(position);
        SentPacket request = index < 0 ? null : requests.window.get(index);
        if (request != null
                && position >= request.position + request.span(Math.max(Mtu.MIN, ReadSpans.likelyMtu(requests.flow)))) {
            request = null;
        }
        if (position <= requests.next) {
            passUpTo(request == null ? index + 1 : index, nak);
        }
        return request;
    }

    void onFatalNak(@Nullable SentPacket request, Headers nak, Rule rule) {
        responderFailedFrame = nak.frame;
        requests.flow.connection.failed = true;
        if (request != null && !failed) {
            fail(request, rule.id());
        }
    }

    private void passUpTo(int end, Sighting reply) {
        SentWindow window = requests.window;
        while (window.firstOpen < end) {
            pass(window.get(window.firstOpen++), reply);
        }
    }

    /** A reply shows that the responder executed a packet. A READ or atomic still waits for its own response. */
    void pass(SentPacket sent, Sighting reply) {
        if (sent.missingBefore > 0) {
            reportGap(sent, "the responder got them");
        }
        Kind kind = sent.kind();
        largestAccepted = Math.max(largestAccepted, sent.payloadLength);
        kindsAccepted |= 1 << kind.ordinal();
        if (!sent.endsMessage()) {
            sent.settled = true;
            return;
        }
        messagesPassed++;
        if (!kind.needsOwnResponse() && !sent.settled) {
            requests.operations.completed(sent, reply.time - sent.messageTime);
        }
    }

    /** UC gets no replies, so a packet is done with once it is sent. */
    void passWithoutReply(SentPacket sent) {
        requests.window.firstOpen = requests.window.size();
        sent.settled = true;
        if (sent.endsMessage()) {
            requests.operations.sent(sent, sent.messageFrame, sent.size());
        }
    }

    /** Fails the operation to which a packet belongs. Those after it count as flushed. */
    void fail(SentPacket request, String result) {
        failed = true;
        SentWindow window = requests.window;
        SentPacket last = request;
        for (int i = window.indexAtOrBefore(request.position) + 1; i < window.size() && !last.endsMessage(); i++) {
            if (window.get(i).messagePosition != request.messagePosition) {
                break;
            }
            last = window.get(i);
        }
        last.settled = true;
        requests.operations.failed(last, result);
    }

    /** Closes the books on a packet that leaves the window. */
    void giveUp(SentPacket sent) {
        if (sent.missingBefore > 0 && (expectedFrame == 0 || expected > sent.position)) {
            reportGap(sent, "nobody asked for them again");
        }
        if (sent.settled || !sent.endsMessage()) {
            return;
        }
        boolean executed = sent.position <= highest
                && (sent.position + sent.span(Mtu.MAX) < requests.next || highest >= requests.next - 1);
        if (executed && sent.kind().needsOwnResponse() && sent.resends == 0 && !failed) {
            requests.flow
                    .sheet()
                    .raise(
                            Rule.CAPTURE_GAP,
                            sent.frame,
                            "The capture lacks responses to %s; the requester did not ask again.",
                            sent.describe());
            requests.operations.completed(sent, OperationLog.UNKNOWN_LATENCY);
        } else if (failed) {
            requests.operations.failed(sent, "flushed");
        } else {
            requests.operations.unfinished(sent);
        }
    }

    private void reportGap(SentPacket after, String why) {
        boolean unreliable = after.opcode().transport() == Transport.UC;
        requests.flow
                .sheet()
                .raise(
                        unreliable ? Rule.UC_PACKETS_MISSING : Rule.CAPTURE_GAP,
                        after.frame,
                        "The capture lacks %s before PSN %d; %s.",
                        Words.count(after.missingBefore, "PSN"),
                        after.psn,
                        unreliable ? "on UC the network may have lost them as well" : why);
        after.missingBefore = 0;
    }

    void close() {
        SentWindow window = requests.window;
        for (int i = 0; i < window.size(); i++) {
            giveUp(window.get(i));
        }
        window.release();
    }
}
