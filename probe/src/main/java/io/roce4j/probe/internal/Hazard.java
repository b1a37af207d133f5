package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import org.jspecify.annotations.Nullable;

/** Packets that go to a remote peer only when the user asks. Both can reach unguarded code in Linux rxe. */
public enum Hazard {
    DANGEROUS(Need.DANGEROUS),
    /** FLUSH and ATOMIC WRITE are undefined opcodes to Linux 6.1, and nothing on the wire tells a peer's version. */
    EXTENDED(Need.EXTENDED);

    private final Need need;

    Hazard(Need need) {
        this.need = need;
    }

    public Need need() {
        return need;
    }

    /** The hazard that the packet's bytes show. Invalidating a free window does not show, so its sender checks that. */
    public static @Nullable Hazard of(PacketView packet) {
        if (!packet.isComplete()) {
            return DANGEROUS;
        }
        Opcode opcode = packet.opcode();
        Transport transport = opcode.transport();
        boolean known = transport == Transport.RC || transport == Transport.UC || transport == Transport.UD;
        if (!known || !opcode.isDefined() || wraps(packet)) {
            return DANGEROUS;
        }
        // Linux 6.1 skips the key check of an empty WRITE, and then copies the payload to a null region.
        if (opcode.kind() == Kind.WRITE
                && opcode.has(Header.RETH)
                && packet.dmaLength() == 0
                && packet.payloadLength() > 0) {
            return DANGEROUS;
        }
        if (opcode.kind() == Kind.FLUSH || opcode.kind() == Kind.ATOMIC_WRITE) {
            return packet.payloadLength() == opcode.maxPayload(0) ? EXTENDED : DANGEROUS;
        }
        return null;
    }

    private static boolean wraps(PacketView packet) {
        boolean reth = packet.opcode().has(Header.RETH);
        if (!reth && !packet.opcode().has(Header.ATOMIC_ETH)) {
            return false;
        }
        long start = packet.virtualAddress();
        return Long.compareUnsigned(start + (reth ? packet.dmaLength() : Long.BYTES), start) < 0;
    }
}
