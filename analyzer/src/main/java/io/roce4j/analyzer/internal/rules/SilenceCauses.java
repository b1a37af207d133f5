package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Messages;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Responses;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the wire shows of why a request got no reply, first on the connection and then below it. */
final class SilenceCauses {
    /** Links that drop large frames still carry smaller ones than this. */
    private static final int SMALLEST_SUSPECT_PAYLOAD = 512;

    /** Payloads above this do not fit Ethernet's usual MTU of 1500. */
    private static final int LARGEST_STANDARD_PAYLOAD = 1420;

    /** A reply this many PSNs past the request is no longer taken for one to it. */
    private static final int FARTHEST_STRAY = 4096;

    private final Side side;
    private final Requests requests;
    private final Message request;
    private final long position;
    private final @Nullable Sighting packet;
    private final Path path;

    SilenceCauses(Side side, Message request, long position) {
        this.side = side;
        this.request = request;
        this.position = position;
        requests = side.requests();
        packet = requests.sightingOf((int) position & Psn.MASK);
        path = new Path(
                side.tallies().surroundings(), side.flow().source(), side.flow().destination(), side.link());
    }

    static boolean isLostEmptyRead(Message request) {
        return request.kind() == Kind.READ
                && request.isWhole()
                && request.dmaLength() == 0
                && request.responseFrame() != 0;
    }

    boolean isPeerInCapture() {
        return path.isPeerInCapture();
    }

    boolean isNextHopAlive() {
        return path.isNextHopAlive();
    }

    /** The peer asked to end this connection, and not an earlier one of the same QP. */
    @Nullable
    Clue disconnect() {
        Side peer = side.peer();
        Address host = side.flow().destination();
        Surroundings.Disconnect asked = peer == null
                ? null
                : side.tallies()
                        .surroundings()
                        .disconnect(host, side.flow().source(), peer.flow().destinationQp());
        return asked == null || asked.frame() < side.traffic().firstFrame() ? null : asked.clue(host);
    }

    /** Unlike a reply from another address, which may be another connection's, this needs no retries to confirm it. */
    boolean showsThatNoReplyCanCome() {
        Clue stray = strayReply();
        return isRefusedByIcmp() || (stray != null && stray.cause() == Cause.REPLY_TO_WRONG_PORT);
    }

    boolean showsWhereRepliesWent() {
        return isRefusedByIcmp() || strayReply() != null || disconnect() != null;
    }

    boolean showsWhyRepliesAreDropped() {
        return droppedReplyClue() != null;
    }

    void explainDroppedReplies(Draft finding) {
        Objects.requireNonNull(droppedReplyClue()).addTo(finding);
    }

    /** Lists all that fit, since the other connections may yet refute some. */
    void explain(Draft finding, Ending ending) {
        boolean neverHeard = requests.retransmissions().replyFrame() == 0;
        finding.suspect(Stream.<@Nullable Clue>of(
                        psnMismatch(side),
                        path.icmpClue(request.frame()),
                        strayReply(),
                        disconnect(),
                        packetClue(),
                        onConnection(ending),
                        path.linkClue(),
                        tooLarge(),
                        neverHeard && !ending.roceCameBack() ? path.lastResort() : null,
                        neverHeard ? mutePeer(ending) : null)
                .filter(Objects::nonNull)
                .toList());
    }

    /** A fault that all packets have, the answered ones too, is the capture's or does no harm. */
    private @Nullable Clue packetClue() {
        Clue clue = packet == null ? null : path.packetClue(packet);
        Rule rule = clue != null && clue.cause() == Cause.BAD_ICRC ? Rule.ICRC_MISMATCH : Rule.IP_CHECKSUM;
        boolean onAll = side.findings().amend(rule).count() >= side.traffic().packets();
        return onAll && requests.messages().passed() > 0 ? null : clue;
    }

    /** The host is there and nothing is wrong below RoCE, but this QP never said a word. */
    private @Nullable Clue mutePeer(Ending ending) {
        // A requester that has left its first request behind got a reply, whatever the capture shows.
        if ((!isPeerInCapture() && !ending.roceCameBack()) || position > requests.first()) {
            return null;
        }
        Clue notReady = new Clue(
                Cause.QP_NOT_READY,
                path.neighbourFrame(),
                "Other frames show that " + side.flow().destination() + " is up, but its QP "
                        + side.flow().destinationQp() + " never answered.");
        if (payload() <= LARGEST_STANDARD_PAYLOAD || sentSmallPacketsToo()) {
            return notReady;
        }
        Clue tooLarge = new Clue(
                Cause.FRAME_TOO_LARGE,
                0,
                "No small packet was tried on this QP, and one of " + payload() + " bytes needs jumbo frames.");
        return side.sequencer().agreement() == null ? notReady.or(tooLarge) : tooLarge;
    }

    private boolean isRefusedByIcmp() {
        return path.icmpClue(request.frame()) != null;
    }

    private @Nullable Clue strayReply() {
        long frontier = Math.min(requests.next() + request.span(Mtu.MIN), position + FARTHEST_STRAY);
        return path.strayReply((int) position & Psn.MASK, (int) (frontier - position), request.frame());
    }

    private @Nullable Clue droppedReplyClue() {
        Side peer = Objects.requireNonNull(side.peer());
        Findings found = peer.findings();
        if (found.has(Rule.ICRC_MISMATCH)) {
            return new Clue(Cause.BAD_ICRC, found.amend(Rule.ICRC_MISMATCH).frame(), "The replies have wrong ICRCs.")
                    .against(peer.flow().source());
        }
        if (found.has(Rule.IP_CHECKSUM)) {
            return new Clue(
                            Cause.IP_CHECKSUM,
                            found.amend(Rule.IP_CHECKSUM).frame(),
                            "The replies have wrong IPv4 header checksums.")
                    .against(peer.flow().source());
        }
        Clue vlan = path.vlanClue(peer.link(), requests.retransmissions().replyFrame());
        return vlan != null
                ? vlan
                : new Path(
                                side.tallies().surroundings(),
                                peer.flow().source(),
                                peer.flow().destination(),
                                peer.link())
                        .macClue();
    }

    /** Whether the responder waits for a PSN that is not the requester's, so that it drops every request. */
    static @Nullable Clue psnMismatch(Side side) {
        Requests requests = side.requests();
        Side peer = side.peer();
        Responses responses = peer == null ? null : peer.sequencer().responses();
        if (responses == null || responses.expectedFrame() == 0) {
            return null;
        }
        long expected = requests.positionOf(responses.expectedPsn());
        // A capture that has gaps may have missed the first and last requests too.
        int slack = requests.isUnbrokenSoFar() ? 0 : FARTHEST_STRAY;
        return expected >= requests.first() - slack && expected <= requests.next() + slack
                ? null
                : new Clue(
                        Cause.PSN_MISMATCH,
                        responses.expectedFrame(),
                        "Frame " + responses.expectedFrame() + " shows that the responder expects PSN "
                                + responses.expectedPsn() + ", which the requester never used.");
    }

    private @Nullable Clue onConnection(Ending ending) {
        Side peer = side.peer();
        if (ending.mixesVersions() && requests.messages().passed() == 0) {
            return new Clue(Cause.ROCE_VERSION_MISMATCH, 0, "One host sends RoCEv1, and the other RoCEv2.");
        }
        Draft failure = peer == null ? Findings.none() : peer.findings().amend(Rule.INVALIDATE_FAILURE_ACKED);
        if (failure.isRead()) {
            return new Clue(
                            Cause.RESPONDER_IN_ERROR,
                            failure.frame(),
                            "Frame " + failure.frame() + " shows that the responder's QP failed.")
                    .against(side.flow().destination());
        }
        long refusal = requests.messages().refusalFrame();
        if (refusal != 0) {
            return new Clue(
                    Cause.RESPONDER_IN_ERROR, refusal, "Frame " + refusal + " shows that the responder's QP failed.");
        }
        if (isLostEmptyRead(request)) {
            return new Clue(
                    Cause.EMPTY_READ_REPEAT,
                    request.responseFrame(),
                    "The response in frame " + request.responseFrame()
                            + " never reached the requester, and the repeats got none.");
        }
        boolean mtusDiffer = side.findings().has(Rule.MTU_DIFFERS)
                || (peer != null && peer.findings().has(Rule.MTU_DIFFERS));
        return mtusDiffer ? new Clue(Cause.MTU_MISMATCH, 0, "The two sides segment differently.") : null;
    }

    private @Nullable Clue tooLarge() {
        int payload = payload();
        Retry.Nak nak = requests.retransmissions().lastNak();
        boolean laterOnesCame = nak != null && nak.position() == position && !nak.notReady();
        if (payload < SMALLEST_SUSPECT_PAYLOAD || payload <= requests.messages().largestAccepted()) {
            return null;
        }
        if (nak != null && laterOnesCame) {
            return new Clue(
                    Cause.FRAME_TOO_LARGE,
                    nak.frame(),
                    "Later packets reached the responder, but never this one of " + payload + " bytes.");
        }
        return requests.messages().passed() == 0 || sentSmallPacketsToo()
                ? null
                : new Clue(
                        Cause.FRAME_TOO_LARGE,
                        0,
                        "Packets of up to " + requests.messages().largestAccepted()
                                + " bytes were answered; this is the first with " + payload + ".");
    }

    private int payload() {
        return packet != null ? packet.payloadLength() : request.largestPayload();
    }

    /** Behind a packet that is too large, a small one would get through and draw a sequence NAK. */
    private boolean sentSmallPacketsToo() {
        Messages messages = requests.messages();
        return IntStream.range(Math.max(0, messages.indexAtOrBefore(position)), messages.size())
                .mapToObj(index -> requests.sightingOf((int) messages.get(index).last() & Psn.MASK))
                .anyMatch(last -> last != null && last.payloadLength() < SMALLEST_SUSPECT_PAYLOAD);
    }
}
