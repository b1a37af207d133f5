package io.roce4j.probe;

import io.roce4j.probe.internal.Recording;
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

    /** What failures of one kind have in common. */
    String cause = "";

    /** What the device was found to lack, if that is the failure or the reason to skip. */
    @Nullable
    Need lack;

    /** The case whose entry in a list of expected failures covers this result. */
    ProbeCase listedAs;

    CaseResult(ProbeCase probeCase, Outcome outcome, String message, Recording recording) {
        this.probeCase = probeCase;
        this.outcome = outcome;
        this.message = message;
        this.recording = recording;
        listedAs = probeCase;
    }

    /** The failure of an exchange that a survey tried on the occasion of a case. */
    static CaseResult lack(Need need, ProbeCase exchange, ProbeCase occasion, String message, Recording recording) {
        String sentence = "The device has this, or the run is given --without " + need.id() + ".";
        CaseResult result = new CaseResult(
                new ProbeCase("lacks/" + need.id(), sentence, "A plain exchange.", exchange.script()),
                Outcome.FAIL,
                exchange.expectation() + ": " + message,
                recording);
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
