package io.roce4j.analyzer.dissect;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts a filter into tokens, and words its errors. */
final class FilterTokens {
    private static final Pattern TOKEN = Pattern.compile("(?<string>\"(?:[^\"\\\\]++|\\\\.)*+\")"
            + "|(?<word>(?:[\\w:/+-]++|\\.(?!\\.))++|'(?:[^'\\\\]|\\\\.)++')"
            + "|\\[[^\\]]*+]|===|!==|==|!=|~=|<=|>=|&&|\\|\\||\\.\\.|[()<>!{},&~]");
    private static final int SHOWN_COLUMNS = 100;

    private final String text;
    private final List<Token> tokens = new ArrayList<>();
    private int next;

    /** The token at the end is empty. */
    record Token(String text, int column, boolean isWord, boolean isString) {
        /** Leaves most escapes as they are, since a regular expression has its own. */
        String unquoted() {
            return isString ? inner().replaceAll("\\\\([\"\\\\])", "$1") : text;
        }

        /** What the token stands for as text or as a string of bytes. */
        byte[] literal() {
            return isString || isCharacter() ? StringEscapes.decode(inner()) : text.getBytes(StandardCharsets.UTF_8);
        }

        /** Such as 'a' or '\n'. */
        boolean isCharacter() {
            return isWord && text.startsWith("'");
        }

        private String inner() {
            return text.substring(1, text.length() - 1);
        }
    }

    FilterTokens(String text) {
        this.text = text;
        Matcher matcher = TOKEN.matcher(text);
        int at = 0;
        while (at < text.length()) {
            char first = text.charAt(at);
            if (Character.isWhitespace(first) || Character.isSpaceChar(first)) {
                at++;
            } else if (matcher.region(at, text.length()).lookingAt()) {
                tokens.add(
                        new Token(matcher.group(), at, matcher.group("word") != null, matcher.group("string") != null));
                at = matcher.end();
            } else {
                throw error(new Token(String.valueOf(first), at, false, false), explain(first));
            }
        }
        tokens.add(new Token("", text.stripTrailing().length(), false, false));
    }

    private static String explain(char stray) {
        return switch (stray) {
            case '=' -> "'=' is no operator; compare with ==";
            case '|' -> "'|' is no operator; write || or 'or'";
            case '"', '[' -> "this " + stray + " is never closed";
            default -> "'" + stray + "' has no meaning here";
        };
    }

    Token peek() {
        return tokens.get(next);
    }

    Token take() {
        Token token = peek();
        next = Math.min(next + 1, tokens.size() - 1);
        return token;
    }

    /** Takes the next token if it is one of these. */
    boolean accept(String... spellings) {
        boolean found = List.of(spellings).contains(peek().text().toLowerCase(Locale.ROOT));
        if (found) {
            take();
        }
        return found;
    }

    IllegalArgumentException expected(String what) {
        Token found = peek();
        return error(
                found, "expected " + what + (found.text().isEmpty() ? " at the end" : ", not '" + found.text() + "'"));
    }

    IllegalArgumentException error(Token token, String message) {
        int from = Math.max(0, token.column() - SHOWN_COLUMNS / 2);
        String shown = TextPrinter.printable(text.substring(from, Math.min(text.length(), from + SHOWN_COLUMNS)));
        int width = Math.max(1, Math.min(token.text().length(), SHOWN_COLUMNS / 2));
        return new IllegalArgumentException("in the filter at column " + (token.column() + 1) + ": " + message
                + "\n    " + shown + "\n    " + " ".repeat(token.column() - from) + "^" + "~".repeat(width - 1));
    }
}
