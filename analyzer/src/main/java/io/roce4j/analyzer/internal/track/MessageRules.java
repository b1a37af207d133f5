package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Findings.Sheet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;

/** The rules between a request packet and the one with the PSN before it. */
final class MessageRules {
    private MessageRules() {}

    static void check(SentPacket before, SentPacket packet, Sheet sheet) {
        Opcode previous = before.opcode();
        Opcode opcode = packet.opcode();
        boolean inOrder = previous.position().ends()
                ? opcode.position().starts()
                : !opcode.position().starts() && opcode.kind() == previous.kind();
        if (inOrder && previous.position().ends() && previous.transport() == opcode.transport()) {
            return;
        }
        if (!before.isTrusted() || !packet.isTrusted() || !previous.isDefined() || !opcode.isDefined()) {
            return;
        }
        if (previous.transport() != opcode.transport() || !inOrder) {
            Rule rule = inOrder ? Rule.TRANSPORT_CHANGED : Rule.OPCODE_OUT_OF_ORDER;
            sheet.raise(rule, packet.frame, "%s directly follows %s.", opcode, previous)
                    .evidence(before.frame)
                    .detail("psn", packet.psn);
            packet.markMalformed();
        } else if (opcode.kind() == Kind.WRITE && packet.messageWhole && !fitsLength(packet)) {
            sheet.raise(
                            Rule.WRITE_LENGTH_MISMATCH,
                            packet.frame,
                            "With this %s the message has %d bytes, and its RETH says %d.",
                            opcode,
                            packet.messageBytes,
                            packet.dmaLength)
                    .evidence(packet.messageFrame)
                    .detail("psn", packet.psn);
            packet.markMalformed();
        }
    }

    private static boolean fitsLength(SentPacket packet) {
        if (!packet.endsMessage()) {
            return packet.messageBytes < packet.dmaLength;
        }
        boolean mayBeMerged = !packet.isIcrcChecked() && packet.messageBytes >= packet.dmaLength + 16;
        return packet.messageBytes == packet.dmaLength || mayBeMerged;
    }
}
