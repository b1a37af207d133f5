package io.roce4j.probe;

import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Violation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one case ended. */
public final class CaseResult {
    /** The verdict. */
    public enum Outcome {
        /** The target did what the case says. */
        PASS,
        /** It did not. */
        FAIL,
        /** The case could not run on this target, or was not allowed to. */
        SKIP
    }

    private final ProbeCase probeCase;
    private final Outcome outcome;
    private final String message;
    final Recording recording;

    final @Nullable Violation violation;

    /** What the device was found to lack, if that is the failure or the reason to skip. */
    @Nullable
    Need lack;

    /** The case whose entry in a list of expected failures covers this result. */
    ProbeCase listedAs;

    @Nullable
    Path capture;

    CaseResult(ProbeCase probeCase, Outcome outcome, String message) {
        this(probeCase, outcome, message, new Recording(), null);
    }

    CaseResult(ProbeCase source, Outcome outcome, String message, Recording recording, @Nullable Violation violation) {
        this.outcome = outcome;
        this.message = message;
        this.recording = recording;
        this.violation = violation;
        probeCase = source;
        listedAs = source;
    }

    /** This result of a survey's exchange as the failure of a device that lacks something. */
    CaseResult asLackOf(Need need, ProbeCase occasion) {
        String sentence = "The device has this, or the run is given --without " + need.id() + ".";
        ProbeCase named = new ProbeCase("lacks/" + need.id(), sentence, "A plain exchange.", probeCase.script());
        CaseResult result =
                new CaseResult(named, Outcome.FAIL, probeCase.expectation() + ": " + message, recording, null);
        result.lack = need;
        result.listedAs = occasion;
        return result;
    }

    /** The case that ran. */
    public ProbeCase probeCase() {
        return probeCase;
    }

    /** The verdict. */
    public Outcome outcome() {
        return outcome;
    }

    /** Why the case failed or was skipped; empty if it passed. */
    public String message() {
        return message;
    }

    /** What happened, a line each: packets sent ({@code >}), packets received ({@code <}), verbs and completions. */
    public List<String> trace() {
        return List.copyOf(recording.trace);
    }

    /** Writes the case's packets as pcapng. */
    public void writeCapture(Path file) throws IOException {
        recording.write(file, probeCase.name() + ": " + (message.isEmpty() ? "passed" : message));
    }

    @Override
    public String toString() {
        return outcome + " " + probeCase.name() + (message.isEmpty() ? "" : ": " + message);
    }
}
