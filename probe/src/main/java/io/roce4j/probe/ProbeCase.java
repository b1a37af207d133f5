package io.roce4j.probe;

import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * A named test of a device.
 *
 * @param name words of letters, digits, dots, dashes and underscores, joined by slashes; it also names the capture
 * @param expectation what the target should do, in a sentence
 * @param ground the rule or source that says so
 * @param script writes the case's lines; it is called once for each run
 */
public record ProbeCase(String name, String expectation, String ground, Consumer<Script> script) {
    private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,63}(/\\w[\\w.-]{0,63}){0,2}");

    /** Checks the name. */
    public ProbeCase {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("a case's name is up to three words of at most 64 letters, digits, dots,"
                    + " dashes and underscores, joined by slashes, not '" + name + "'");
        }
    }
}
