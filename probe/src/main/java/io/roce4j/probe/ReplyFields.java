package io.roce4j.probe;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.Work;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Value;
import io.roce4j.probe.internal.script.Words;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** Makes an expectation from the fields of its line. A field that is left out may have any value. */
final class ReplyFields {
    private final Words words;
    private Reply reply;

    private ReplyFields(Words words, Reply reply) {
        this.words = words;
        this.reply = reply;
    }

    static Reply reply(Value name, Words words, Transport transport, int psn) {
        Operation plain = name.choice(PacketNames.OPERATIONS);
        if (plain == Operation.CNP) {
            throw name.error("a CNP may come at any time, and is never judged");
        }
        Optional<Value> immediate = words.field("imm");
        Optional<Value> invalidated = immediate.isPresent() ? Optional.empty() : words.field("invalidate");
        Opcode opcode = immediate
                .map(value -> PacketNames.with(Header.IMM_DT, plain, value))
                .or(() -> invalidated.map(value -> PacketNames.with(Header.IETH, plain, value)))
                .orElse(plain)
                .on(transport);
        ReplyFields fields = new ReplyFields(words, shape(name.word(), words, opcode, psn));
        immediate.ifPresent(value -> fields.demand("imm", value, value.bits(32), PacketView::immediate));
        invalidated.ifPresent(value -> fields.demand("invalidate", value, value.bits(32), PacketView::invalidateKey));
        fields.baseHeader();
        fields.extensionHeaders(opcode);
        return fields.reply;
    }

    private static Reply shape(String name, Words words, Opcode opcode, int psn) {
        if (name.equals("rnr-nak")) {
            return words.field("timer")
                    .map(code -> Reply.rnrNak(psn).timer(code.bits(5)))
                    .orElse(Reply.rnrNak(psn));
        }
        if (opcode.kind() == Kind.ACKNOWLEDGE) {
            Integer nak = PacketNames.NAKS.get(name);
            return nak != null
                    ? Reply.nak(psn, nak)
                    : words.field("syndrome")
                            .map(value -> Reply.nak(psn, value.bits(8)))
                            .orElse(Reply.ack(psn));
        }
        Reply packet = Reply.packet(opcode, psn);
        if (opcode.kind() == Kind.ATOMIC_ACKNOWLEDGE) {
            return words.field("value")
                    .map(value -> Reply.atomicAck(psn, value.number()))
                    .orElse(packet);
        }
        return packet;
    }

    private void baseHeader() {
        bits("bytes", 16, PacketView::payloadLength);
        bits("pad", 2, PacketView::padCount);
        bits("pkey", 16, PacketView::partitionKey);
        bits("ackreq", 1, packet -> packet.ackRequest() ? 1 : 0);
        bits("se", 1, packet -> packet.solicited() ? 1 : 0);
        bits("migreq", 1, packet -> packet.migrationRequest() ? 1 : 0);
        words.field("data").ifPresent(value -> {
            byte[] bytes = value.hex();
            reply = reply.with(new Reply.Field(
                    "data " + value.text(), (packet, connection) -> Arrays.equals(packet.payload(), bytes)));
        });
    }

    private void extensionHeaders(Opcode opcode) {
        if (opcode.has(Header.AETH)) {
            words.field("msn").ifPresent(value -> reply = reply.msn(value.bits(24)));
            bits("credits", 16, packet -> Syndrome.isAck(packet.syndrome()) ? Syndrome.credits(packet.syndrome()) : -1);
        }
        if (opcode.has(Header.RETH)) {
            words.field("length").ifPresent(value -> demand("length", value, value.number(), PacketView::dmaLength));
        }
        if (opcode.has(Header.RETH) || opcode.has(Header.ATOMIC_ETH)) {
            words.field("at")
                    .ifPresent(value -> demand(
                            "at", value, value.number(), packet -> packet.virtualAddress() - Work.REMOTE_ADDRESS));
        }
    }

    private void bits(String name, int width, ToLongFunction<PacketView> getter) {
        words.field(name).ifPresent(value -> demand(name, value, value.bits(width), getter));
    }

    private void demand(String name, Value written, long wanted, ToLongFunction<PacketView> getter) {
        reply = reply.with(new Reply.Field(
                name + " " + written.text(), (packet, connection) -> getter.applyAsLong(packet) == wanted));
    }
}
