package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.dissect.FilterTokens.Token;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Wireshark's display filters, by recursive descent. A field may occur several times in a frame: a comparison holds if
 * it does for any occurrence, but {@code !=} and {@code ===} must hold for all. None holds for an absent field.
 */
final class FilterParser {
    private static final int MAX_DEPTH = 200;
    private static final Pattern SLICE = Pattern.compile("\\[\\s*(-?\\d{1,7})?(?:([:-])(\\d{1,7})?)?\\s*]");
    private static final List<Relation> RELATIONS = List.of(
            new Relation(order -> order == 0, false, List.of("==", "eq", "any_eq")),
            new Relation(order -> order == 0, true, List.of("===", "all_eq")),
            new Relation(order -> order != 0, true, List.of("!=", "ne", "all_ne")),
            new Relation(order -> order != 0, false, List.of("!==", "~=", "any_ne")),
            new Relation(order -> order < 0, false, List.of("<", "lt")),
            new Relation(order -> order <= 0, false, List.of("<=", "le")),
            new Relation(order -> order > 0, false, List.of(">", "gt")),
            new Relation(order -> order >= 0, false, List.of(">=", "ge")));

    private final FilterTokens tokens;
    private final List<Field> fields = new ArrayList<>();
    private int depth;

    private record Relation(IntPredicate accepts, boolean forAll, List<String> spellings) {
        Predicate<Dissection> between(Operand left, Operand right) {
            int bits = Math.min(left.prefixBits(), right.prefixBits());
            return frame -> {
                boolean compared = false;
                for (byte[] one : left.values().apply(frame)) {
                    for (byte[] other : right.values().apply(frame)) {
                        if (accepts.test(left.compare(one, other, bits)) != forAll) {
                            return !forAll;
                        }
                        compared = true;
                    }
                }
                return forAll && compared;
            };
        }
    }

    private record Range(Operand low, Operand high) {
        boolean contains(Dissection frame, byte[] value) {
            return low.compare(value, low.values().apply(frame).get(0), low.prefixBits()) >= 0
                    && high.compare(value, high.values().apply(frame).get(0), high.prefixBits()) <= 0;
        }
    }

    FilterParser(String text) {
        tokens = new FilterTokens(text);
    }

    Filter parse() {
        Predicate<Dissection> condition = tokens.peek().text().isEmpty() ? frame -> true : either();
        if (!tokens.peek().text().isEmpty()) {
            throw tokens.expected("a comparison, 'and' or 'or'");
        }
        return new Filter(condition, fields);
    }

    private Predicate<Dissection> either() {
        return chain(() -> chain(this::negation, false, "and", "&&"), true, "or", "||");
    }

    /** A flat list, so that a generated filter of thousands of terms needs no deep stack. */
    private Predicate<Dissection> chain(Supplier<Predicate<Dissection>> term, boolean decisive, String... joints) {
        List<Predicate<Dissection>> terms = new ArrayList<>();
        do {
            terms.add(term.get());
        } while (tokens.accept(joints));
        return frame -> {
            for (Predicate<Dissection> each : terms) {
                if (each.test(frame) == decisive) {
                    return decisive;
                }
            }
            return !decisive;
        };
    }

    private Predicate<Dissection> negation() {
        if (++depth > MAX_DEPTH) {
            throw tokens.error(tokens.peek(), "the filter nests deeper than the limit of " + MAX_DEPTH);
        }
        Predicate<Dissection> result;
        if (tokens.accept("not", "!")) {
            result = negation().negate();
        } else if (tokens.accept("(")) {
            result = either();
            require(")");
        } else {
            result = test();
        }
        depth--;
        return result;
    }

    private void require(String symbol) {
        if (!tokens.accept(symbol)) {
            throw tokens.expected("'" + symbol + "'");
        }
    }

    private Predicate<Dissection> test() {
        if (Fields.find(tokens.peek().text()) == null) {
            return testWithConstantFirst();
        }
        Operand left = field();
        boolean masked = tokens.accept("&", "bitwise_and");
        Operand subject = masked ? left.masked(key(left)) : left;
        Relation relation = relation();
        if (relation != null) {
            return relation.between(
                    subject, isField(tokens.peek()) ? comparableField(subject) : constant(subject, value()));
        }
        if (tokens.accept("not")) {
            require("in");
            return membership(subject).negate();
        }
        if (tokens.accept("in")) {
            return membership(subject);
        }
        if (tokens.accept("contains")) {
            String part = latin1(key(searchable(subject)));
            return any(subject, value -> latin1(value).contains(part));
        }
        if (tokens.accept("matches", "~")) {
            searchable(subject);
            Pattern pattern = pattern();
            return any(subject, value -> BoundedSearch.finds(pattern, latin1(value)));
        }
        return any(subject, value -> !masked || latin1(value).chars().anyMatch(octet -> octet != 0));
    }

    private Predicate<Dissection> testWithConstantFirst() {
        Token first = tokens.peek();
        if (!first.isWord() && !first.isString()) {
            throw tokens.expected("a field");
        }
        tokens.take();
        Relation relation = relation();
        if (relation == null || !isField(tokens.peek())) {
            throw tokens.error(first, Fields.unknown(first.text()));
        }
        Operand right = field();
        return relation.between(constant(right, first), right);
    }

    private static boolean isField(Token token) {
        return Fields.find(token.text()) != null;
    }

    private @Nullable Relation relation() {
        for (Relation relation : RELATIONS) {
            if (tokens.accept(relation.spellings().toArray(String[]::new))) {
                return relation;
            }
        }
        return null;
    }

    private Operand field() {
        Token name = tokens.take();
        Field field = Fields.find(name.text());
        if (field == null) {
            throw tokens.error(name, Fields.unknown(name.text()));
        }
        fields.add(field);
        Operand whole = Operand.of(field);
        return tokens.peek().text().startsWith("[") ? slice(whole, tokens.take()) : whole;
    }

    private Operand slice(Operand whole, Token range) {
        Matcher parts = SLICE.matcher(range.text());
        if (whole.field().format().isNumber()
                || !parts.matches()
                || (parts.group(1) == null && parts.group(3) == null)) {
            throw tokens.error(range, "a slice is [offset], [offset:length] or [first-last] of bytes or text");
        }
        int offset = parts.group(1) == null ? 0 : Integer.parseInt(parts.group(1));
        if (parts.group(2) == null || parts.group(3) == null) {
            return whole.slice(offset, parts.group(2) == null ? 1 : -1);
        }
        int second = Integer.parseInt(parts.group(3));
        return whole.slice(offset, parts.group(2).equals(":") ? second : Math.max(0, second - offset + 1));
    }

    private Operand comparableField(Operand left) {
        Token name = tokens.peek();
        Operand right = field();
        Format one = left.field().format();
        Format other = right.field().format();
        boolean integers = one.isNumber() && other.isNumber() && !one.isTime() && !other.isTime();
        boolean raw = Stream.of(one, other).anyMatch(format -> format == Format.BYTES || format == Format.PROTOCOL);
        if (one != other && !integers && !(raw && one.isBytes() && other.isBytes())) {
            throw tokens.error(name, left.field().name() + " cannot be compared with " + name.text());
        }
        return right;
    }

    private Operand searchable(Operand subject) {
        Format format = subject.field().format();
        if (format.isNumber() || format == Format.IPV4 || format == Format.IPV6) {
            throw tokens.error(tokens.peek(), subject.field().name() + " holds neither bytes nor text to search");
        }
        return subject;
    }

    private Token value() {
        if (!tokens.peek().isWord() && !tokens.peek().isString()) {
            throw tokens.expected("a value");
        }
        return tokens.take();
    }

    private Operand constant(Operand subject, Token token) {
        return atToken(token, () -> subject.constant(token));
    }

    private byte[] key(Operand subject) {
        Token token = value();
        return atToken(token, () -> subject.parse(token));
    }

    private Pattern pattern() {
        Token token = value();
        return atToken(token, () -> Pattern.compile(token.unquoted(), Pattern.CASE_INSENSITIVE));
    }

    private <T> T atToken(Token token, Supplier<T> parser) {
        try {
            return parser.get();
        } catch (PatternSyntaxException e) {
            throw tokens.error(token, "this is no regular expression: " + e.getDescription());
        } catch (IllegalArgumentException e) {
            throw tokens.error(token, e.getMessage() + ", not " + token.text());
        }
    }

    private Predicate<Dissection> membership(Operand subject) {
        require("{");
        List<Range> ranges = new ArrayList<>();
        do {
            Operand low = constant(subject, value());
            ranges.add(new Range(low, tokens.accept("..") ? constant(subject, value()) : low));
            // Wireshark before 3.6 separated members with spaces.
        } while (tokens.accept(",") || tokens.peek().isWord() || tokens.peek().isString());
        require("}");
        return frame -> subject.values().apply(frame).stream()
                .anyMatch(value -> ranges.stream().anyMatch(range -> range.contains(frame, value)));
    }

    private static Predicate<Dissection> any(Operand subject, Predicate<byte[]> condition) {
        return frame -> subject.values().apply(frame).stream().anyMatch(condition);
    }

    private static String latin1(byte[] bytes) {
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }
}
