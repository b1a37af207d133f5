package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Messages;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Adds to the finding for a fatal NAK what the wire shows of its reason. */
final class RefusalCauses {
    private final Side responder;
    private final Messages messages;
    private final int index;
    private final Message request;
    private final long packetsBefore;
    private final @Nullable Sighting packet;
    private final Draft finding;

    /** {@code packet} is the very one that was refused, if it is remembered. */
    RefusalCauses(Side responder, Requests requests, Reply reply, @Nullable Sighting packet, Draft finding) {
        this.responder = responder;
        this.packet = packet;
        this.finding = finding;
        messages = requests.messages();
        index = reply.index();
        request = messages.get(index);
        packetsBefore = reply.position() - request.first();
    }

    void explain(Rule rule, long frame) {
        boolean malformed = (packet != null && packet.is(Packet.MALFORMED))
                || Objects.requireNonNull(responder.peer()).findings().all().stream()
                        .anyMatch(other -> other.frame() == frame
                                && other.rule().severity() == Severity.VIOLATION
                                && other.rule() != Rule.ICRC_MISMATCH
                                && other.rule() != Rule.CM_MTU_IGNORED);
        if (malformed) {
            finding.cause(Cause.MALFORMED_REQUEST, "Frame " + frame + " breaks a rule itself.");
        } else if (rule == Rule.NAK_REMOTE_ACCESS && request.usesKey()) {
            responder.tallies().keys().explainRefusal(responder.flow().source(), request, finding);
        } else if (rule == Rule.NAK_REMOTE_OPERATION && request.kind() == Kind.SEND) {
            long from = packetsBefore * request.largestPayload();
            finding.cause(
                    Cause.RECEIVE_BUFFER,
                    packetsBefore == 0
                            ? "The responder could not use the receive that it had posted: its buffer has another PD or a stale key, or (on Linux rxe) is too small."
                            : "The responder took the start of the SEND and failed within bytes " + from + " to "
                                    + (from + payload())
                                    + ", so the posted receive is too small or has a bad later entry.");
        } else if (rule == Rule.NAK_INVALID_REQUEST) {
            explainInvalidRequest();
        }
    }

    private int payload() {
        return packet != null ? packet.payloadLength() : request.largestPayload();
    }

    private void explainInvalidRequest() {
        Kind kind = request.kind();
        int payload = payload();
        boolean full = packet != null ? !packet.opcode().position().ends() : request.first() != request.last();
        boolean firstOfItsSize =
                packetsBefore == 0 && payload > messages.largestAccepted() && (full || payload > Mtu.MIN);
        int responderMtu = responder.sequencer().mtu().own();
        boolean mtuFits =
                firstOfItsSize && (responderMtu == 0 || (full ? payload != responderMtu : payload > responderMtu));
        boolean anyAccepted = messages.passed() > 0;
        String mtuEvidence = "It is the first packet to carry " + payload + " bytes"
                + (responderMtu != 0
                        ? ", and the responder segments at " + responderMtu + "."
                        : "; the responder's path MTU may be another.");
        if (mtuFits && (full || responderMtu != 0)) {
            finding.cause(Cause.MTU_MISMATCH, mtuEvidence);
        }
        if (kind == Kind.SEND) {
            finding.cause(
                    Cause.RECEIVE_BUFFER, "The SEND is well-formed, so it may be longer than the posted receive.");
        } else if (!messages.hasAccepted(kind) && anyAccepted && packetsBefore == 0) {
            finding.cause(
                    Cause.OPERATION_NOT_ENABLED,
                    "Other requests worked on this connection, but no " + Phrases.nameOf(kind) + " ever did.");
        } else if (kind.needsOwnResponse() && messages.hasAccepted(kind) && cameWhileOthersWaited()) {
            finding.cause(
                    Cause.TOO_MANY_READS, "Earlier ones worked, and this one came while others were still unanswered.");
        }
        if (mtuFits && !full && responderMtu == 0 && anyAccepted) {
            finding.cause(Cause.MTU_MISMATCH, mtuEvidence);
        }
    }

    private boolean cameWhileOthersWaited() {
        return IntStream.range(0, index)
                .mapToObj(messages::get)
                .anyMatch(earlier -> earlier.kind().needsOwnResponse()
                        && (earlier.outcome() == Message.Outcome.OPEN || earlier.responseFrame() > request.frame()));
    }
}
