package io.roce4j.analyzer.dissect;

import java.util.regex.Pattern;

/** Text that counts how often it is read, so that a regular expression cannot backtrack for ever. */
final class BoundedSearch implements CharSequence {
    /** Enough for a leading ".*" on a jumbo frame. */
    private static final int MAX_STEPS = 200_000_000;

    private final String text;
    private int steps;

    private BoundedSearch(String text) {
        this.text = text;
    }

    static boolean finds(Pattern pattern, String text) {
        try {
            return pattern.matcher(new BoundedSearch(text)).find();
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException(
                    "the filter's regular expression repeats a group too often; use a class such as [ab]* for (a|b)*");
        }
    }

    @Override
    public char charAt(int index) {
        if (++steps > MAX_STEPS) {
            throw new IllegalArgumentException(
                    "the filter's regular expression takes over 200 million steps on one field; use fewer '.*'");
        }
        return text.charAt(index);
    }

    @Override
    public int length() {
        return text.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
        return text.subSequence(start, end);
    }

    @Override
    public String toString() {
        return text;
    }
}
