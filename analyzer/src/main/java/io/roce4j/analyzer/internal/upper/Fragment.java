package io.roce4j.analyzer.internal.upper;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import org.jspecify.annotations.Nullable;

/** What is needed of one request or READ response, which may have to wait for its turn. */
final class Fragment {
    private static final int OWN_BYTES = 160;

    final long position;
    final Opcode opcode;
    final long frame;
    final long time;
    final boolean clocked;
    final int length;
    final int key;
    final long address;
    final long dmaLength;

    /** The other direction's highest position that its sender had acknowledged before it. */
    final long follows;

    /** When the capture first showed a later position, if that was before this one came. */
    long missedSince = Long.MAX_VALUE;

    long resentAt = Long.MIN_VALUE;

    /** From the allowance, while it is held. */
    int drawn;

    private @Nullable Packet lent;
    private ByteBuf kept = Unpooled.EMPTY_BUFFER;

    Fragment(Packet packet, long position, long follows) {
        this.position = position;
        this.follows = follows;
        opcode = packet.opcode();
        frame = packet.frame();
        time = packet.time();
        clocked = packet.is(Packet.CLOCKED);
        length = packet.payloadLength();
        key = opcode.has(Header.IETH) ? packet.word() : packet.remoteKey();
        address = packet.address();
        dmaLength = packet.dmaLength();
        lent = packet;
    }

    boolean starts() {
        return opcode.position().starts();
    }

    boolean ends() {
        return opcode.position().ends();
    }

    ByteBuf payload() {
        return lent != null ? lent.payload() : kept;
    }

    /** Copies what a layer may read, and returns the memory that it now takes. */
    int keep() {
        if (lent != null && (opcode.kind() == Kind.SEND || starts())) {
            kept = Unpooled.copiedBuffer(lent.payload());
        }
        lent = null;
        return OWN_BYTES + kept.readableBytes();
    }
}
