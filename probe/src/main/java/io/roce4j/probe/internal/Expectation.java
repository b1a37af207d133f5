package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Step;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares a packet with a step that expects one. A field that the step leaves out may have any value. */
public final class Expectation {
    private static final Field[] COMPARED = {
        Field.PSN, Field.BYTES, Field.LENGTH, Field.AT, Field.VA, Field.RKEY, Field.OPERAND, Field.COMPARE, Field.IMM,
                Field.INVALIDATE,
        Field.MSN, Field.TIMER, Field.CREDITS, Field.VALUE, Field.DATA, Field.ACKREQ, Field.SE, Field.MIGREQ, Field.PAD,
                Field.PKEY
    };

    private Expectation() {}

    /** A READ response. If {@code resumed}, it may go on with the message: rxe continues where qib starts over. */
    public static Step readResponse(int psn, Position position, int size, boolean resumed) {
        Step step = Step.expect(PacketNames.readResponse(position), psn).set(Field.BYTES, size);
        return resumed && position.starts()
                ? step.or(readResponse(psn, Position.of(false, position.ends()), size, false))
                : step;
    }

    /** Throws unless the packet, or silence if it is null, is one of the step's alternatives. */
    public static void check(Step expected, @Nullable PacketView packet, Connection connection) {
        Field differing = null;
        Step nearest = expected;
        for (Step option = expected; option != null; option = option.alternative) {
            Field field = packet == null
                    ? option.has(Field.OPERATION) ? Field.OPERATION : null
                    : difference(option, packet, connection);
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
        String found = differing == Field.DATA
                ? HexFormat.of().formatHex(packet.payload())
                : text(differing, valueOf(differing, packet, nearest, connection), nearest, connection);
        throw new Violation(
                Harm.ILLEGAL_REPLY,
                both + ": " + name + " is " + found + ", not "
                        + text(differing, nearest.get(differing), nearest, connection),
                name + (packet.opcode().kind().isRequest() ? " in a request" : " in a response"));
    }

    /** The first field that differs: {@link Field#OPERATION} for another kind of packet, and null for none. */
    public static @Nullable Field difference(Step expected, PacketView packet, Connection connection) {
        Opcode opcode = packet.opcode();
        if (!expected.has(Field.OPERATION)
                || opcode != expected.opcode(connection.type)
                || (opcode.has(Header.AETH) && !isKindOfAnswer(expected, packet))) {
            return Field.OPERATION;
        }
        for (Field field : COMPARED) {
            long unlike = expected.has(field) ? expected.get(field) ^ valueOf(field, packet, expected, connection) : 0;
            if ((field == Field.PSN || field == Field.MSN
                            ? unlike & Psn.MASK
                            : field.isOf32Bits() ? (int) unlike : unlike)
                    != 0) {
                return field;
            }
        }
        return null;
    }

    private static boolean isKindOfAnswer(Step expected, PacketView packet) {
        int syndrome = packet.syndrome();
        return (packet.opcode().kind() == Kind.READ_RESPONSE || packet.payloadLength() == 0)
                && (expected.has(Field.SYNDROME)
                        ? syndrome == expected.syndrome()
                        : expected.is(Field.RNR) ? Syndrome.isRnrNak(syndrome) : Syndrome.isAck(syndrome));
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

    private static String text(Field field, long value, Step step, Connection connection) {
        return field == Field.DATA
                ? HexFormat.of().formatHex(step.data)
                : field.text(field == Field.MSN ? Psn.add(connection.firstMsn, (int) value) : value);
    }

    public static String describe(Step expected, Connection connection) {
        StringJoiner options = new StringJoiner(" or ");
        for (Step step : expected.options()) {
            StringJoiner parts = new StringJoiner(", ", "[", "]");
            parts.add(
                    step.operation() != Operation.ACKNOWLEDGE
                            ? step.opcode(connection.type).toString()
                            : step.has(Field.SYNDROME)
                                    ? Syndrome.describe(step.syndrome())
                                    : step.is(Field.RNR) ? "RNR NAK" : "ACK");
            for (Field field : Stream.of(COMPARED).filter(step::has).toList()) {
                String value = text(field, step.get(field), step, connection);
                parts.add(field == Field.BYTES ? value + " bytes" : field.id(step.operation()) + " " + value);
            }
            options.add(step.has(Field.OPERATION) ? parts.toString() : "silence");
        }
        return options.toString();
    }
}
