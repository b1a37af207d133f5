package io.roce4j.run;

import io.roce4j.analyzer.Severity;
import java.io.File;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code --report} says of one rule at one place.
 *
 * @param count how often it was broken there; the rest describes the first time
 * @param stacks the call that made the mistake, and then the others that matter
 */
public record CheckFinding(
        String rule, Severity severity, long count, String program, String message, List<Call> stacks) {
    /** A call, with one word for its part in the mistake, and its frames from the innermost on. */
    public record Call(String role, List<Frame> frames) {}

    /** One function of a stack. What no symbolizer knows is null. */
    public record Frame(
            @Nullable String function,
            @Nullable String file,
            @Nullable Integer line,
            String library,
            long offset) {
        /** Returns the file and line, or else the library and offset. */
        public String place() {
            return file != null && line != null
                    ? new File(file).getName() + ":" + line
                    : new File(library).getName() + "+0x" + Long.toHexString(offset);
        }
    }
}
