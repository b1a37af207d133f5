package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.internal.findings.Draft;

/** A cause with its evidence; the frame is 0 where no single one shows it. */
record Clue(Cause cause, long frame, String evidence) {
    void addTo(Draft finding) {
        finding.cause(cause, evidence).evidence(frame);
    }
}
