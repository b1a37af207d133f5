package io.roce4j.analyzer.internal.upper;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import org.jspecify.annotations.Nullable;

/** The role of a packet of a SEND, WRITE or READ. */
record PacketRole(Claim claim, Span span, Fragment packet) implements FrameRole {
    @Override
    public long frame() {
        return packet.frame;
    }

    @Override
    public String layer() {
        return claim.layer;
    }

    @Override
    public boolean isBorneOut() {
        return claim.evidence.isBorneOut();
    }

    @Override
    public Part part() {
        return switch (packet.opcode.kind()) {
            case SEND -> span.fromHost ? Part.FROM_HOST : Part.FROM_TARGET;
            case READ -> Part.READ_REQUEST;
            case WRITE -> Part.WRITE;
            default -> Part.READ_RESPONSE;
        };
    }

    @Override
    public int psn() {
        return (int) packet.position & Psn.MASK;
    }

    @Override
    public long offset() {
        Offer meant = span.stray == null ? null : span.stray.offer();
        return span.offsetOf(packet) + (meant == null ? span.offset : meant.offset + span.address - meant.address);
    }

    @Override
    public boolean startsMessage() {
        return span.startsMessage && packet.position == span.first && packet.opcode.kind() != Kind.READ;
    }

    /** A stray transfer names a command only by a key that was that command's alone. */
    @Override
    public @Nullable TrackedCommand command() {
        Offer meant = span.stray == null ? null : span.stray.offer();
        return meant != null && meant.command.hasOwnKeys() ? meant.command : span.command;
    }

    @Override
    public long nanosSinceCommand() {
        TrackedCommand command = command();
        return command == null ? 0 : packet.time - command.capsule.startTime;
    }
}
