package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Gap;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Transport;

/** Notes what the capture point, and not the traffic, is to blame for. */
final class VantageNotes extends Subscriber {

    @Override
    void onCopy(Side side, Packet copy, Sighting earlier, boolean certain) {
        if (!side.findings().countsAgain(Rule.CAPTURE_DUPLICATE)) {
            side.raise(
                            Rule.CAPTURE_DUPLICATE,
                            copy.frame(),
                            certain
                                    ? "This is the packet of frame %d, captured again; it was sent only once. This is harmless."
                                    : "This repeats frame %d within a millisecond: it may be either the same packet captured twice or a retransmission.",
                            earlier.frame())
                    .evidence(earlier.frame());
        }
    }

    @Override
    void onOvertaken(Side side, Sighting late, int laterPsn, long laterFrame, boolean certain) {
        side.raise(
                        Rule.REORDERED,
                        late.frame(),
                        certain
                                ? "PSN %d arrives after PSN %d, which overtook it; it was not lost."
                                : "PSN %d arrives after PSN %d. Most likely it was overtaken; a selective resend would look the same.",
                        late.psn(),
                        laterPsn)
                .evidence(laterFrame);
    }

    @Override
    void onGap(Side side, Gap gap) {
        if (gap.of() == Gap.Of.REQUESTS) {
            side.noteGap(gap.missing());
        }
        if (side.tallies().settings().complete || gap.of() == Gap.Of.REQUESTS_ASKED_FOR) {
            return;
        }
        if (gap.of() == Gap.Of.LAST_REQUESTS) {
            side.raise(
                            Rule.CAPTURE_GAP,
                            gap.frame(),
                            "The responder answers PSN %d, which the capture lacks.",
                            gap.psn())
                    .at(gap.time())
                    .ifPairedRight();
        } else if (gap.of() == Gap.Of.RESPONSES) {
            side.raise(
                            Rule.CAPTURE_GAP,
                            gap.frame(),
                            "The capture lacks responses to PSN %d; the requester did not ask again.",
                            gap.psn())
                    .at(gap.time());
        } else {
            boolean unreliable = side.requests().messages().get(0).opcode().transport() == Transport.UC;
            side.raise(
                            unreliable ? Rule.UC_PACKETS_MISSING : Rule.CAPTURE_GAP,
                            gap.frame(),
                            "The capture lacks %s before PSN %d; %s.",
                            Words.count(gap.missing(), "PSN"),
                            gap.psn(),
                            unreliable
                                    ? "on UC the network may have lost them as well"
                                    : gap.acknowledged() ? "the responder got them" : "nobody asked for them again")
                    .at(gap.time());
        }
    }

    @Override
    void onRestart(Side side, Packet request) {
        side.raise(
                Rule.QP_REUSED,
                request.frame(),
                "Other requests than before come from PSN %d on, so the QP was reset or its number reused.",
                request.psn());
    }
}
