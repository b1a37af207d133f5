package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;

/** The rules between a request packet and the one before it. */
final class MessageRules extends Subscriber {

    @Override
    void onMisfit(Side side, Packet request, Message message, Opcode previous, long previousFrame) {
        if (!request.isTrusted()) {
            return;
        }
        Opcode opcode = request.opcode();
        boolean continues = message.first() != message.last();
        boolean inOrder =
                continues || (previous.position().ends() && opcode.position().starts());
        if (!inOrder || previous.transport() != opcode.transport()) {
            side.raise(
                            inOrder ? Rule.TRANSPORT_CHANGED : Rule.OPCODE_OUT_OF_ORDER,
                            request.frame(),
                            "%s directly follows %s.",
                            opcode,
                            previous)
                    .evidence(previousFrame)
                    .detail("psn", request.psn());
        } else if (continues && opcode.kind() == Kind.WRITE && message.isWhole() && misfitsFirst(request, message)) {
            side.raise(
                            Rule.WRITE_LENGTH_MISMATCH,
                            request.frame(),
                            "With this %s the message has %d bytes, and its RETH says %d.",
                            opcode,
                            message.bytes(),
                            message.dmaLength())
                    .evidence(message.frame())
                    .detail("psn", request.psn());
        }
    }

    @Override
    void onOverlap(Side side, Packet request, Message read, int span) {
        if (request.isTrusted()) {
            side.raise(
                            Rule.READ_PSN_OVERLAP,
                            request.frame(),
                            "%s has PSN %d, but %s takes at least %d PSNs.",
                            request.opcode(),
                            request.psn(),
                            Phrases.of(read),
                            span)
                    .evidence(read.frame());
        }
        side.noteDisagreement();
    }

    /** Whether this is the packet with which a WRITE's payload departs from its RETH. */
    private static boolean misfitsFirst(Packet request, Message write) {
        if (write.bytes() - request.payloadLength() >= write.dmaLength()) {
            return false;
        }
        if (!write.ends()) {
            return write.bytes() >= write.dmaLength();
        }
        boolean mayBeMerged = !request.isIcrcChecked() && write.bytes() >= write.dmaLength() + 16;
        return write.bytes() != write.dmaLength() && !mayBeMerged;
    }
}
