package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Step;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares a packet with a step that expects one. A field that the step leaves out may have any value. */
public final class Expectation {
    private static final Field[] COMPARED = Field.named(
                    "psn bytes length at va rkey operand compare imm invalidate msn timer credits value data ackreq se migreq pad pkey")
            .toArray(Field[]::new);

    private Expectation() {}

    /** A READ response. If {@code resumed}, it may go on with the message: rxe continues where qib starts over. */
    public static Step readResponse(int psn, Position position, int size, boolean resumed) {
        Step step = Step.expect(PacketNames.at(position, Operation.READ_RESPONSE_ONLY), psn)
                .set(Field.BYTES, size);
        Position continued = Position.of(false, position.ends());
        return resumed && position.starts() ? step.or(readResponse(psn, continued, size, false)) : step;
    }

    /** Checks all the responses that a {@code < read-data} step expects, which are fetched by their number. */
    public static void checkRead(
            Step read, Connection qp, int mtu, ExpectedMemory memory, IntFunction<@Nullable PacketView> responses) {
        int length = read.integer(Field.BYTES);
        for (int i = 0, count = Mtu.packets(length, mtu); i < count; i++) {
            PacketView packet = responses.apply(i);
            Position position = Position.of(i == 0, i == count - 1);
            int size = Math.min(mtu, length - i * mtu);
            check(readResponse(read.integer(Field.PSN) + i, position, size, read.is(Field.RESUMED)), packet, qp);
            byte[] payload = Objects.requireNonNull(packet).payload();
            memory.checkSent(read.integer(Field.AT) + i * mtu, payload, "a READ response");
        }
    }

    /** Throws unless the packet, or silence if it is null, is one of the step's alternatives. */
    public static void check(Step expected, @Nullable PacketView packet, Connection connection) {
        Field differing = null;
        Step nearest = expected;
        for (Step option = expected; option != null; option = option.alternative) {
            Field field = difference(option, packet, connection);
            if (field == null) {
                return;
            }
            if (differing == null && field != Field.OPERATION) {
                differing = field;
                nearest = option;
            }
        }
        String start = "expected " + describe(expected, connection) + ", got ";
        if (packet == null) {
            throw new Violation(Harm.MISSING_REPLY, start + "silence", start.replaceAll(", [^]]*]", "]") + "silence");
        }
        String both = start + "[" + PacketText.of(packet, connection.firstPsn) + "]";
        if (differing == null) {
            throw new Violation(Harm.ILLEGAL_REPLY, both, both.replaceAll(", psn[^]]*]", "]"));
        }
        String name = differing.id(nearest.operation());
        String found = text(differing, valueOf(differing, packet, nearest, connection), packet.payload(), connection);
        String wanted = text(differing, nearest.get(differing), nearest.data, connection);
        String signature = name + (nearest.isRequest() ? " in a request" : " in a response");
        throw new Violation(Harm.ILLEGAL_REPLY, both + ": " + name + " is " + found + ", not " + wanted, signature);
    }

    /** The first field that differs: {@link Field#OPERATION} for another kind of packet, and null for none. */
    public static @Nullable Field difference(Step expected, @Nullable PacketView packet, Connection connection) {
        if (packet == null || !expected.has(Field.OPERATION)) {
            return packet == null && !expected.has(Field.OPERATION) ? null : Field.OPERATION;
        }
        if (packet.opcode() != expected.opcode(connection.type) || !isKindOfAnswer(expected, packet)) {
            return Field.OPERATION;
        }
        for (Field field : COMPARED) {
            if (expected.has(field)
                    && field.cut(expected.get(field) ^ valueOf(field, packet, expected, connection)) != 0) {
                return field;
            }
        }
        return null;
    }

    private static boolean isKindOfAnswer(Step expected, PacketView packet) {
        if (!packet.opcode().has(Header.AETH)) {
            return true;
        }
        int syndrome = packet.syndrome();
        boolean anyOfKind = expected.is(Field.RNR) ? Syndrome.isRnrNak(syndrome) : Syndrome.isAck(syndrome);
        return (packet.opcode().kind() == Kind.READ_RESPONSE || packet.payloadLength() == 0)
                && (expected.has(Field.SYNDROME) ? syndrome == expected.syndrome() : anyOfKind);
    }

    private static long valueOf(Field field, PacketView packet, Step expected, Connection connection) {
        return switch (field) {
            case PSN -> Psn.distance(connection.firstPsn, packet.psn());
            case MSN -> packet.msn() - connection.firstMsn;
            case BYTES -> packet.payloadLength();
            case LENGTH -> packet.dmaLength();
            case AT -> packet.virtualAddress() - connection.address;
            case VA -> packet.virtualAddress();
            case RKEY -> packet.remoteKey();
            case OPERAND -> packet.swapOrAdd();
            case COMPARE -> packet.compare();
            case IMM -> packet.immediate();
            case INVALIDATE -> packet.invalidateKey();
            case TIMER -> packet.syndrome() & 0x1F;
            case CREDITS -> Syndrome.isAck(packet.syndrome()) ? Syndrome.credits(packet.syndrome()) : -1;
            case VALUE -> packet.originalValue();
            case DATA -> Arrays.equals(packet.payload(), expected.data) ? 1 : 0;
            case ACKREQ -> packet.ackRequest() ? 1 : 0;
            case SE -> packet.solicited() ? 1 : 0;
            case MIGREQ -> packet.migrationRequest() ? 1 : 0;
            case PAD -> packet.padCount();
            default -> packet.partitionKey();
        };
    }

    private static String text(Field field, long value, byte[] data, Connection connection) {
        long shown = field == Field.MSN ? Psn.add(connection.firstMsn, (int) value) : value;
        return field == Field.DATA ? HexFormat.of().formatHex(data) : field.text(shown);
    }

    public static String describe(Step expected, Connection connection) {
        StringJoiner options = new StringJoiner(" or ");
        for (Step step : expected.options()) {
            StringJoiner parts = new StringJoiner(", ", "[", "]");
            String answer = step.has(Field.SYNDROME)
                    ? Syndrome.describe(step.syndrome())
                    : step.is(Field.RNR) ? "RNR NAK" : "ACK";
            parts.add(
                    step.operation() == Operation.ACKNOWLEDGE
                            ? answer
                            : step.opcode(connection.type).toString());
            for (Field field : Stream.of(COMPARED).filter(step::has).toList()) {
                String value = text(field, step.get(field), step.data, connection);
                parts.add(field == Field.BYTES ? value + " bytes" : field.id(step.operation()) + " " + value);
            }
            options.add(step.has(Field.OPERATION) ? parts.toString() : "silence");
        }
        return options.toString();
    }
}
