package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Recognises from a response that its QP was reset or reused, where the requests alone could not show that. */
final class NewLives {
    private NewLives() {}

    /** Returns the requests that already belong to the new life, or null if the response is of the present one. */
    static @Nullable List<Headers> revealedBy(Headers response, Flow flow, Pairing pairing) {
        Responses responses = flow.responses;
        if (!responses.any() || !response.isTrusted()) {
            return null;
        }
        Flow peer = flow.peer;
        boolean far = Math.abs(Psn.distance(responses.lastPsn, response.psn)) > Shared.FAR;
        if (peer == null || peer.requests.isEmpty()) {
            return far ? List.of() : null;
        }
        boolean fellBack = responses.msn.fellBack(response);
        Requests requests = peer.requests;
        if (!far && !fellBack && !flow.connection.failed && !requests.retries.isUndecided()) {
            return null;
        }
        long position = requests.positionOf(response.psn);
        boolean afterFatal = responses.naks.fatalPsn >= 0;
        if (requests.retries.isUndecided() && (afterFatal || answersAsIfNew(response, position, requests, fellBack))) {
            return requests.retries.takeHeld();
        }
        boolean advances = position > requests.replies.highest;
        if ((fellBack || afterFatal)
                && advances
                && requests.lastGapPosition > requests.replies.highest
                && position >= requests.lastGapPosition
                && position < requests.next + Shared.FAR) {
            return requests.removeSinceLastGap();
        }
        boolean fitsNothing = !advances || position >= requests.next;
        if ((fellBack || far) && fitsNothing && pairing.isAwaited(flow, response)) {
            return List.of();
        }
        boolean farFromRequests = Math.abs(position - requests.next)
                > Shared.FAR + requests.window.newest().span(Mtu.MIN);
        return far && farFromRequests && Responses.isPositive(response) && response.msn() != 0 ? List.of() : null;
    }

    /** A duplicate is answered with the responder's present MSN, and an atomic with its saved result. */
    private static boolean answersAsIfNew(Headers response, long position, Requests requests, boolean fellBack) {
        boolean startsOver = requests.retries.startsOver();
        SentPacket request = requests.window.atOrBefore(position);
        if (request != null && request.resends == 0) {
            return false;
        }
        return (fellBack && (requests.retries.startsOverAfterPause() || response.kind() == Kind.ACKNOWLEDGE))
                || (startsOver
                        && request != null
                        && ResponseRules.contradictsAtomic(request, response)
                        && request.atomicMsn == response.msn());
    }
}
