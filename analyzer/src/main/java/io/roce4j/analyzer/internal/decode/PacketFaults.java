package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Rule;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmMessage;
import org.jspecify.annotations.Nullable;

/** Finds the rule that one packet breaks by itself. This comes first, since no rule about several may rest on it. */
final class PacketFaults {
    private static final long LONGEST_MESSAGE = 1L << 31;

    private static final int UDP_HEADER = 8;

    /** A sender that forgets a header in one of its lengths is off by less. */
    private static final int FEWEST_TRIMMED = 64;

    private PacketFaults() {}

    static void assess(Packet packet, PacketView headers) {
        Rule broken = firstBroken(packet, headers);
        if (broken == null) {
            return;
        }
        if (!packet.isIcrcChecked() && mayBeSeveralPackets(packet, broken)) {
            packet.flags = (packet.flags & ~Packet.TRUSTED) | Packet.MAY_BE_MERGED;
        } else {
            packet.flags |= Packet.MALFORMED;
            packet.extra().broken = broken;
            packet.extra().offendingValue = switch (broken) {
                case BTH_VERSION -> headers.version();
                case PAD_MISMATCH -> headers.padCount();
                case CM_QKEY -> headers.queueKey();
                default -> 0;
            };
        }
    }

    /** Whether little more than the headers is left of a packet whose UDP length fits its opcode. */
    static boolean looksTrimmed(Packet packet, int udpLength) {
        Opcode opcode = packet.opcode();
        int sent = udpLength - UDP_HEADER - opcode.headerLength() - Icrc.LENGTH;
        return opcode.isSegmented()
                && packet.destinationQp > PacketView.MANAGEMENT_QP
                && udpLength - packet.length() >= FEWEST_TRIMMED
                && (opcode.position().ends() ? sent <= Mtu.MAX && (sent & 3) == 0 : Mtu.isValid(sent));
    }

    /** One fault tends to bring others with it, so only the most basic counts. */
    private static @Nullable Rule firstBroken(Packet packet, PacketView headers) {
        Opcode opcode = packet.opcode();
        if (packet.is(Packet.UDP_LENGTH_DIFFERS)) {
            return Rule.LENGTH_MISMATCH;
        }
        if (opcode.transport() == Transport.RD) {
            return null; // NVIDIA's DC uses these opcodes with headers of its own.
        }
        if ((packet.destinationQp | packet.payloadLength) < 0) {
            return Rule.PACKET_TOO_SHORT;
        }
        if (headers.version() != 0) {
            return Rule.BTH_VERSION;
        }
        if (!opcode.isDefined()) {
            return isReserved(opcode) ? Rule.OPCODE_RESERVED : null;
        }
        if ((packet.length() & 3) != 0) {
            return Rule.PAD_MISMATCH;
        }
        if ((headers.partitionKey() & 0x7FFF) == 0 && opcode.kind() != Kind.CNP) {
            return Rule.PKEY_INVALID;
        }
        int qp = packet.destinationQp;
        Rule broken = qp > PacketView.MANAGEMENT_QP && qp != PacketView.MULTICAST_QP
                ? null
                : brokenAtSpecialQp(packet, opcode, headers);
        broken = broken != null ? broken : brokenByPayload(packet, opcode);
        return broken != null || !packet.is(Packet.EXTENDED) ? broken : brokenByExtendedHeaders(packet, opcode);
    }

    /** Vendors define their own codes, and FLUSH and ATOMIC WRITE may have reached transports that we lack them in. */
    private static boolean isReserved(Opcode opcode) {
        Kind onRc = Opcode.of(opcode.code() & 0x1F).kind();
        return switch (opcode.transport()) {
            case RC, UC, UD -> true;
            case XRC -> onRc != Kind.FLUSH && onRc != Kind.ATOMIC_WRITE;
            case RD, CNP, RESERVED, VENDOR -> false;
        };
    }

    private static @Nullable Rule brokenAtSpecialQp(Packet packet, Opcode opcode, PacketView headers) {
        int qp = packet.destinationQp;
        boolean hasSubnetManager = !packet.is(Packet.ROCE_V1 | Packet.ROCE_V2);
        if ((qp == 0 && !hasSubnetManager) || (opcode.transport() != Transport.UD && opcode.kind() != Kind.CNP)) {
            return Rule.QP_RESERVED;
        }
        if (qp != PacketView.MANAGEMENT_QP || opcode.kind() == Kind.CNP || !packet.is(Packet.EXTENDED)) {
            return null;
        }
        if (headers.queueKey() != CmMessage.QKEY) {
            return Rule.CM_QKEY;
        }
        CmMessage cm = packet.cm();
        return packet.payloadLength != CmMessage.LENGTH || (cm != null && !cm.hasStandardHeader())
                ? Rule.CM_MALFORMED
                : null;
    }

    private static @Nullable Rule brokenByPayload(Packet packet, Opcode opcode) {
        int payload = packet.payloadLength;
        if (opcode.kind() == Kind.ATOMIC_WRITE) {
            boolean wrongReth = packet.is(Packet.EXTENDED) && packet.dmaLength() != Long.BYTES;
            return payload != Long.BYTES || wrongReth ? Rule.ATOMIC_WRITE_LENGTH : null;
        }
        if (!opcode.position().ends()) {
            return Mtu.isValid(payload) ? null : Rule.PAYLOAD_NOT_MTU;
        }
        if (payload > opcode.maxPayload(Mtu.MAX)) {
            return opcode.isSegmented() ? Rule.PAYLOAD_EXCEEDS_MTU : Rule.PAYLOAD_FORBIDDEN;
        }
        return payload < opcode.minPayload(Mtu.MAX) ? Rule.LAST_PACKET_EMPTY : null;
    }

    private static @Nullable Rule brokenByExtendedHeaders(Packet packet, Opcode opcode) {
        Kind kind = opcode.kind();
        if (!Syndrome.isAck(packet.syndrome()) && kind.isResponse()) {
            if (Syndrome.isReserved(packet.syndrome())) {
                return Rule.SYNDROME_RESERVED;
            }
            return kind != Kind.ACKNOWLEDGE ? Rule.NAK_IN_DATA_RESPONSE : null;
        }
        if (kind == Kind.FLUSH) {
            return packet.word > 1 ? Rule.FLUSH_SELECTIVITY_RESERVED : null;
        }
        if (packet.dmaLength() > LONGEST_MESSAGE) {
            return Rule.MESSAGE_TOO_LONG;
        }
        if (kind == Kind.WRITE && opcode.position().starts()) {
            boolean fits = opcode.position().ends()
                    ? packet.dmaLength() == packet.payloadLength
                    : packet.dmaLength() > packet.payloadLength;
            return fits ? null : Rule.WRITE_LENGTH_MISMATCH;
        }
        boolean atomic = kind == Kind.ATOMIC || kind == Kind.ATOMIC_WRITE;
        return atomic && (packet.address & 7) != 0 ? Rule.ATOMIC_MISALIGNED : null;
    }

    /** Without the ICRCs, a frame of twice a packet's length or more cannot be told from two packets. */
    private static boolean mayBeSeveralPackets(Packet packet, Rule broken) {
        int shortest = PacketView.BTH_LENGTH + Icrc.LENGTH;
        return switch (broken) {
            case PAYLOAD_EXCEEDS_MTU -> true;
            case PAYLOAD_NOT_MTU -> packet.payloadLength >= Mtu.MIN + shortest;
            case PAYLOAD_FORBIDDEN, ATOMIC_WRITE_LENGTH -> packet.payloadLength >= shortest;
            case WRITE_LENGTH_MISMATCH -> packet.payloadLength >= packet.dmaLength() + shortest;
            case CM_MALFORMED -> packet.payloadLength > CmMessage.LENGTH;
            default -> false;
        };
    }
}
