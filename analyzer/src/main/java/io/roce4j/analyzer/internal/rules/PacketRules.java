package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.IcrcFault;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import org.jspecify.annotations.Nullable;

/** Reports what one packet shows by itself: its faults, and the habits of its sender. */
final class PacketRules extends Subscriber {

    private static final FlowState<Icrcs> ICRCS = new FlowState<>(Icrcs::new);

    /** What a flow's wrong ICRCs have shown. */
    private static final class Icrcs {
        boolean onlyRewritten = true;

        @Nullable
        IcrcFault firstFault;

        String firstPacketsOtherFault = "";
        /** A faulty packet with an unexplained ICRC, which the next one may show to be a placeholder. */
        @Nullable
        Packet doubted;
    }

    @Override
    void onEnding(Side side, Ending ending) {
        Icrcs icrcs = ICRCS.ifAny(side);
        allowForOffload(side);
        Draft mismatch = side.findings().amend(Rule.ICRC_MISMATCH);
        if (icrcs != null
                && icrcs.firstFault != null
                && icrcs.onlyRewritten
                && ending.rewrittenByMirror()
                && mismatch.isRead()) {
            side.findings().withdraw(Rule.ICRC_MISMATCH);
            side.raise(
                            Rule.CAPTURE_REWRITTEN,
                            mismatch.frame(),
                            "The mirror changed a header field that the ICRC covers; the packets themselves were sound. %s",
                            icrcs.firstFault.evidence().get())
                    .times(mismatch.count());
        }
    }

    /** A packet that was answered, or an answer that was not asked for again, had a right checksum on the wire. */
    private void allowForOffload(Side side) {
        Draft checksum = side.findings().amend(Rule.IP_CHECKSUM);
        Side peer = side.peer();
        Requests own = side.sequencer().requests();
        Requests peers = peer == null ? null : peer.sequencer().requests();
        boolean arrived = own != null
                ? own.messages().passed() > 0 && own.retransmissions().firstSilent() == null
                : peers != null && peers.retransmissions().unheardReplies() == 0;
        if (checksum.isRead()
                && arrived
                && checksum.count() > (own != null && own.hasRetried() ? own.packets() - 1 : 0)) {
            side.findings().withdraw(Rule.IP_CHECKSUM);
            side.raise(
                            Rule.CHECKSUM_OFFLOAD,
                            checksum.frame(),
                            "The packets of %s have wrong IPv4 header checksums and yet arrive, so its NIC fills them in after the capture point.",
                            side.flow().source())
                    .times(checksum.count());
        }
    }

    @Override
    void onOddPacket(Side side, Packet packet) {
        Opcode opcode = packet.opcode();
        IcrcFault fault = packet.icrcFault();
        if (fault != null) {
            reportIcrc(side, packet, fault);
            reviewDoubted(side, packet, fault);
        }
        note(side, packet, Rule.VCRC_MISMATCH, packet.is(Packet.VCRC_BAD));
        note(side, packet, Rule.FRAME_TOO_SHORT, packet.is(Packet.FRAME_TOO_SHORT));
        if (packet.is(Packet.BAD_IP_CHECKSUM) && !side.findings().countsAgain(Rule.IP_CHECKSUM)) {
            side.raise(
                    Rule.IP_CHECKSUM,
                    packet.frame(),
                    "%s sends a wrong IPv4 header checksum, which the ICRC does not show. Routers and most receivers drop such a packet in silence.",
                    side.flow().source());
        }
        Rule broken = packet.broken();
        if (broken != null && !side.findings().countsAgain(broken)) {
            side.raise(broken, packet.frame(), "%s", describe(broken, packet));
        } else if (opcode.transport() == Transport.RD) {
            note(side, packet, Rule.DC_TRANSPORT, packet.is(Packet.DC));
            note(
                    side,
                    packet,
                    Rule.NAK_INVALID_RD_REQUEST,
                    opcode.kind() == Kind.ACKNOWLEDGE
                            && packet.isSound()
                            && packet.syndrome() == Syndrome.NAK_INVALID_RD_REQUEST);
        } else if (broken == null && packet.isTrusted()) {
            reportHabits(side, packet, opcode);
        }
        if (packet.is(Packet.FROM_MERGED_FRAME)) {
            side.raise(Rule.CAPTURE_OFFLOAD, packet.frame(), "The frame holds several packets, each with a good ICRC.");
        } else if (packet.is(Packet.MAY_BE_MERGED)) {
            side.raise(
                    Rule.CAPTURE_OFFLOAD,
                    packet.frame(),
                    "The frame is too long for one %s and may hold several packets; the snap length hides their ICRCs.",
                    opcode);
        }
    }

    private void reviewDoubted(Side side, Packet packet, IcrcFault fault) {
        Icrcs icrcs = ICRCS.of(side);
        Packet earlier = icrcs.doubted;
        Rule broken = earlier == null ? null : earlier.brokenIfIntact();
        if (earlier != null
                && broken != null
                && fault.cause() == Cause.ICRC_NOT_COMPUTED
                && packet.icrc() == earlier.icrc()) {
            side.raise(broken, earlier.frame(), "%s", describe(broken, earlier));
        }
        icrcs.doubted = packet.brokenIfIntact() == null ? null : packet.copy();
    }

    private void reportIcrc(Side side, Packet packet, IcrcFault fault) {
        Icrcs icrcs = ICRCS.of(side);
        icrcs.onlyRewritten &= packet.is(Packet.REWRITTEN);
        Draft first = side.findings().amend(Rule.ICRC_MISMATCH);
        if (fault.cause() == Cause.ICRC_NOT_COMPUTED && first.isRead() && !first.hasCause()) {
            first.cause(Cause.ICRC_NOT_COMPUTED, fault.evidence().get()); // A placeholder shows only when it repeats.
            Rule broken = icrcs.firstFault == null ? null : icrcs.firstFault.brokenIfAsSent();
            if (broken != null) {
                side.raise(broken, first.frame(), "%s", icrcs.firstPacketsOtherFault);
            }
        }
        if (side.findings().countsAgain(Rule.ICRC_MISMATCH)) {
            return;
        }
        if (icrcs.firstFault == null) {
            icrcs.firstFault = fault;
            Rule broken = fault.brokenIfAsSent();
            icrcs.firstPacketsOtherFault = broken == null ? "" : describe(broken, packet);
        }
        IcrcFindings.raise(side.findings(), packet, fault);
    }

    private void reportHabits(Side side, Packet packet, Opcode opcode) {
        if (!opcode.isDefined()) {
            side.raise(Rule.OPCODE_UNKNOWN, packet.frame(), "Nothing is known of %s beyond its BTH.", opcode);
            return;
        }
        boolean unreliable = opcode.transport() == Transport.UC || opcode.transport() == Transport.UD;
        boolean maySolicit = opcode.position().ends() && (opcode.kind() == Kind.SEND || opcode.has(Header.IMM_DT));
        note(side, packet, Rule.RESERVED_BITS, packet.is(Packet.RESERVED_BITS));
        note(side, packet, Rule.PAD_NOT_ZERO, packet.is(Packet.DIRTY_PAD));
        note(side, packet, Rule.IP_OPTIONS, packet.is(Packet.IP_OPTIONS));
        note(side, packet, Rule.FLUSH_ICRC_VARIANT, packet.is(Packet.RXE_FLUSH_ICRC));
        note(side, packet, Rule.SOLICITED_MISPLACED, packet.is(Packet.SOLICITED) && !maySolicit);
        note(side, packet, Rule.ACK_REQUEST_UNRELIABLE, packet.is(Packet.ACK_REQUEST) && unreliable);
        if (opcode.operation() == Operation.FETCH_ADD && packet.compare() != 0) {
            note(
                    side,
                    packet,
                    packet.operand() == 0 ? Rule.FETCH_ADD_OPERAND_MISPLACED : Rule.FETCH_ADD_COMPARE_SET,
                    true);
        }
    }

    private void note(Side side, Packet packet, Rule rule, boolean applies) {
        if (applies) {
            side.raise(rule, packet.frame(), rule.summary());
        }
    }

    private static String describe(Rule broken, Packet packet) {
        Opcode opcode = packet.opcode();
        String carries = opcode + " carries " + Words.count(packet.payloadLength(), "byte");
        return switch (broken) {
            case PACKET_TOO_SHORT ->
                "The packet has " + packet.length() + " bytes from BTH to ICRC, too few for " + opcode
                        + " with its pad.";
            case BTH_VERSION -> "The BTH version is " + packet.offendingValue() + ", not 0.";
            case OPCODE_RESERVED -> opcode.transport() + " has no " + opcode + ".";
            case PAD_MISMATCH -> carries + " and PadCnt " + packet.offendingValue() + ", which is no multiple of 4.";
            case QP_RESERVED -> opcode + " is sent to QP " + packet.destinationQp() + ".";
            case CM_QKEY -> "The Q_Key is " + Words.hex32(packet.offendingValue()) + "; QP 1 takes only 0x80010000.";
            case PAYLOAD_FORBIDDEN -> carries + ", but may carry none.";
            case PAYLOAD_NOT_MTU -> carries + ", which is no path MTU.";
            case PAYLOAD_EXCEEDS_MTU -> carries + ", more than the largest MTU.";
            case ATOMIC_WRITE_LENGTH, WRITE_LENGTH_MISMATCH ->
                carries + ", and its RETH says " + packet.dmaLength() + ".";
            case MESSAGE_TOO_LONG -> opcode + " asks for " + packet.dmaLength() + " bytes, more than 2^31.";
            case ATOMIC_MISALIGNED ->
                opcode + " names address " + Words.address(packet.address()) + ", no multiple of 8.";
            case SYNDROME_RESERVED, NAK_IN_DATA_RESPONSE ->
                opcode + " carries " + Syndrome.describe(packet.syndrome()) + ".";
            default -> broken.summary();
        };
    }
}
