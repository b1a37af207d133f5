package io.roce4j.analyzer;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** How much a finding matters, from least to most. */
public enum Severity {
    /** About the capture itself, or a known habit of an implementation. */
    NOTE,
    /** Trouble that was survived, or a damaged file. */
    WARNING,
    /** Legal on the wire, but an operation or connection failed. */
    ERROR,
    /** The frames prove that a rule was broken, whatever the capture missed. */
    VIOLATION;

    /** The name in reports and on the command line. */
    @JsonValue
    public String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean isAtLeast(Severity other) {
        return compareTo(other) >= 0;
    }
}
