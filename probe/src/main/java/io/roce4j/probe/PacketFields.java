package io.roce4j.probe;

import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Value;
import io.roce4j.probe.internal.script.Words;
import io.roce4j.transport.QpType;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.ObjIntConsumer;

/** Makes a packet from the fields of its line. A field of a header that the packet lacks is a mistake. */
final class PacketFields {
    private final Words words;
    private Packet packet;

    private PacketFields(Words words, Packet packet) {
        this.words = words;
        this.packet = packet;
    }

    static Packet packet(Value name, Words words) {
        Operation plain = name.choice(PacketNames.OPERATIONS);
        Optional<Value> immediate = words.field("imm");
        Optional<Value> invalidated = immediate.isPresent() ? Optional.empty() : words.field("invalidate");
        Operation operation = immediate
                .map(value -> PacketNames.with(Header.IMM_DT, plain, value))
                .or(() -> invalidated.map(value -> PacketNames.with(Header.IETH, plain, value)))
                .orElse(plain);
        PacketFields fields = new PacketFields(
                words,
                switch (operation) {
                    case ATOMIC_WRITE -> Packet.atomicWrite();
                    case FLUSH -> Packet.flush(0);
                    case FETCH_ADD -> Packet.fetchAdd(number(words, "add"));
                    case COMPARE_SWAP -> Packet.compareSwap(number(words, "compare"), number(words, "swap"));
                    default -> Packet.of(operation);
                });
        immediate
                .map(value -> value.bits(32))
                .ifPresent(bits -> fields.packet = fields.packet.edit(builder -> builder.immediate(bits)));
        invalidated.ifPresent(value -> fields.packet = key(fields.packet, value));
        fields.payload();
        fields.extensionHeaders(name.word(), operation.on(Transport.RC).headers());
        fields.baseHeader();
        fields.frame();
        return fields.packet;
    }

    private void payload() {
        field("bytes", (old, value) -> old.payload(value.integer(0, Packet.MAX_PAYLOAD)));
        field("fill", (old, value) -> old.filledWith(value.bits(8)));
        field("data", (old, value) -> old.data(value.hex()));
    }

    private void extensionHeaders(String name, List<Header> headers) {
        if (headers.contains(Header.RETH) || headers.contains(Header.ATOMIC_ETH)) {
            field("at", (old, value) -> old.at(value.number()));
            field("va", (old, value) -> old.address(value.number()));
            field("key", PacketFields::key);
            field("rkey", PacketFields::key);
        }
        if (headers.contains(Header.RETH) || headers.contains(Header.ATOMIC_ETH) || headers.contains(Header.IETH)) {
            field("flip", (old, value) -> old.flipKey(value.bits(32)));
        }
        if (headers.contains(Header.RETH)) {
            field("length", (old, value) -> old.length(value.number(0, 0xFFFFFFFFL)));
        }
        if (headers.contains(Header.FETH)) {
            int selectivity = words.integer("selectivity", 0, 3, 0);
            int placement = words.integer("placement", 0, 15, 1);
            packet = packet.edit(builder -> builder.feth(selectivity, placement));
        }
        if (headers.contains(Header.AETH)) {
            packet = packet.syndrome(PacketNames.NAKS.getOrDefault(name, Syndrome.ACK));
            if (name.equals("rnr-nak")) {
                packet = packet.syndrome(Syndrome.rnrNak(words.integer("timer", 0, 31, 1)));
            } else if (!packet.isNak()) {
                field("credits", (old, value) -> old.syndrome(Syndrome.ack(value.bits(16))));
            }
            field("syndrome", (old, value) -> old.syndrome(value.bits(8)));
            field("msn", (old, value) -> old.msn(value.integer(-Psn.MASK, Psn.MASK)));
        }
        if (headers.contains(Header.ATOMIC_ACK_ETH)) {
            long original = number(words, "value");
            packet = packet.edit(builder -> builder.atomicAckEth(original));
        }
        if (packet.operation().kind() == Kind.SEND) {
            field("qkey", (old, value) -> old.flipQueueKey(value.bits(32) ^ QpSetup.QUEUE_KEY));
            field("source-qp", (old, value) -> old.sourceQp(value.bits(24)));
        }
    }

    private void baseHeader() {
        field("transport", (old, value) -> old.transport(value.choice(QpType.class)));
        field("opcode", (old, value) -> old.opcode(value.bits(8)));
        field("pad", (old, value) -> old.pad(value.bits(2)));
        field("qpn", (old, value) -> old.destinationQp(value.bits(24)));
        bits("padcnt", 2, PacketBuilder::padCount);
        bits("ackreq", 1, (builder, bit) -> builder.ackRequest(bit == 1));
        bits("se", 1, (builder, bit) -> builder.solicited(bit == 1));
        bits("migreq", 1, (builder, bit) -> builder.migrationRequest(bit == 1));
        bits("fecn", 1, (builder, bit) -> builder.fecn(bit == 1));
        bits("becn", 1, (builder, bit) -> builder.becn(bit == 1));
        bits("version", 4, PacketBuilder::version);
        bits("pkey", 16, PacketBuilder::partitionKey);
        bits("reserved", 13, (builder, both) -> builder.reserved(both >> 7, both & 0x7F));
        field("cut", (old, value) -> old.cutTo(value.integer(1, Packet.MAX_PAYLOAD)));
    }

    private void frame() {
        field(
                "icrc",
                (old, value) -> value.word().equals("bad")
                        ? old.badIcrc()
                        : framed(
                                old,
                                value.bits(32),
                                (headers, icrc) -> headers.icrc(right -> Integer.reverseBytes(icrc))));
        field("tos", (old, value) -> framed(old, value.bits(8), FrameBuilder::trafficClass));
        field("ttl", (old, value) -> framed(old, value.bits(8), FrameBuilder::hopLimit));
        field("ip-id", (old, value) -> framed(old, value.bits(16), FrameBuilder::identification));
        field("sport", (old, value) -> framed(old, value.bits(16), FrameBuilder::sourcePort));
        field(
                "vlan",
                (old, value) -> framed(old, value.bits(16), (headers, tag) -> headers.vlan(tag & 0xFFF, tag >> 13)));
    }

    private static Packet framed(Packet old, int value, ObjIntConsumer<FrameBuilder> setter) {
        return old.framing(headers -> setter.accept(headers, value));
    }

    private static Packet key(Packet old, Value value) {
        return value.text().matches("\\d.*") ? old.exactKey(value.bits(32)) : old.key(value.choice(Key.class));
    }

    private void bits(String name, int width, ObjIntConsumer<PacketBuilder> setter) {
        field(name, (old, value) -> {
            int bits = value.bits(width);
            return old.edit(builder -> setter.accept(builder, bits));
        });
    }

    private void field(String name, BiFunction<Packet, Value, Packet> change) {
        words.field(name).ifPresent(value -> packet = change.apply(packet, value));
    }

    private static long number(Words words, String name) {
        return words.field(name).map(Value::number).orElse(0L);
    }
}
