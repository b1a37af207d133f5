package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings.Sheet;
import io.roce4j.codec.Transport;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A connection while it lives: one flow, or two once they are paired, with their findings. */
final class TrackedConnection {
    /** After this many responses that each met its request, two flows belong together even among look-alikes. */
    private static final int CONVINCING_MATCHES = 8;

    enum Basis {
        NONE,
        DATAGRAM,
        CM,
        USER,
        TRAFFIC,
        /** Several flows fitted, and one was picked. */
        AMBIGUOUS,
        /** No PSN fitted, but one flow was waiting for a reply when another refused a PSN. */
        ELIMINATION
    }

    final int id;
    final Flow first;
    final Sheet sheet;
    final List<Integer> aliases = new ArrayList<>();
    Transport transport;
    Basis basis = Basis.NONE;
    boolean closed;

    /** A fatal NAK has ended it. */
    boolean failed;

    /** The two sides count PSNs differently, so that a response cannot be held against the request at its PSN. */
    boolean sidesDisagree;

    /** From the CM exchange: 0 or negative where there was none. */
    int agreedMtu;

    int agreedRetries = -1;
    long requestFrame;
    long replyFrame;

    @Nullable
    String service;

    private final Pairing pairing;

    /** The two sides did not fit before the pairing had proved itself, which speaks against the pairing as well. */
    private boolean contradicted;

    TrackedConnection(int id, Flow first, Transport transport, Pairing pairing, Sheet sheet) {
        this.id = id;
        this.first = first;
        this.transport = transport;
        this.pairing = pairing;
        this.sheet = sheet;
    }

    boolean isAmbiguous() {
        return basis == Basis.AMBIGUOUS;
    }

    /** Whether a violation may rest on the two flows' being one connection. */
    boolean isPairedRight() {
        Flow second = first.peer;
        return isPairedBeyondDoubt()
                || (basis == Basis.TRAFFIC
                        && second != null
                        && !pairing.hasLookAlike(first)
                        && !pairing.hasLookAlike(second));
    }

    /** Paired right, whatever look-alikes may yet appear. */
    boolean isPairedBeyondDoubt() {
        Flow second = first.peer;
        if (basis != Basis.TRAFFIC || second == null) {
            return basis == Basis.CM || basis == Basis.USER;
        }
        Replies one = first.requests.replies;
        Replies other = second.requests.replies;
        return !contradicted
                && !one.anyUnmatched
                && !other.anyUnmatched
                && one.matched + other.matched >= CONVINCING_MATCHES;
    }

    /** Raises a finding that compares one side's packets with the other's. */
    Draft acrossSides(Rule rule, long frame, String message, Object... arguments) {
        contradicted |= !isPairedBeyondDoubt();
        if (sidesDisagree || !isPairedRight()) {
            return Draft.UNREAD;
        }
        return sheet.raiseIfPairedRight(rule, frame, message, arguments);
    }

    void mtusDiffer(long frame, int mtu, int peerMtu, Flow flow) {
        if (!sidesDisagree && agreedMtu == 0 && mtu != peerMtu) {
            acrossSides(
                            Rule.MTU_DIFFERS,
                            frame,
                            "%s segments at %d bytes, and %s at %d.",
                            flow.route.sourceText,
                            mtu,
                            flow.route.destinationText,
                            peerMtu)
                    .cause(Cause.MTU_MISMATCH, "The two sides segment differently.");
        }
        sidesDisagree = true;
    }

    /** Compares the MTUs that the two sides have shown so far. */
    void compareMtus(Flow flow, long frame) {
        Flow peer = flow.peer;
        int peerMtu = peer == null ? 0 : peer.mtu();
        if (peerMtu == 0) {
            return;
        }
        int mtu = flow.mtu();
        int largest =
                Math.max(flow.requests.segmentation.largestPayload(), flow.responses.segmentation.largestPayload());
        if (mtu != 0 ? mtu != peerMtu : largest > peerMtu) {
            mtusDiffer(frame, mtu != 0 ? mtu : Integer.highestOneBit(largest - 1) * 2, peerMtu, flow);
        }
    }
}
