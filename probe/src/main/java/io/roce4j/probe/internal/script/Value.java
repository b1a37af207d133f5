package io.roce4j.probe.internal.script;

import io.roce4j.probe.internal.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A word or a field's value, which knows its place for messages. */
public record Value(SourceLine line, int column, String text, Variables variables) {
    private static final long LONGEST_NANOS = Duration.ofDays(2).toNanos();

    /** The names that an expression may use. */
    public interface Variables {
        Variables NONE = name -> null;

        @Nullable
        Long valueOf(String name);
    }

    /** How scripts spell a constant. */
    public static String nameOf(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String word() {
        return text.toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Any 64 bits. */
    public long number() {
        return new Expression(this).evaluate();
    }

    public long number(long least, long most) {
        long number = number();
        if (number < least || number > most) {
            throw error("the value must be from " + least + " to " + most + ", not " + number);
        }
        return number;
    }

    public int integer(int least, int most) {
        return (int) number(least, most);
    }

    /** An unsigned field of up to 32 bits. */
    public int bits(int width) {
        return (int) number(0, (1L << width) - 1);
    }

    public long nanos() {
        long nanos = number(0, LONGEST_NANOS);
        if (nanos != 0 && !word().matches(".*(\\d[num]?s|timeout).*")) {
            throw error("a time needs its unit: ns, us, ms or s");
        }
        return nanos;
    }

    public byte[] hex() {
        try {
            byte[] bytes = HexFormat.of().parseHex(text.replaceAll("^0[xX]|[_:]", ""));
            Limits.check("a payload", bytes.length, 0, Step.MOST_PAYLOAD);
            return bytes;
        } catch (IllegalArgumentException e) {
            throw error("bytes are written as pairs of hexadecimal digits, up to " + Step.MOST_PAYLOAD + " of them");
        }
    }

    public int index(List<String> choices) {
        if (!choices.contains(word())) {
            throw error("'" + text + "' is none of: " + String.join(", ", new TreeSet<>(choices)));
        }
        return choices.indexOf(word());
    }

    public <T> T choice(Map<String, T> choices) {
        return List.copyOf(choices.values()).get(index(List.copyOf(choices.keySet())));
    }

    public <T extends Enum<T>> T choice(Class<T> type) {
        T[] constants = type.getEnumConstants();
        return constants[index(Stream.of(constants).map(Value::nameOf).toList())];
    }

    /** What stands before or after a colon. */
    Value part(int index) {
        return new Value(line, column, (text + ":").split(":", -1)[index], variables);
    }

    /** The parts between commas. The word "none" has no parts. */
    public List<Value> list() {
        List<Value> parts = new ArrayList<>();
        for (Matcher part = Pattern.compile("[^,]+|^$").matcher(text); !word().equals("none") && part.find(); ) {
            parts.add(new Value(line, column + part.start(), part.group(), variables));
        }
        return parts;
    }

    public ScriptError error(String message) {
        return line.error(column, message);
    }
}
