package io.roce4j.probe.internal.script;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmField;
import io.roce4j.probe.internal.Limits;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One line of a case or of a fuzz sequence, as data. Scripts, the Java builder and the fuzzer all make these. */
public final class Step {
    public static final int MOST_BYTES = 1 << 20;
    public static final int MOST_PAYLOAD = 2 * Mtu.MAX;
    public static final int PATTERNS = 1 << 12;

    public static final Step SILENCE = new Step(Verb.EXPECT);

    private static final Field[] FIELDS = Field.values();
    private static final Operation[] OPERATIONS = Operation.values();
    private static final QpType[] TYPES = QpType.values();
    private static final byte[] NOISE = new byte[PATTERNS + MOST_PAYLOAD];

    static {
        new SplittableRandom(0).nextBytes(NOISE);
    }

    /** A bit for each field that is stated, by its ordinal. */
    private long low;

    private long high;

    /** Their values, in the same order. */
    private long[] values = new long[12];

    public final Verb verb;
    public @Nullable SourceLine line;

    /** The next of several legal answers. */
    public @Nullable Step alternative;

    public byte[] data = {};
    public Map<CmField, Long> changes = Map.of();

    /** What a case written in Java does to the packet. */
    public Consumer<PacketBuilder> edits = builder -> {};

    public Step(Verb verb) {
        this.verb = verb;
    }

    /** A well-formed packet to inject. */
    public static Step inject(Operation operation) {
        Step step = new Step(Verb.INJECT).set(Field.OPERATION, operation);
        return switch (operation) {
            case ATOMIC_WRITE -> step.set(Field.BYTES, Long.BYTES).set(Field.LENGTH, Long.BYTES);
            case FLUSH -> step.set(Field.LENGTH, 0);
            default -> step;
        };
    }

    public static Step expect(Operation operation, int psn) {
        return new Step(Verb.EXPECT).set(Field.OPERATION, operation).set(Field.PSN, psn);
    }

    /** A step on a range of memory. */
    public static Step of(Verb verb, long at, long bytes) {
        return new Step(verb).set(Field.AT, at).set(Field.BYTES, bytes);
    }

    public boolean has(Field field) {
        return ((field.ordinal() < Long.SIZE ? low : high) & 1L << field.ordinal()) != 0;
    }

    private int indexOf(Field field) {
        long below = (1L << field.ordinal()) - 1;
        return field.ordinal() < Long.SIZE
                ? Long.bitCount(low & below)
                : Long.bitCount(low) + Long.bitCount(high & below);
    }

    private Step flip(Field field) {
        low ^= field.ordinal() < Long.SIZE ? 1L << field.ordinal() : 0;
        high ^= field.ordinal() < Long.SIZE ? 0 : 1L << field.ordinal();
        return this;
    }

    public long get(Field field, long otherwise) {
        return has(field) ? values[indexOf(field)] : otherwise;
    }

    public long get(Field field) {
        return get(field, 0);
    }

    public int integer(Field field) {
        return (int) get(field, 0);
    }

    public boolean is(Field flag) {
        return get(flag, 0) != 0;
    }

    public String word(Field choice) {
        return choice.text(get(choice));
    }

    public boolean lists(Field list, Enum<?> member) {
        return (get(list) & 1L << member.ordinal()) != 0;
    }

    public <T extends Enum<T>> Set<T> members(Field list, Class<T> type) {
        Set<T> members = EnumSet.allOf(type);
        members.removeIf(member -> !lists(list, member));
        return members;
    }

    public Set<Access> rights(Field list) {
        return members(list, Access.class);
    }

    public Step set(Field field, long value) {
        int index = indexOf(field);
        if (!has(field)) {
            int count = Long.bitCount(low) + Long.bitCount(high);
            values = count < values.length ? values : Arrays.copyOf(values, 2 * count);
            for (int i = count; i > index; i--) {
                values[i] = values[i - 1];
            }
            flip(field);
        }
        values[index] = value;
        return this;
    }

    public Step set(Field choice, Enum<?> value) {
        return set(choice, value.ordinal());
    }

    public Step set(Field flag, boolean value) {
        return value ? set(flag, 1) : unset(flag);
    }

    public Step set(Field list, Collection<? extends Enum<?>> members) {
        return set(list, bitsOf(members));
    }

    public static long bitsOf(Collection<? extends Enum<?>> members) {
        long bits = 0;
        for (Enum<?> member : members) {
            bits |= 1L << member.ordinal();
        }
        return bits;
    }

    /** Like {@link #set(Field, long)}, for a value that a user gave. */
    public Step checked(Field field, long value) {
        Limits.check(field.id(operation()), value, field.least, field.most);
        return set(field, value);
    }

    public Step add(Field field, long change) {
        return set(field, get(field) + change);
    }

    public Step unset(Field field) {
        if (!has(field)) {
            return this;
        }
        System.arraycopy(values, indexOf(field) + 1, values, indexOf(field), values.length - indexOf(field) - 1);
        return flip(field);
    }

    public List<Field> fields() {
        return Stream.of(FIELDS).filter(this::has).toList();
    }

    /** Takes over every field that the other states. */
    public Step setAll(Step other) {
        other.fields().forEach(field -> set(field, other.get(field)));
        return this;
    }

    public Step copy() {
        Step copy = new Step(verb);
        copy.low = low;
        copy.high = high;
        copy.values = values.clone();
        copy.line = line;
        copy.alternative = alternative == null ? null : alternative.copy();
        copy.data = data;
        copy.changes = changes;
        copy.edits = edits;
        return copy;
    }

    /** This step and its alternatives. */
    public List<Step> options() {
        return Stream.iterate(this, Objects::nonNull, step -> step.alternative).toList();
    }

    public Step setInEach(Field field, long value, Predicate<Step> applies) {
        options().stream().filter(applies).forEach(option -> option.set(field, value));
        return this;
    }

    public boolean allowsSilence() {
        return options().stream().anyMatch(option -> !option.has(Field.OPERATION));
    }

    /** Appends an alternative. */
    public Step or(Step other) {
        options().get(options().size() - 1).alternative = other;
        return this;
    }

    /** {@link Operation#UNDEFINED} for silence, and for a packet that is known by its opcode alone. */
    public Operation operation() {
        return OPERATIONS[(int) get(Field.OPERATION, Operation.UNDEFINED.ordinal())];
    }

    public QpType type(QpType otherwise) {
        return TYPES[(int) get(Field.TRANSPORT, otherwise.ordinal())];
    }

    /** The opcode whose headers the packet has, on a QP of this type. */
    public Opcode opcode(QpType qp) {
        return switch (operation()) {
            case UNDEFINED -> Opcode.of(integer(Field.OPCODE));
            case CNP -> Opcode.CNP;
            default -> operation().on(transportOf(type(qp)));
        };
    }

    /** The opcode as it would be on RC, which has every operation and so every field. */
    public Opcode reliableOpcode() {
        boolean special = operation() == Operation.UNDEFINED || operation() == Operation.CNP;
        return special ? opcode(QpType.RC) : operation().on(Transport.RC);
    }

    /** Whether a requester sends such a packet. One that is known by its opcode alone counts as a request. */
    public boolean isRequest() {
        return has(Field.OPERATION) && !operation().kind().isResponse() && operation() != Operation.CNP;
    }

    /** Gives the packet any opcode and its headers, in the fewest words for a QP of this type. */
    public Step opcode(Opcode opcode, QpType qp) {
        unset(Field.OPCODE).unset(Field.TRANSPORT);
        for (QpType type : TYPES) {
            if (opcode.isDefined() && opcode.transport() == transportOf(type)) {
                return (type == qp ? this : set(Field.TRANSPORT, type)).set(Field.OPERATION, opcode.operation());
            }
        }
        return set(Field.OPERATION, Operation.UNDEFINED).set(Field.OPCODE, opcode.code());
    }

    public static Transport transportOf(QpType type) {
        return type == QpType.RC ? Transport.RC : type == QpType.UC ? Transport.UC : Transport.UD;
    }

    public int syndrome() {
        int unstated = is(Field.RNR)
                ? Syndrome.rnrNak((int) get(Field.TIMER, 1))
                : has(Field.CREDITS) ? Syndrome.ack(integer(Field.CREDITS)) : Syndrome.ACK;
        return (int) get(Field.SYNDROME, unstated);
    }

    /** The payload. Unless the step says what it is, it differs from one {@code serial} to the next. */
    public byte[] payload(int serial) {
        if (has(Field.DATA)) {
            return data;
        }
        byte[] bytes = new byte[integer(Field.BYTES)];
        if (has(Field.FILL)) {
            Arrays.fill(bytes, (byte) get(Field.FILL));
        } else if (has(Field.PATTERN)) {
            System.arraycopy(NOISE, integer(Field.PATTERN), bytes, 0, bytes.length);
        } else {
            new SplittableRandom(serial).nextBytes(bytes);
        }
        return bytes;
    }

    /** Gives a mistake the place of this step's line, if it has one. */
    public RuntimeException located(RuntimeException mistake) {
        boolean placed = mistake instanceof ScriptError;
        return line == null || placed ? mistake : line.error(String.valueOf(mistake.getMessage()));
    }
}
