package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;

/** The rules about whether a positive response fits the request that it answers. */
final class ResponseRules {
    private ResponseRules() {}

    /** Whether a position after a request's own is one of those that its responses take. */
    static boolean isWithinRead(SentPacket request, Headers response, long position, Flow requester) {
        if (request.kind() != Kind.READ) {
            return false;
        }
        if (!request.isSound()) {
            return response.kind() == Kind.READ_RESPONSE;
        }
        int mtu = responderMtu(requester);
        long index = position - request.position;
        return index < request.span(mtu != 0 ? mtu : Mtu.MAX)
                || (mtu == 0 && response.kind() == Kind.READ_RESPONSE && returnsLastByte(request, response, position));
    }

    /** Whether a Last or Only response ends the request, and not just a part of it that was asked for again. */
    static boolean returnsLastByte(SentPacket request, Headers response, long position) {
        if (request.kind() != Kind.READ || !request.isSound()) {
            return true;
        }
        long index = position - request.position;
        long before = request.dmaLength - response.payloadLength;
        return index == 0
                ? before == 0
                : before % index == 0 && before / index <= Mtu.MAX && Mtu.isValid((int) (before / index));
    }

    /** Judges the response, and returns false if it is of a kind that cannot answer the request. */
    static boolean check(SentPacket request, Headers response, long position, Requests requests) {
        Kind asked = request.kind();
        Kind answer = response.kind();
        if (answer == Kind.ACKNOWLEDGE && !asked.needsOwnResponse()) {
            return true;
        }
        boolean fits = answer == Kind.ATOMIC_ACKNOWLEDGE
                ? asked == Kind.ATOMIC
                : answer == Kind.READ_RESPONSE && asked.needsOwnResponse() && asked != Kind.ATOMIC;
        if (!request.isSound() || !response.isSound() || !request.opcode().isDefined()) {
            return fits;
        }
        TrackedConnection connection = requests.flow.connection;
        if (answer == Kind.ACKNOWLEDGE) {
            if (requests.isOrderly() && request.responseFrame == 0 && position > requests.replies.highest) {
                connection
                        .acrossSides(
                                Rule.READ_ACKED_WITHOUT_DATA,
                                response.frame,
                                "A plain ACK answers %s.",
                                request.describe())
                        .evidence(request.frame);
            }
        } else if (!fits) {
            if (position > requests.replies.highest) {
                connection
                        .acrossSides(
                                Rule.RESPONSE_WRONG_KIND,
                                response.frame,
                                "%s answers %s.",
                                response.opcode(),
                                request.describe())
                        .evidence(request.frame);
            }
        } else if (asked == Kind.ATOMIC) {
            checkAtomic(request, response, connection);
        } else {
            checkRead(request, response, position, requests);
        }
        return fits;
    }

    /** Whether a second response to an atomic has another result than the first. */
    static boolean contradictsAtomic(SentPacket request, Headers response) {
        return request.kind() == Kind.ATOMIC
                && response.kind() == Kind.ATOMIC_ACKNOWLEDGE
                && request.atomicMsn >= 0
                && request.atomicResult != response.operand;
    }

    private static void checkAtomic(SentPacket request, Headers response, TrackedConnection connection) {
        if (request.atomicMsn < 0) {
            request.atomicResult = response.operand;
            request.atomicMsn = response.msn();
        } else if (contradictsAtomic(request, response)
                && request.resends > 0
                && Psn.distance(request.atomicMsn, response.msn()) >= 0) {
            connection
                    .acrossSides(
                            Rule.ATOMIC_REPLAY_DIFFERS,
                            response.frame,
                            "The repeat of %s returns %s, where the first answer was %s.",
                            request.describe(),
                            Words.address(response.operand),
                            Words.address(request.atomicResult))
                    .evidence(request.frame)
                    .evidence(request.responseFrame);
        }
    }

    private static void checkRead(SentPacket request, Headers response, long position, Requests requests) {
        TrackedConnection connection = requests.flow.connection;
        Position place = response.opcode().position();
        long index = position - request.position;
        long wanted = request.kind() == Kind.READ ? request.dmaLength : 0;
        int payload = response.payloadLength;
        if (!place.ends() && index == 0) {
            checkSameMtu(request, payload, requests);
        }
        boolean resumed = request.resumedAt == position && index > 0;
        if (resumed && place.starts()) {
            // This responder does start over, so any Middle that seemed to answer a resumed READ was a late original.
            requests.replies.responderRestartsReads = true;
            connection.sheet.withdraw(Rule.READ_RESUMED_WITHOUT_FIRST);
        }
        if (!place.starts()
                && !requests.replies.responderRestartsReads
                && (resumed || (index == 0 && !request.followsDirectly))) {
            connection
                    .acrossSides(
                            Rule.READ_RESUMED_WITHOUT_FIRST,
                            response.frame,
                            "A resumed READ is answered with %s, as Linux rxe does.",
                            response.opcode().operation().text())
                    .evidence(request.latest().frame);
        }
        if (position <= requests.replies.highest) {
            return;
        }
        long returned = index * (place.ends() ? responderMtu(requests.flow) : payload) + payload;
        boolean mayBeOnePart = Mtu.isValid(payload) && returned < wanted && !requests.isOrderly();
        boolean lengthFits = place.ends()
                ? returned == wanted || mayBeOnePart || (index > 0 && responderMtu(requests.flow) == 0)
                : returned < wanted;
        boolean mayBeMerged = !response.isIcrcChecked() && place.ends() && returned > wanted;
        if (!place.starts() && index == 0 && request.followsDirectly) {
            connection
                    .acrossSides(
                            Rule.READ_RESPONSE_ORDER,
                            response.frame,
                            "The responses to %s start with %s.",
                            request.describe(),
                            response.opcode().operation().text())
                    .evidence(request.frame);
        } else if (!lengthFits && !mayBeMerged) {
            connection
                    .acrossSides(
                            Rule.READ_RESPONSE_LENGTH,
                            response.frame,
                            "With this %s, %s is answered with %s%d bytes.",
                            response.opcode().operation().text(),
                            request.describe(),
                            place.ends() ? "" : "more than ",
                            returned)
                    .evidence(request.frame);
        } else if (place.starts() && index > 0 && requests.isOrderly() && position == requests.replies.highest + 1) {
            connection
                    .acrossSides(
                            Rule.READ_RESPONSE_RESTARTED,
                            response.frame,
                            "%s stands in the middle of the responses to %s.",
                            response.opcode().operation().text(),
                            request.describe())
                    .evidence(request.frame);
        }
    }

    /** The request after a READ shows how many responses the requester expects. */
    private static void checkSameMtu(SentPacket read, int responderMtu, Requests requests) {
        SentWindow window = requests.window;
        if (read == window.newest()) {
            return;
        }
        long step = window.get(window.indexAtOrBefore(read.position) + 1).position - read.position;
        if (step < read.span(responderMtu) && read.resends == 0 && !requests.retries.any()) {
            ReadSpans.missingAfter(read, read.position + step, requests.flow);
            requests.flow.connection.sidesDisagree = true;
        }
    }

    private static int responderMtu(Flow requester) {
        Flow responder = requester.peer;
        return responder == null ? 0 : responder.responses.segmentation.mtu();
    }
}
