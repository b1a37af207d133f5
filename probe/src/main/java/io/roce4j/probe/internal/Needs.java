package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a packet or a request asks of a target. */
public final class Needs {
    private Needs() {}

    /** The parts of the protocol that a step uses. */
    public static Set<Need> of(Step step) {
        Opcode opcode = step.reliableOpcode();
        Kind kind = opcode.kind();
        long length = step.get(opcode.has(Header.RETH) && step.has(Field.LENGTH) ? Field.LENGTH : Field.BYTES);
        boolean odd = kind != Kind.ATOMIC && length <= Step.MOST_BYTES && (length | step.get(Field.BYTES)) % 4 != 0;
        Set<Need> needs = EnumSet.allOf(Need.class);
        needs.removeIf(need -> !switch (need) {
            case SEND, READ, ATOMIC -> kind.name().equals(need.name());
            case EXTENDED -> kind == Kind.FLUSH || kind == Kind.ATOMIC_WRITE;
            case IMMEDIATE -> opcode.has(Header.IMM_DT) || opcode.has(Header.IETH);
            case EMPTY ->
                length == 0 && (opcode.isSegmented() ? opcode.position() == Position.ONLY : kind == Kind.READ);
            case PADDING -> odd || step.is(Field.PAD);
            case NAKS -> kind == Kind.ACKNOWLEDGE && !Syndrome.isAck(step.syndrome());
            case ICRC -> step.is(Field.BAD_ICRC);
            default -> false;
        });
        return needs;
    }

    /**
     * What the user has to allow before a kernel gets these bytes, which can reach unguarded code in Linux rxe.
     * Invalidating a free window does not show in them, so its sender checks that.
     */
    public static @Nullable Need hazardOf(PacketView packet) {
        if (!packet.isComplete()) {
            return Need.DANGEROUS;
        }
        Opcode opcode = packet.opcode();
        Transport transport = opcode.transport();
        boolean known = transport == Transport.RC || transport == Transport.UC || transport == Transport.UD;
        boolean reth = opcode.has(Header.RETH);
        long start = reth || opcode.has(Header.ATOMIC_ETH) ? packet.virtualAddress() : 0;
        boolean wraps = Long.compareUnsigned(start + (reth ? packet.dmaLength() : Long.BYTES), start) < 0;
        // Linux 6.1 skips the key check of an empty WRITE, and then copies the payload to a null region.
        boolean unchecked =
                opcode.kind() == Kind.WRITE && reth && packet.dmaLength() == 0 && packet.payloadLength() > 0;
        if (!known || !opcode.isDefined() || wraps || unchecked) {
            return Need.DANGEROUS;
        }
        // These two are undefined opcodes to Linux 6.1, and nothing on the wire tells a peer's version.
        if (opcode.kind() == Kind.FLUSH || opcode.kind() == Kind.ATOMIC_WRITE) {
            return packet.payloadLength() == opcode.maxPayload(0) ? Need.EXTENDED : Need.DANGEROUS;
        }
        return null;
    }
}
