package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How far a flow's PSNs and MSNs have come, to tell when its QP was reset or its number reused. */
class PsnProgress {
    /** A reset takes calls from software on both hosts; a second run of a program takes longer than this. */
    private static final long LONG_PAUSE = 100 * Vantage.MILLISECOND;

    /** No ACK timeout in use is this long. */
    private static final long LONGEST_TIMEOUT = 20_000 * Vantage.MILLISECOND;

    private static final int FEWEST_FOR_PACE = 64;

    enum Sign {
        /** Its PSN is the highest so far. */
        GOES_ON,
        GOES_BACK,
        /** The next response will tell. */
        DOUBTFUL,
        NEW_LIFE
    }

    private int highestRequest = -1;

    /** How far above that the next request can be with none missing. */
    private int reach;

    private long requestTime;
    private long travelled;
    private int longestMessage = 1;
    private boolean gaps;
    private @Nullable Original first;
    private boolean mayBeSecondRun;

    private int firstResponse = -1;
    private int highestResponse = -1;
    private int lastResponse;
    private int msn = -1;
    private int firstMsn;
    private int firstMsnPsn;
    private long responseTime;
    private boolean refused;

    /** Whether it has sent a fatal NAK. */
    boolean hasRefused() {
        return refused;
    }

    boolean hasRequests() {
        return highestRequest >= 0;
    }

    boolean hasResponses() {
        return firstResponse >= 0;
    }

    int firstRequest() {
        return Psn.add(highestRequest, (int) -travelled);
    }

    int firstResponse() {
        return firstResponse;
    }

    /** Whether a PSN lies among its requests, or at most {@code margin} outside them. */
    boolean isNearRequests(int psn, int margin) {
        int beyond = Psn.distance(highestRequest, psn);
        return beyond < reach + margin && -beyond <= travelled + margin;
    }

    /** Whether its responses have gone past all that the peer was seen to request. */
    boolean answersBeyond(PsnProgress peer) {
        return highestResponse >= 0
                && peer.hasRequests()
                && Psn.distance(peer.highestRequest, highestResponse) >= peer.reach;
    }

    Sign onRequest(Packet request, @Nullable PsnProgress peer) {
        int step = Psn.distance(highestRequest, request.psn());
        long pause = request.time() - requestTime;
        requestTime = request.time();
        if (step > 0 && step <= reach) {
            advance(request, step);
            return Sign.GOES_ON;
        }
        if (first == null) {
            first = Original.of(request);
            gaps = !request.opcode().position().starts();
            advance(request, 0);
            return Sign.GOES_ON;
        }
        if (request.isDamaged() && Math.abs(step) > reach + Mtu.MIN) {
            return Sign.GOES_BACK; // Most likely the PSN itself is what was damaged.
        }
        return step > 0 ? onJump(request, step, pause, peer) : onGoingBack(request, first, pause, peer);
    }

    private void advance(Packet request, int step) {
        highestRequest = request.psn();
        travelled += step;
        int packets = Mtu.packets(request.dmaLength(), Mtu.MIN);
        longestMessage = Math.max(longestMessage, packets);
        reach = request.kind() != Kind.READ ? 1 : request.isSound() ? packets : Psn.WINDOW - Vantage.FAR;
    }

    private Sign onJump(Packet request, int step, long pause, @Nullable PsnProgress peer) {
        if (step - reach > Vantage.FAR && !request.is(Packet.SAMPLED) && !fitsHole(request, step, pause)) {
            return Sign.NEW_LIFE;
        }
        gaps = true;
        advance(request, step);
        mayBeSecondRun = pause >= LONG_PAUSE;
        return mayBeSecondRun && peer != null && peer.hasResponses() ? Sign.DOUBTFUL : Sign.GOES_ON;
    }

    /** Whether the QP, at the pace that it has shown, would have come about this far while the capture saw nothing. */
    private boolean fitsHole(Packet request, int step, long pause) {
        Sighting start = Objects.requireNonNull(first).packet();
        double atItsPace =
                (double) travelled * (double) pause / (double) Math.max(1, request.time() - pause - start.time());
        // A reset takes calls from software on both hosts, so the PSNs of a short pause tell more than those of a long
        // one.
        return (char) request.sourcePort() == start.sourcePort()
                && travelled >= FEWEST_FOR_PACE
                && step < 4 * atItsPace
                && (pause < LONG_PAUSE || step > atItsPace / 4);
    }

    private Sign onGoingBack(Packet request, Original original, long pause, @Nullable PsnProgress peer) {
        int back = Psn.distance(request.psn(), highestRequest);
        int behindAnswers =
                peer == null || peer.highestResponse < 0 ? back : Psn.distance(request.psn(), peer.highestResponse);
        if (Math.min(back - longestMessage, behindAnswers) > Vantage.FAR) {
            return Sign.NEW_LIFE;
        }
        mayBeSecondRun = back >= travelled && pause >= LONG_PAUSE;
        if (back == travelled
                && (original.differenceTo(request) != null
                        || (mayBeSecondRun && original.hasOtherPayloadThan(request)))) {
            return Sign.NEW_LIFE;
        }
        if (peer == null || pause < Vantage.SKEW) {
            return Sign.GOES_BACK;
        }
        boolean answered = peer.highestResponse >= 0 && behindAnswers >= 0;
        if (answered && pause > LONGEST_TIMEOUT && request.time() - peer.responseTime > LONGEST_TIMEOUT) {
            return Sign.NEW_LIFE;
        }
        return answered || peer.refused ? Sign.DOUBTFUL : Sign.GOES_BACK;
    }

    /** Decides on doubtful requests of the peer: a duplicate is answered with the present MSN, a new life from 0. */
    boolean answersAsIfNew(Packet response, PsnProgress peer) {
        return refused || (msnFellBack(response) && (peer.mayBeSecondRun || response.kind() == Kind.ACKNOWLEDGE));
    }

    /** Whether a response cannot be of this life, whose new requests the capture then lacks. */
    boolean isEndedBy(Packet response, @Nullable PsnProgress peer) {
        int step = Psn.distance(lastResponse, response.psn());
        if ((step > 0 && step <= Vantage.FAR) || !hasResponses() || !response.isTrusted() || !response.isPositive()) {
            return false;
        }
        if (Math.abs(step) <= Vantage.FAR) {
            return response.kind() == Kind.ACKNOWLEDGE
                    && msnFellBack(response)
                    && response.time() - responseTime >= LONG_PAUSE;
        }
        // A responder that was sent a PSN far from its own names the last that it took, under the same MSN.
        boolean stale = response.kind() == Kind.ACKNOWLEDGE && (response.msn() == msn || response.msn() == 0);
        return !stale
                && !response.is(Packet.SAMPLED)
                && (peer == null || !peer.hasRequests() || !peer.isNearRequests(response.psn(), Vantage.FAR));
    }

    /** Returns whether it is a NAK, or has the highest PSN so far. */
    boolean onResponse(Packet response) {
        firstResponse = firstResponse < 0 ? response.psn() : firstResponse;
        responseTime = response.time();
        if (response.isDamaged()) {
            return false;
        }
        lastResponse = response.psn();
        if (!response.isPositive()) {
            refused |= Syndrome.isFatalNak(response.syndrome());
            return true;
        }
        if (highestResponse >= 0 && Psn.distance(highestResponse, response.psn()) <= 0) {
            return false;
        }
        highestResponse = response.psn();
        if (hasMsn(response)) {
            firstMsn = msn < 0 ? response.msn() : firstMsn;
            firstMsnPsn = msn < 0 ? response.psn() : firstMsnPsn;
            msn = response.msn();
        }
        return true;
    }

    /**
     * Whether this responder's peer may have started at PSN 0, as all QPs of NCCL do. The MSN says how many messages
     * lie behind a PSN, and the traffic how long they may have been.
     */
    boolean mayCountFromZero(PsnProgress peer) {
        long messages = Psn.distance(firstMsn, msn);
        long perMessage =
                Math.max(peer.longestMessage, messages > 0 ? Psn.distance(firstMsnPsn, highestResponse) / messages : 1);
        boolean lengthsUnknown = peer.gaps || msn < 0 || firstMsn > 4;
        long most = 4 * (firstMsn + 1L) * Math.max(perMessage, lengthsUnknown ? 256 : 8);
        // Programs that test the wrap start all their QPs just before it.
        return Math.min(peer.firstRequest(), firstResponse) < most
                || Math.max(peer.firstRequest(), firstResponse) > Psn.MASK - PsnHistory.NEAR;
    }

    private boolean msnFellBack(Packet response) {
        return msn >= 0 && hasMsn(response) && Psn.distance(msn, response.msn()) < 0;
    }

    private static boolean hasMsn(Packet response) {
        return response.opcode().has(Header.AETH) && response.isTrusted();
    }
}
