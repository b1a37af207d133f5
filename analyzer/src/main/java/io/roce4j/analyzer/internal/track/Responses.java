package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import org.jspecify.annotations.Nullable;

/** Follows one flow's responses. What it judges by itself holds even where the requests are not in the capture. */
final class Responses {
    final Segmentation segmentation;
    final Naks naks;
    final MsnRules msn;

    private final Flow flow;

    /** Of the positive response with the highest PSN; its frame is 0 before the first. */
    int highestPsn;

    private long highestFrame;
    int firstPsn = -1;
    int lastPsn;

    private int highestCode;
    private int highestPayload;

    Responses(Flow flow, Shared shared) {
        this.flow = flow;
        segmentation = new Segmentation(flow, shared.settings.mtu);
        naks = new Naks(flow, shared);
        msn = new MsnRules(flow);
    }

    boolean any() {
        return firstPsn >= 0;
    }

    static boolean isPositive(Headers response) {
        return response.kind() != Kind.ACKNOWLEDGE || Syndrome.isAck(response.syndrome());
    }

    void accept(Headers response) {
        Flow peer = flow.peer;
        Requests requests = peer == null || peer.requests.isEmpty() ? null : peer.requests;
        if (!response.isTrusted()) {
            acceptDoubtful(response, requests);
            return;
        }
        lastPsn = response.psn;
        long position = requests == null ? Long.MIN_VALUE : requests.replies.locate(response);
        Requests near = position == Long.MIN_VALUE ? null : requests;
        if (!isPositive(response)) {
            naks.accept(response, near, position);
            return;
        }
        int step = highestFrame == 0 ? Shared.FAR : Psn.distance(highestPsn, response.psn);
        if (response.kind() == Kind.READ_RESPONSE) {
            checkReadResponse(response, step, near, position);
        }
        long passedBefore = near == null ? 0 : near.replies.messagesPassed;
        SentPacket request = near == null ? null : near.replies.onPositive(response, position);
        naks.onPositive(response, near, request);
        if (step > 0) {
            msn.check(response, step, near, request, passedBefore);
            noteHighest(response);
        } else if (step < 0
                && response.kind() == Kind.ACKNOWLEDGE
                && msn.isCurrent(response)
                && Opcode.of(highestCode).kind() == Kind.READ_RESPONSE
                && near != null
                && near.retries.any()) {
            flow.sheet()
                    .raise(
                            Rule.DUPLICATE_ACK_BEHIND,
                            response.frame,
                            "The ACK names PSN %d, though PSN %d was already answered.",
                            response.psn,
                            highestPsn)
                    .evidence(highestFrame);
        }
    }

    void noteHighest(Headers response) {
        highestPsn = response.psn;
        highestFrame = response.frame;
        highestCode = response.code;
        highestPayload = response.payloadLength;
    }

    /** A damaged or cut response counts if it fits a request that is waiting, but nothing is judged from it. */
    private void acceptDoubtful(Headers response, @Nullable Requests requests) {
        if (requests == null) {
            return;
        }
        long position = requests.positionOf(response.psn);
        if (position > requests.replies.highest
                && position >= requests.firstPosition
                && position < requests.next + requests.window.newest().span(Mtu.MIN) - 1) {
            requests.replies.locate(response);
            if (isPositive(response) && (response.is(Headers.EXTENDED) || response.kind() != Kind.ACKNOWLEDGE)) {
                requests.replies.onPositive(response, position);
            }
        }
    }

    private void checkReadResponse(Headers response, int step, @Nullable Requests requests, long position) {
        if (step != 1
                && !(requests != null
                        && step > 0
                        && flow.connection.isPairedRight()
                        && isUnbrokenSince(requests, position - step, position))) {
            segmentation.interrupt();
        }
        segmentation.check(response);
        Opcode before = Opcode.of(highestCode);
        // A full Last may end just one part of a READ that is being asked for again in parts.
        boolean ended = before.position().ends() && !Mtu.isValid(highestPayload) && before.kind() != Kind.ACKNOWLEDGE;
        if (step == 1
                && ended
                && response.isSound()
                && !response.opcode().position().starts()
                && requests == null) {
            flow.sheet()
                    .raise(
                            Rule.READ_RESPONSE_ORDER,
                            response.frame,
                            "%s directly follows %s.",
                            response.opcode(),
                            before)
                    .evidence(highestFrame);
        }
    }

    /** Whether every request between two positions was seen, so that the QP was not reset between them. */
    static boolean isUnbrokenSince(Requests requests, long from, long to) {
        return from >= requests.firstPosition && requests.lastGapPosition <= from && to < requests.next;
    }
}
