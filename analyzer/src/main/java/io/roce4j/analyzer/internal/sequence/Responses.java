package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Applies one flow's responses to the requests of its peer. A response that was recorded before its request waits for
 * it.
 */
public final class Responses {
    private static final int MOST_WAITING = 4096;
    static final int PACKET_BYTES = 192;

    private final FlowListener listener;
    private final PathMtu mtu;
    private final Allowance allowance;
    private final Reply reply = new Reply();
    private @Nullable ArrayDeque<Packet> early;

    // Of the positive response with the highest PSN; its frame is 0 before the first.
    private int highestPsn;
    private long highestFrame;
    private int highestCode;
    private int highestPayload;
    private int highestMsn;
    private boolean repeated;
    private int firstPsn;
    private long firstFrame;
    private boolean joinedRetry;
    private boolean rewound;

    private int expectedPsn;
    private long expectedFrame;

    // Of the latest ACK that ended a message.
    private int ackPsn = -1;
    private int ackWord;
    private long ackFrame;

    private long unaskedFrom = Messages.NONE;
    private long unmatchedData;

    Responses(FlowListener listener, PathMtu mtu, Allowance allowance) {
        this.listener = listener;
        this.mtu = mtu;
        this.allowance = allowance;
    }

    /** During an event, these five describe the responses before it. */
    public int highestPsn() {
        return highestPsn;
    }

    public long highestFrame() {
        return highestFrame;
    }

    public Opcode highestOpcode() {
        return Opcode.of(highestCode);
    }

    public int highestPayload() {
        return highestPayload;
    }

    public int highestMsn() {
        return highestMsn;
    }

    /** Whether a response has come with a PSN that was no higher than an earlier one. */
    public boolean hasRepeated() {
        return repeated;
    }

    /** What the responder wants next, by its latest sequence NAK or by an ACK far from all requests. */
    public int expectedPsn() {
        return expectedPsn;
    }

    /** Where it said so, or 0. */
    public long expectedFrame() {
        return expectedFrame;
    }

    /** Of the latest ACK that ended a message, or -1. */
    public int ackPsn() {
        return ackPsn;
    }

    /** The AETH of that ACK. */
    public int ackWord() {
        return ackWord;
    }

    public long ackFrame() {
        return ackFrame;
    }

    /** How many READ responses came whose request the capture lacks. */
    public long unmatchedData() {
        return unmatchedData;
    }

    /** The latest responses are about to be applied again, to other requests. */
    void rewind() {
        highestFrame = 0;
        rewound = true;
    }

    boolean isWaiting() {
        return early != null;
    }

    /** {@code requests} is null where the flow has no peer, or that has sent none. */
    void accept(Packet response, boolean paired, @Nullable Requests requests) {
        if (requests != null && response.isTrusted()) {
            hear(response, requests);
        }
        if (early == null && (!paired || !isEarly(response, requests))) {
            apply(response, requests);
            return;
        }
        ArrayDeque<Packet> waiting = early == null ? new ArrayDeque<>(4) : early;
        early = waiting;
        waiting.add(response.copy());
        if (waiting.size() > MOST_WAITING || !allowance.drawIfPlenty(PACKET_BYTES)) {
            apply(waiting.remove(), requests);
        }
        release(requests, response.time());
    }

    /** A retry may follow a response at once, so that much is noted even if the response must wait. */
    private static void hear(Packet response, Requests requests) {
        long position = requests.positionOf(response.psn());
        Retransmissions retransmissions = requests.retransmissions();
        requests.hearResponse(position);
        if (isNear(position, requests) || retransmissions.replyFrame() == 0) {
            retransmissions.onResponse(response);
        }
        int syndrome = response.syndrome();
        if (!response.isPositive()
                && (Syndrome.isRnrNak(syndrome) || syndrome == Syndrome.NAK_SEQUENCE)
                && isNear(position, requests)) {
            retransmissions.onNak(response, position);
        }
    }

    /** Applies the waiting responses whose requests have come, or at this time will come no more. */
    void release(@Nullable Requests requests, long now) {
        ArrayDeque<Packet> waiting = early;
        while (waiting != null && !waiting.isEmpty()) {
            Packet oldest = waiting.element();
            if (isEarly(oldest, requests)) {
                if (now - oldest.time() <= Vantage.SKEW && now != Long.MAX_VALUE) {
                    return;
                }
            } else if (requests != null && now - oldest.time() <= Vantage.SKEW && !requests.hasRetried()) {
                requests.retransmissions().noteSkew(now - oldest.time());
            }
            allowance.giveBack(PACKET_BYTES);
            apply(waiting.remove(), requests);
        }
        early = null;
    }

    private static boolean isEarly(Packet response, @Nullable Requests requests) {
        if (response.is(Packet.COMPLETE) || response.isDamaged()) {
            return false;
        }
        if (requests == null) {
            return true;
        }
        long position = requests.positionOf(response.psn());
        // A later response makes an ACK needless, but not the data of a READ or atomic.
        if (requests.lacks(position)
                && (response.kind() != Kind.ACKNOWLEDGE
                        || position > requests.messages().acknowledged())) {
            // Its request may have been overtaken. Only a NAK that asks for it shows that it was lost.
            return response.isPositive() || Syndrome.isFatalNak(response.syndrome());
        }
        long ahead = position - requests.frontier();
        return ahead < Vantage.FAR
                && (ahead >= 0
                        || (position >= requests.next()
                                && (response.kind() != Kind.READ_RESPONSE
                                        || requests.messages().newest().hasLastResponse())));
    }

    private static boolean isNear(long position, Requests requests) {
        return position < requests.frontier() + Vantage.FAR
                && (position >= requests.messages().acknowledged() - Vantage.FAR
                        || position >= requests.messages().get(0).first())
                && position > requests.first() - Vantage.FAR;
    }

    private void apply(Packet response, @Nullable Requests anyRequests) {
        long position = anyRequests == null ? 0 : anyRequests.positionOf(response.psn());
        Requests requests = anyRequests != null && isNear(position, anyRequests) ? anyRequests : null;
        if (anyRequests != null && position < anyRequests.first()) {
            anyRequests.hearBeforeFirst(response);
        }
        reply.begin(highestFrame == 0 ? Vantage.FAR : Psn.distance(highestPsn, response.psn()));
        if (!response.isTrusted()) {
            applyDoubtful(response, requests, position);
        } else if (response.isPositive()) {
            applyPositive(response, requests, position);
        } else {
            applyNak(response, requests, position);
        }
    }

    /** A damaged or cut response counts if it fits a request that is waiting, but nothing is judged from it. */
    private void applyDoubtful(Packet response, @Nullable Requests requests, long position) {
        if (requests != null
                && position > requests.messages().acknowledged()
                && position >= requests.first()
                && position < requests.frontier()) {
            requests.retransmissions().onResponse(response);
            if (response.isPositive() && (response.is(Packet.EXTENDED) || response.kind() != Kind.ACKNOWLEDGE)) {
                noteOwnResponse(response, requests, acknowledge(response, requests, position), position);
            }
        }
    }

    private void applyPositive(Packet response, @Nullable Requests requests, long position) {
        int step = reply.step();
        if (response.kind() == Kind.READ_RESPONSE) {
            if (step != 1) {
                mtu.responses().interrupt();
            }
            if (mtu.responses().isNews(response)) {
                listener.onSegmentSize(response, mtu.responses());
                mtu.responses().learn(response);
            }
        }
        Message request = requests == null ? null : acknowledge(response, requests, position);
        listener.onResponse(response, reply);
        noteOwnResponse(response, requests, request, position);
        if (firstFrame == 0) {
            firstPsn = response.psn();
            firstFrame = response.frame();
        }
        if (step > 0) {
            highestPsn = response.psn();
            highestFrame = response.frame();
            highestCode = response.opcode().code();
            highestPayload = response.payloadLength();
            highestMsn = response.opcode().has(Header.AETH) ? response.msn() : highestMsn;
        } else {
            repeated = true;
        }
        if (requests == null && response.kind() == Kind.ACKNOWLEDGE) {
            expect(Psn.add(response.psn(), 1), response);
        }
    }

    /** Returns the message that the response names, if the capture has it. */
    private @Nullable Message acknowledge(Packet response, Requests requests, long position) {
        Messages messages = requests.messages();
        int index = messages.indexAtOrBefore(position);
        Message request = index < 0 ? null : messages.get(index);
        if (request != null && position > request.last() && !requests.mtu().isWithin(request, response, position)) {
            request = null;
        }
        if (rewound) {
            rewound = false;
            messages.noteRepliesMissedBefore(position);
        }
        boolean advances = position > messages.acknowledged();
        long passedBefore = messages.passed();
        messages.timeFrom(requests.unbrokenSince(position));
        messages.acknowledge(position, response);
        if (position >= requests.next() - 1) {
            requests.retransmissions().onAllAcknowledged();
        }
        reply.locate(position, request == null ? -1 : index, advances, messages.passed() - passedBefore);
        if (request == null && advances) {
            noteUnasked(response, requests, position);
        }
        return request;
    }

    private void noteUnasked(Packet response, Requests requests, long position) {
        unmatchedData += response.kind() == Kind.READ_RESPONSE ? 1 : 0;
        if (position >= requests.next() && unaskedFrom != requests.next()) {
            unaskedFrom = requests.next();
            listener.onGap(new Gap(
                    Gap.Of.LAST_REQUESTS,
                    response.frame(),
                    response.time(),
                    response.psn(),
                    position - unaskedFrom + 1,
                    true));
        }
    }

    private void noteOwnResponse(
            Packet response, @Nullable Requests requests, @Nullable Message request, long position) {
        if (requests == null || request == null) {
            return;
        }
        if (response.kind() == Kind.ACKNOWLEDGE) {
            if (position == request.last() && request.ends()) {
                ackPsn = response.psn();
                ackWord = response.word();
                ackFrame = response.frame();
            }
        } else if (Message.isAnswer(response.kind(), request.kind())) {
            // A response from before the capture's first one shows a retry that was under way already.
            joinedRetry |= reply.step() < 0
                    && request.frame() > firstFrame
                    && firstFrame != 0
                    && position - requests.first() < Vantage.FAR
                    && Psn.distance(firstPsn, response.psn()) < 0;
            // After a retry, or for a request that came after the highest response, it may be a repeat.
            if (reply.step() < 0
                    && !joinedRetry
                    && !requests.hasRetried()
                    && request.frame() < highestFrame
                    && !request.hasResponseAt(position)) {
                listener.onOvertaken(Sighting.of(response), highestPsn, highestFrame, true);
            }
            request.noteResponse(response, position);
        }
    }

    private void applyNak(Packet nak, @Nullable Requests requests, long position) {
        if (requests != null) {
            Messages messages = requests.messages();
            int index = messages.indexAtOrBefore(position);
            Message request = index < 0 ? null : messages.get(index);
            boolean named = request != null
                    && position
                            < request.last()
                                    + request.span(
                                            Math.max(Mtu.MIN, requests.mtu().likely()));
            boolean advances = position > messages.acknowledged();
            if (position <= requests.frontier()) {
                messages.nak(nak, position, named ? request : null);
            }
            reply.locate(position, named ? index : -1, advances, 0);
        }
        if (nak.syndrome() == Syndrome.NAK_SEQUENCE) {
            expect(nak.psn(), nak);
        }
        listener.onNak(nak, reply);
    }

    private void expect(int psn, Packet response) {
        if (psn != expectedPsn || expectedFrame == 0) {
            expectedPsn = psn;
            expectedFrame = response.frame();
        }
    }
}
