package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings.Sheet;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmMessage;
import org.jspecify.annotations.Nullable;

/** The rules that one packet can break by itself. */
public final class PacketRules {
    static final long LONGEST_MESSAGE = 1L << 31;
    private static final int UNUSUAL = Headers.ICRC_BAD
            | Headers.MALFORMED
            | Headers.RESERVED_BITS
            | Headers.DIRTY_PAD
            | Headers.IP_OPTIONS
            | Headers.SOLICITED
            | Headers.FROM_MERGED_FRAME
            | Headers.MAY_BE_MERGED;

    private PacketRules() {}

    /** Sets the flags that say how far the packet can be relied on. This comes before any rule that needs state. */
    static void assess(Packet packet) {
        Rule broken = firstBroken(packet);
        if (broken == null) {
            return;
        }
        if (!packet.isIcrcChecked() && mayBeSeveralPackets(packet, broken)) {
            packet.flags = (packet.flags & ~Headers.TRUSTED) | Headers.MAY_BE_MERGED;
        } else {
            packet.flags |= Headers.MALFORMED;
            packet.broken = broken;
        }
    }

    /** Raises what applies to an assessed packet. */
    public static void report(Packet packet, Sheet sheet) {
        Opcode opcode = packet.opcode();
        if (packet.is(UNUSUAL) || opcode.transport() != Transport.RC || opcode.kind() == Kind.ATOMIC) {
            reportUnusual(packet, sheet);
        }
    }

    private static void reportUnusual(Packet packet, Sheet sheet) {
        IcrcFault fault = packet.icrcFault;
        if (fault != null) {
            reportIcrc(packet, fault, sheet);
        }
        Rule broken = packet.broken;
        if (broken != null) {
            sheet.raise(broken, packet.frame, describe(broken, packet));
        } else if (packet.isTrusted()) {
            reportHabits(packet, sheet);
        }
        if (packet.is(Headers.FROM_MERGED_FRAME)) {
            sheet.raise(Rule.CAPTURE_OFFLOAD, packet.frame, "The frame holds several packets, each with a good ICRC.");
        } else if (packet.is(Headers.MAY_BE_MERGED)) {
            sheet.raise(
                    Rule.CAPTURE_OFFLOAD,
                    packet.frame,
                    "The frame is too long for one %s and may hold several packets; the snap length hides their ICRCs.",
                    packet.opcode());
        }
    }

    private static void reportIcrc(Packet packet, IcrcFault fault, Sheet sheet) {
        // As Wireshark shows it: in wire order.
        String expected = Words.hex32(Integer.reverseBytes(fault.expected()));
        String found = Words.hex32(Integer.reverseBytes(packet.icrc));
        Draft draft = sheet.raise(
                        Rule.ICRC_MISMATCH,
                        packet.frame,
                        "%s has ICRC %s where %s is right; a receiver that checks drops it in silence.",
                        packet.opcode(),
                        found,
                        expected)
                .detail("expected", expected)
                .detail("found", found);
        Cause cause = fault.cause();
        if (cause != null) {
            draft.cause(cause, fault.evidence());
        }
    }

    private static void reportHabits(Packet packet, Sheet sheet) {
        Opcode opcode = packet.opcode();
        long frame = packet.frame;
        if (!opcode.isDefined()) {
            sheet.raise(Rule.OPCODE_UNKNOWN, frame, "Nothing is known of %s beyond its BTH.", opcode);
            return;
        }
        boolean unreliable = opcode.transport() == Transport.UC || opcode.transport() == Transport.UD;
        note(sheet, packet, Rule.RESERVED_BITS, packet.is(Headers.RESERVED_BITS));
        note(sheet, packet, Rule.PAD_NOT_ZERO, packet.is(Headers.DIRTY_PAD));
        note(sheet, packet, Rule.IP_OPTIONS, packet.is(Headers.IP_OPTIONS));
        note(sheet, packet, Rule.FLUSH_ICRC_VARIANT, packet.is(Headers.RXE_FLUSH_ICRC));
        note(sheet, packet, Rule.SOLICITED_MISPLACED, packet.is(Headers.SOLICITED) && !maySolicit(opcode));
        note(sheet, packet, Rule.ACK_REQUEST_UNRELIABLE, packet.is(Headers.ACK_REQUEST) && unreliable);
        note(
                sheet,
                packet,
                Rule.FETCH_ADD_COMPARE_SET,
                opcode.operation() == Operation.FETCH_ADD && packet.compare != 0);
    }

    static boolean maySolicit(Opcode opcode) {
        return opcode.position().ends() && (opcode.kind() == Kind.SEND || opcode.has(Header.IMM_DT));
    }

    private static void note(Sheet sheet, Packet packet, Rule rule, boolean applies) {
        if (applies) {
            sheet.raise(rule, packet.frame, rule.summary());
        }
    }

    /** One fault tends to bring others with it, so only the most basic is reported. */
    private static @Nullable Rule firstBroken(Packet packet) {
        if (packet.is(Headers.UDP_LENGTH_DIFFERS)) {
            return Rule.LENGTH_MISMATCH;
        }
        if (packet.is(Headers.ICRC_BAD) && !packet.isTrusted() && packet.is(Headers.EXTENDED)) {
            return null;
        }
        if (packet.destinationQp < 0 || packet.payloadLength < 0) {
            return Rule.PACKET_TOO_SHORT;
        }
        Opcode opcode = packet.opcode();
        if (packet.version != 0) {
            return Rule.BTH_VERSION;
        }
        if (!opcode.isDefined()) {
            return isReserved(opcode) ? Rule.OPCODE_RESERVED : null;
        }
        if ((packet.length & 3) != 0) {
            return Rule.PAD_MISMATCH;
        }
        Rule broken = brokenByDestination(packet, opcode);
        broken = broken != null ? broken : brokenByPayload(packet, opcode);
        return broken != null || !packet.is(Headers.EXTENDED) ? broken : brokenByExtendedHeaders(packet, opcode);
    }

    /** Vendors define their own codes, and FLUSH and ATOMIC WRITE may have reached transports that we lack them in. */
    private static boolean isReserved(Opcode opcode) {
        Kind onRc = Opcode.of(opcode.code() & 0x1F).kind();
        return switch (opcode.transport()) {
            case RC, UC, UD -> true;
            case RD, XRC -> onRc != Kind.FLUSH && onRc != Kind.ATOMIC_WRITE;
            case CNP, RESERVED, VENDOR -> false;
        };
    }

    private static @Nullable Rule brokenByDestination(Packet packet, Opcode opcode) {
        if ((packet.partitionKey & 0x7FFF) == 0 && opcode.kind() != Kind.CNP) {
            return Rule.PKEY_INVALID;
        }
        int qp = packet.destinationQp;
        if (qp > PacketView.MANAGEMENT_QP && qp != PacketView.MULTICAST_QP) {
            return null;
        }
        if (qp == 0 || (opcode.transport() != Transport.UD && opcode.kind() != Kind.CNP)) {
            return Rule.QP_RESERVED;
        }
        if (qp == PacketView.MULTICAST_QP || opcode.kind() == Kind.CNP || !packet.is(Headers.EXTENDED)) {
            return null;
        }
        if (packet.queueKey != CmMessage.QKEY) {
            return Rule.CM_QKEY;
        }
        CmMessage cm = packet.cm;
        return packet.payloadLength != CmMessage.LENGTH || (cm != null && !cm.hasStandardHeader())
                ? Rule.CM_MALFORMED
                : null;
    }

    private static @Nullable Rule brokenByPayload(Packet packet, Opcode opcode) {
        int payload = packet.payloadLength;
        if (opcode.kind() == Kind.ATOMIC_WRITE) {
            boolean wrongReth = packet.is(Headers.EXTENDED) && packet.dmaLength != Long.BYTES;
            return payload != Long.BYTES || wrongReth ? Rule.ATOMIC_WRITE_LENGTH : null;
        }
        if (!opcode.isSegmented()) {
            return payload > 0 ? Rule.PAYLOAD_FORBIDDEN : null;
        }
        if (!opcode.position().ends()) {
            return Mtu.isValid(payload) ? null : Rule.PAYLOAD_NOT_MTU;
        }
        if (payload > Mtu.MAX) {
            return Rule.PAYLOAD_EXCEEDS_MTU;
        }
        return payload == 0 && opcode.position() == Position.LAST ? Rule.LAST_PACKET_EMPTY : null;
    }

    private static @Nullable Rule brokenByExtendedHeaders(Packet packet, Opcode opcode) {
        Kind kind = opcode.kind();
        if (kind.isResponse()) {
            if (Syndrome.isReserved(packet.syndrome())) {
                return Rule.SYNDROME_RESERVED;
            }
            return kind != Kind.ACKNOWLEDGE && !Syndrome.isAck(packet.syndrome()) ? Rule.NAK_IN_DATA_RESPONSE : null;
        }
        if (kind == Kind.FLUSH) {
            return packet.word > 1 ? Rule.FLUSH_SELECTIVITY_RESERVED : null;
        }
        if (packet.dmaLength > LONGEST_MESSAGE) {
            return Rule.MESSAGE_TOO_LONG;
        }
        if (kind == Kind.WRITE && opcode.position().starts()) {
            boolean fits = opcode.position().ends()
                    ? packet.dmaLength == packet.payloadLength
                    : packet.dmaLength > packet.payloadLength;
            return fits ? null : Rule.WRITE_LENGTH_MISMATCH;
        }
        boolean atomic = kind == Kind.ATOMIC || kind == Kind.ATOMIC_WRITE;
        return atomic && (packet.address & 7) != 0 ? Rule.ATOMIC_MISALIGNED : null;
    }

    /** Without the ICRCs, a frame of twice a packet's length or more cannot be told from two packets. */
    private static boolean mayBeSeveralPackets(Packet packet, Rule broken) {
        int shortest = PacketView.BTH_LENGTH + 4;
        return switch (broken) {
            case PAYLOAD_EXCEEDS_MTU -> true;
            case PAYLOAD_NOT_MTU -> packet.payloadLength >= Mtu.MIN + shortest;
            case PAYLOAD_FORBIDDEN, ATOMIC_WRITE_LENGTH -> packet.payloadLength >= shortest;
            case WRITE_LENGTH_MISMATCH -> packet.payloadLength >= packet.dmaLength + shortest;
            case CM_MALFORMED -> packet.payloadLength > CmMessage.LENGTH;
            default -> false;
        };
    }

    private static String describe(Rule broken, Packet packet) {
        Opcode opcode = packet.opcode();
        String carries = opcode + " carries " + Words.count(packet.payloadLength, "byte");
        return switch (broken) {
            case PACKET_TOO_SHORT ->
                "The packet has " + packet.length + " bytes from BTH to ICRC, too few for " + opcode + " with its pad.";
            case BTH_VERSION -> "The BTH version is " + packet.version + ", not 0.";
            case OPCODE_RESERVED -> opcode.transport() + " has no " + opcode + ".";
            case PAD_MISMATCH -> carries + " and PadCnt " + packet.padCount + ", which is no multiple of 4.";
            case QP_RESERVED -> opcode + " is sent to QP " + packet.destinationQp + ".";
            case CM_QKEY -> "The Q_Key is " + Words.hex32(packet.queueKey) + "; QP 1 takes only 0x80010000.";
            case PAYLOAD_FORBIDDEN -> carries + ", but may carry none.";
            case PAYLOAD_NOT_MTU -> carries + ", which is no path MTU.";
            case PAYLOAD_EXCEEDS_MTU -> carries + ", more than the largest MTU.";
            case ATOMIC_WRITE_LENGTH, WRITE_LENGTH_MISMATCH ->
                carries + ", and its RETH says " + packet.dmaLength + ".";
            case MESSAGE_TOO_LONG -> opcode + " asks for " + packet.dmaLength + " bytes, more than 2^31.";
            case ATOMIC_MISALIGNED ->
                opcode + " names address " + Words.address(packet.address) + ", no multiple of 8.";
            case SYNDROME_RESERVED, NAK_IN_DATA_RESPONSE ->
                opcode + " carries " + Syndrome.describe(packet.syndrome()) + ".";
            default -> broken.summary();
        };
    }
}
