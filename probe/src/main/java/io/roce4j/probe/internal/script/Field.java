package io.roce4j.probe.internal.script;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.probe.Key;
import io.roce4j.probe.Need;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import java.math.BigDecimal;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** What a step may state. Every value is a number: a choice is an index, a list a set of bits, and a flag 1. */
public enum Field {
    // A step has room for 128.
    OPERATION(Form.OTHER),
    QP(0, 3),
    AHEAD(Integer.MIN_VALUE, Integer.MAX_VALUE),
    KEY_SLOT(0, 7),
    AT(Long.MIN_VALUE, Long.MAX_VALUE, Header.RETH, Header.ATOMIC_ETH),
    LENGTH(0, 0xFFFFFFFFL, Header.RETH),
    BYTES(0, Step.MOST_BYTES),
    PATTERN(0, Step.PATTERNS - 1),
    TRANSPORT(Form.CHOICE, QpType.values()),
    IMM(32, Header.IMM_DT),
    OPERAND(64, Header.ATOMIC_ETH),
    COMPARE(64, Header.ATOMIC_ETH),
    ACKREQ(0, 1),
    SE(0, 1),
    MIGREQ(0, 1),
    FECN(0, 1),
    PSN(-Psn.MASK, Psn.MASK),
    MSN(-Psn.MASK, Psn.MASK, Header.AETH),
    SYNDROME(8, Header.AETH),
    VALUE(64, Header.ATOMIC_ACK_ETH),
    SOURCE_QP(24, Header.DETH),
    QKEY(32, Header.DETH),
    SELECTIVITY(0, 3, Header.FETH),
    PLACEMENT(0, 15, Header.FETH),
    VA(64, Header.RETH, Header.ATOMIC_ETH),
    KEY(Form.CHOICE, Key.values()),
    RKEY(32, Header.RETH, Header.ATOMIC_ETH, Header.IETH),
    FLIP(32, Header.RETH, Header.ATOMIC_ETH, Header.IETH),
    PREVIOUS_KEY(Form.FLAG),
    INVALIDATE(32, Header.IETH),
    OPCODE(8),
    FILL(8),
    DATA(Form.OTHER),
    RNR(Form.FLAG),
    TIMER(0, 31),
    CREDITS(0, 0xFFFF, Header.AETH),
    BECN(0, 1),
    VERSION(0, 15),
    PKEY(16),
    RESERVED(13),
    PAD(0, 3),
    PADCNT(0, 3),
    CUT(1, Step.MOST_PAYLOAD),
    ICRC(32),
    BAD_ICRC(Form.FLAG),
    QPN(24),
    STRANGER("to-qp to-bystander"),
    TOS(8),
    TTL(8),
    IP_ID(16),
    SPORT(16),
    VLAN(16),
    LANDS(-Step.MOST_BYTES, Step.MOST_BYTES),
    MAY_LAND(-Step.MOST_BYTES, Step.MOST_BYTES),
    RECEIVE(0, Integer.MAX_VALUE),
    CONTINUED(Form.FLAG),
    RESUMED(Form.FLAG),
    AFTER(Form.TIME),
    WITHIN(Form.TIME),
    FOR(Form.TIME),
    OR_EARLIER(Form.FLAG),
    TIME(Form.TIME),
    LOCAL(0, Step.MOST_BYTES),
    UNSIGNALED(Form.FLAG),
    FENCE(Form.FLAG),
    SOLICITED(Form.FLAG),
    REQUEST(0, Integer.MAX_VALUE),
    NONE(Form.FLAG),
    RECEIVED(Form.FLAG),
    WRITTEN(Form.FLAG),
    FAILED(Form.FLAG),
    STATUS(Form.LIST, CompletionStatus.values()),
    INVALIDATED(Form.CHOICE, Key.values()),
    EVENT(Form.CHOICE, AsyncEvent.Type.values()),
    NEED(Form.LIST, Need.values()),
    STATE(Form.CHOICE, QpState.values()),
    REGION(0, 3),
    WINDOW(0, 2),
    PD(0, 1),
    /** In the order of {@link WindowType}. */
    TYPE("1 2a 2"),
    ACCESS(Form.LIST, Access.values()),
    MTU(0, 0xFFFF),
    FIRST_PSN(24),
    QP_ACCESS(Form.LIST, Access.values()),
    READ_DEPTH(0, 128),
    RNR_TIMER(0, 31),
    ACK_TIMEOUT(0, 31),
    RETRY_COUNT(0, 7),
    RNR_RETRY(0, 7),
    CQ_SIZE(1, 4096),
    REGION_LENGTH(1, Step.MOST_BYTES),
    REGION_ACCESS(Form.LIST, Access.values()),
    SRQ(Form.FLAG),
    RTR(Form.FLAG),
    REGION_IN_OTHER_PD(Form.FLAG),
    BIND_THROUGH_OTHER_QP(Form.FLAG),
    COUNT(1, 1000),
    REPEATS(Form.FLAG),
    TURNS(-1, 10_000),
    CONVERSATION(0, 3),
    MESSAGE(Form.CHOICE, CmType.values()),
    CHANGES(Form.OTHER),
    LENGTH_CHANGE(-CmMessage.LENGTH, CmMessage.LENGTH),
    ACTION("accept reject hold connect disconnect close-qp listen-again"),
    CHOICE(Integer.MIN_VALUE, Integer.MAX_VALUE);

    enum Form {
        NUMBER,
        HEX,
        TIME,
        FLAG,
        CHOICE,
        LIST,
        OTHER
    }

    final Form form;
    final long least;
    final long most;

    @SuppressWarnings("ImmutableEnumChecker") // an unmodifiable list
    final List<String> names;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<Header> headers;

    Field(Form form, long least, long most, Stream<String> names, Header... headers) {
        this.form = form;
        this.least = least;
        this.most = most;
        this.names = names.toList();
        this.headers = List.of(headers);
    }

    Field(long least, long most, Header... headers) {
        this(Form.NUMBER, least, most, Stream.of(), headers);
    }

    Field(int bits, Header... headers) {
        this(Form.HEX, bits == 64 ? Long.MIN_VALUE : 0, -1L >>> Math.max(1, 64 - bits), Stream.of(), headers);
    }

    Field(Form form, Enum<?>... choices) {
        this(form, 0, 0, Stream.of(choices).map(Field::wordFor));
    }

    Field(String choices) {
        this(Form.CHOICE, 0, 0, Stream.of(choices.split(" ")));
    }

    private static String wordFor(Enum<?> choice) {
        return Value.nameOf(choice).replaceFirst(choice instanceof Access ? "remote-|window-" : "^", "");
    }

    /** The name in a line about this operation. */
    public String id(Operation operation) {
        return this != OPERAND ? Value.nameOf(this) : operation == Operation.COMPARE_SWAP ? "swap" : "add";
    }

    /** Whether a packet with this opcode has a place for the field. Any SEND may be made a datagram. */
    public boolean fits(Opcode opcode) {
        List<Header> places = this == KEY ? RKEY.headers : headers;
        boolean datagram = places.contains(Header.DETH) && opcode.kind() == Kind.SEND;
        return places.isEmpty() || datagram || !Collections.disjoint(places, opcode.headers());
    }

    /** The fields with these names, between spaces. */
    public static List<Field> named(String names) {
        return Stream.of(names.toUpperCase(Locale.ROOT).replace('-', '_').split(" "))
                .map(Field::valueOf)
                .toList();
    }

    /** The bits of a value that count, since a step may hold a sequence number or a key with or without a sign. */
    public long cut(long value) {
        return most == Psn.MASK || most == 0xFFFFFFFFL ? value & most : value;
    }

    long numberOf(Value value) {
        return switch (form) {
            case TIME -> value.nanos();
            case CHOICE -> value.index(names);
            case LIST ->
                value.list().stream().map(each -> 1L << each.index(names)).reduce(0L, (a, b) -> a | b);
            case OTHER -> 1;
            default -> value.number(least, most);
        };
    }

    /** The value as a script spells it. */
    public String text(long value) {
        int zeros = value < 1_000_000 ? 3 : 6;
        return switch (form) {
            case HEX -> "0x" + Long.toHexString(cut(value));
            case TIME ->
                BigDecimal.valueOf(value, zeros).stripTrailingZeros().toPlainString() + (zeros == 3 ? "us" : "ms");
            case CHOICE -> names.get((int) value);
            case LIST -> {
                StringJoiner list = new StringJoiner(",").setEmptyValue("none");
                BitSet.valueOf(new long[] {value}).stream().forEach(bit -> list.add(names.get(bit)));
                yield list.toString();
            }
            default -> Long.toString(value);
        };
    }
}
