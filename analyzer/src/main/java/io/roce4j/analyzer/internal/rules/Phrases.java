package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Kind;
import org.jspecify.annotations.Nullable;

/** Requests as findings name them. */
final class Phrases {
    private Phrases() {}

    static String nameOf(Kind kind) {
        return kind == Kind.ATOMIC ? "atomic" : kind.isRequest() ? kind.name().replace('_', ' ') : "request";
    }

    /** Such as "the WRITE of 64 bytes in frame 9 (PSN 100)". */
    static String of(Message message) {
        return of(message, message.frame(), message.psn());
    }

    /** The same, for one packet of the message. */
    static String of(Message message, long frame, int psn) {
        Kind kind = message.kind();
        boolean sized =
                kind == Kind.SEND ? message.isWhole() && message.ends() : message.isStartKnown() && kind != Kind.ATOMIC;
        return "the " + nameOf(kind) + (sized ? " of " + Words.count(message.size(), "byte") : "") + " in frame "
                + frame + " (PSN " + psn + ")";
    }

    /** What a NAK refuses; {@code packet} is the latest sending of its PSN. */
    static String refusedBy(Packet nak, @Nullable Message message, @Nullable Sighting packet) {
        if (message == null) {
            return "the request with PSN " + nak.psn();
        }
        return packet == null || nak.psn() == message.psn() ? of(message) : of(message, packet.frame(), packet.psn());
    }
}
