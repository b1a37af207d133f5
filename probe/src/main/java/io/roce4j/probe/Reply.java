package io.roce4j.probe;

import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Script} expects next: one packet, silence, or any of several. PSNs and MSNs count from the start of the
 * case. It is immutable.
 */
public final class Reply {
    private static final int ANY = -1;

    private enum Form {
        SILENCE,
        ACK,
        RNR_NAK,
        NAK,
        ATOMIC_ACK,
        OTHER
    }

    /** A further demand on a packet, and its words for messages. */
    record Field(String text, BiPredicate<PacketView, Connection> test) {}

    /** The detail is a NAK's syndrome, an RNR NAK's timer an atomic's original value, or another packet's opcode. */
    private record Option(Form form, int psn, long detail, int msn, List<Field> fields) {
        boolean matches(PacketView packet, Connection connection) {
            Operation operation = form == Form.ATOMIC_ACK ? Operation.ATOMIC_ACKNOWLEDGE : Operation.ACKNOWLEDGE;
            boolean rightShape = form == Form.OTHER
                    ? packet.opcode().code() == detail
                    : packet.opcode() == operation.on(Transport.RC) && packet.payloadLength() == 0;
            if (!rightShape
                    || !fields.stream().allMatch(field -> field.test().test(packet, connection))
                    || packet.psn() != Psn.add(connection.firstPsn(), psn)
                    || (msn != ANY && packet.msn() != Psn.add(connection.firstMsn(), msn))) {
                return false;
            }
            int syndrome = packet.opcode().has(Header.AETH) ? packet.syndrome() : Syndrome.ACK;
            return switch (form) {
                case SILENCE -> false;
                case OTHER -> true;
                case ACK -> Syndrome.isAck(syndrome);
                case RNR_NAK -> detail == ANY ? Syndrome.isRnrNak(syndrome) : syndrome == Syndrome.rnrNak((int) detail);
                case NAK -> syndrome == detail;
                case ATOMIC_ACK -> Syndrome.isAck(syndrome) && packet.originalValue() == detail;
            };
        }

        String describe(int firstMsn) {
            String name = switch (form) {
                case SILENCE -> "silence";
                case OTHER -> Opcode.of((int) detail).toString();
                case ACK -> "ACK";
                case RNR_NAK -> detail == ANY ? "RNR NAK" : Syndrome.describe(Syndrome.rnrNak((int) detail));
                case NAK -> Syndrome.describe((int) detail);
                case ATOMIC_ACK -> "Atomic Acknowledge, value 0x" + Long.toHexString(detail);
            };
            return form == Form.SILENCE
                    ? name
                    : "[" + name + ", psn " + psn + (msn == ANY ? "" : ", msn " + Psn.add(firstMsn, msn))
                            + fields.stream().map(field -> ", " + field.text()).collect(Collectors.joining()) + "]";
        }
    }

    private final List<Option> options;

    private Reply(List<Option> options) {
        this.options = options;
    }

    private static Reply of(Form form, int psn, long detail) {
        return new Reply(List.of(new Option(form, psn, detail, ANY, List.of())));
    }

    /** No packet, though the target has had the time to send one. */
    public static Reply silence() {
        return of(Form.SILENCE, 0, ANY);
    }

    /** An ACK with any credit code. */
    public static Reply ack(int psn) {
        return of(Form.ACK, psn, ANY);
    }

    /** An Atomic Acknowledge that carries {@code original}. */
    public static Reply atomicAck(int psn, long original) {
        return of(Form.ATOMIC_ACK, psn, original);
    }

    /** An RNR NAK with any timer. */
    public static Reply rnrNak(int psn) {
        return of(Form.RNR_NAK, psn, ANY);
    }

    /** NAK 0x60. */
    public static Reply sequenceNak(int psn) {
        return of(Form.NAK, psn, Syndrome.NAK_SEQUENCE);
    }

    /** NAK 0x61. */
    public static Reply invalidRequest(int psn) {
        return of(Form.NAK, psn, Syndrome.NAK_INVALID_REQUEST);
    }

    /** NAK 0x62. */
    public static Reply accessError(int psn) {
        return of(Form.NAK, psn, Syndrome.NAK_REMOTE_ACCESS);
    }

    /** NAK 0x63. */
    public static Reply operationalError(int psn) {
        return of(Form.NAK, psn, Syndrome.NAK_REMOTE_OPERATION);
    }

    /** Also requires that {@code messages} have been executed since the case began. */
    public Reply msn(int messages) {
        return each(option -> new Option(option.form(), option.psn(), option.detail(), messages, option.fields()));
    }

    /** Also requires this timer code of an RNR NAK. */
    public Reply timer(int code) {
        return each(option -> option.form() == Form.RNR_NAK
                ? new Option(Form.RNR_NAK, option.psn(), code, option.msn(), option.fields())
                : option);
    }

    /** Accepts {@code other} too. */
    public Reply or(Reply other) {
        return new Reply(Stream.concat(options.stream(), other.options.stream()).toList());
    }

    /** Any packet with this opcode. */
    static Reply packet(Opcode opcode, int psn) {
        return of(Form.OTHER, psn, opcode.code());
    }

    static Reply nak(int psn, int syndrome) {
        return of(Form.NAK, psn, syndrome);
    }

    Reply with(Field field) {
        return each(option -> new Option(
                option.form(),
                option.psn(),
                option.detail(),
                option.msn(),
                Stream.concat(option.fields().stream(), Stream.of(field)).toList()));
    }

    /** The lowest PSN of the requests that are expected, or null if none is. */
    @Nullable
    Integer firstRequestPsn() {
        return options.stream()
                .filter(option -> option.form() == Form.OTHER
                        && Opcode.of((int) option.detail()).kind().isRequest())
                .map(Option::psn)
                .min(Integer::compare)
                .orElse(null);
    }

    private Reply each(UnaryOperator<Option> change) {
        return new Reply(options.stream().map(change).toList());
    }

    boolean allowsSilence() {
        return options.stream().anyMatch(option -> option.form() == Form.SILENCE);
    }

    boolean matches(PacketView packet, Connection connection) {
        return options.stream().anyMatch(option -> option.matches(packet, connection));
    }

    String describe(Connection connection) {
        return options.stream()
                .map(option -> option.describe(connection.firstMsn()))
                .collect(Collectors.joining(" or "));
    }
}
