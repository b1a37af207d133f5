package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.script.Field;

/** One line about a packet, with its PSN counted from a base so that it reads like the script. */
public final class PacketText {
    /** As a base: the PSN as it is on the wire. */
    static final int ABSOLUTE = Integer.MIN_VALUE;

    private PacketText() {}

    public static String of(PacketView packet, int basePsn) {
        if (!packet.isComplete()) {
            return packet.opcode() + ", cut short";
        }
        Opcode opcode = packet.opcode();
        String name = opcode.kind() == Kind.ACKNOWLEDGE ? Syndrome.describe(packet.syndrome()) : opcode.toString();
        StringBuilder text = new StringBuilder(name)
                .append(", psn ")
                .append(basePsn == ABSOLUTE ? packet.psn() : Psn.distance(basePsn, packet.psn()));
        if (opcode.has(Header.RETH) || opcode.has(Header.ATOMIC_ETH)) {
            text.append(String.format(", va 0x%x, rkey 0x%x", packet.virtualAddress(), packet.remoteKey()));
        }
        if (opcode.has(Header.RETH)) {
            text.append(", length ").append(packet.dmaLength());
        }
        if (opcode.has(Header.ATOMIC_ETH)) {
            String operand = Field.OPERAND.id(opcode.operation());
            text.append(String.format(", %s 0x%x, compare 0x%x", operand, packet.swapOrAdd(), packet.compare()));
        }
        if (opcode.has(Header.IMM_DT)) {
            text.append(String.format(", imm 0x%x", packet.immediate()));
        }
        if (opcode.has(Header.IETH)) {
            text.append(String.format(", rkey 0x%x", packet.invalidateKey()));
        }
        if (opcode.has(Header.ATOMIC_ACK_ETH)) {
            text.append(String.format(", value 0x%x", packet.originalValue()));
        }
        if (opcode.has(Header.AETH)) {
            text.append(", msn ").append(packet.msn());
        }
        if (packet.payloadLength() > 0 || opcode.isSegmented() || opcode.kind() == Kind.READ_RESPONSE) {
            text.append(", ").append(packet.payloadLength()).append(" bytes");
        }
        return text.toString();
    }
}
