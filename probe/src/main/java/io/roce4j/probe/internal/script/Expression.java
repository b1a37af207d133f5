package io.roce4j.probe.internal.script;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Integers with {@code + - * / <<} and brackets, bound as in C. A time unit makes nanoseconds. */
final class Expression {
    private static final int DEEPEST = 32;
    private static final Pattern OPERAND =
            Pattern.compile("0x([0-9a-f_]++)|(\\d[\\d_]*+(?:\\.\\d++)?+)([num]?s)?+|([a-z_]++)");
    private static final Map<String, Integer> UNIT_ZEROS = Map.of("ns", 0, "us", 3, "ms", 6, "s", 9);

    private final Value value;
    private final String text;
    private int at;
    private int depth;

    Expression(Value value) {
        this.value = value;
        text = value.text().toLowerCase(Locale.ROOT);
    }

    long evaluate() {
        try {
            long result = shift();
            if (at < text.length()) {
                throw error("'" + text.substring(at) + "' does not continue a number");
            }
            return result;
        } catch (ArithmeticException | NumberFormatException e) {
            throw value.error("'" + value.text() + "' is no whole number of 64 bits");
        }
    }

    private long shift() {
        long result = sum();
        while (take("<<")) {
            long places = sum();
            if (places < 0 || places >= Long.SIZE || (result << places) >>> places != result) {
                throw new ArithmeticException();
            }
            result <<= places;
        }
        return result;
    }

    private long sum() {
        long result = product();
        for (boolean plus = take("+"); plus || take("-"); plus = take("+")) {
            result = plus ? Math.addExact(result, product()) : Math.subtractExact(result, product());
        }
        return result;
    }

    private long product() {
        long result = signed();
        for (boolean times = take("*"); times || take("/"); times = take("*")) {
            result = times ? Math.multiplyExact(result, signed()) : result / signed();
        }
        return result;
    }

    private long signed() {
        return take("-") ? -operand() : operand();
    }

    private long operand() {
        if (take("(")) {
            if (++depth > DEEPEST) {
                throw error("brackets may be nested " + DEEPEST + " deep");
            }
            long result = shift();
            if (!take(")")) {
                throw error("')' is missing; a value has no spaces");
            }
            depth--;
            return result;
        }
        Matcher operand = OPERAND.matcher(text).region(at, text.length());
        if (!operand.lookingAt()) {
            throw error("a number is missing");
        }
        long result;
        if (operand.group(1) != null) {
            result = Long.parseUnsignedLong(operand.group(1).replace("_", ""), 16);
        } else if (operand.group(2) != null) {
            BigDecimal decimal = new BigDecimal(operand.group(2).replace("_", ""))
                    .movePointRight(operand.group(3) == null ? 0 : UNIT_ZEROS.getOrDefault(operand.group(3), 0));
            result = Long.parseUnsignedLong(decimal.toBigIntegerExact().toString());
        } else {
            Long named = value.variables().valueOf(operand.group(4));
            if (named == null) {
                throw error("'" + operand.group(4) + "' is neither a number nor a variable");
            }
            result = named;
        }
        at = operand.end();
        return result;
    }

    private boolean take(String symbol) {
        boolean found = text.startsWith(symbol, at);
        at += found ? symbol.length() : 0;
        return found;
    }

    private ScriptError error(String message) {
        return value.line().error(value.column() + at, message);
    }
}
