package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.Cause;
import org.jspecify.annotations.Nullable;

/**
 * A cause with its evidence.
 *
 * @param frame 0 where no single one shows it
 * @param culprit the host that it holds at fault, if any
 * @param or a cause that fits as well
 */
public record Clue(
        Cause cause,
        long frame,
        String evidence,
        @Nullable Object culprit,
        @Nullable Clue or) {
    public Clue(Cause cause, long frame, String evidence) {
        this(cause, frame, evidence, null, null);
    }

    public Clue against(@Nullable Object host) {
        return new Clue(cause, frame, evidence, host, or);
    }

    public Clue or(Clue other) {
        return new Clue(cause, frame, evidence, culprit, other);
    }

    public Clue alone() {
        return new Clue(cause, frame, evidence, culprit, null);
    }

    public void addTo(Draft finding) {
        finding.cause(cause, evidence).evidence(frame);
        if (or != null) {
            or.addTo(finding);
        } else if (culprit != null) {
            finding.blame(culprit);
        }
    }
}
