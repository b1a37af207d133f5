package io.roce4j.probe;

import io.roce4j.probe.internal.Recording;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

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
    private final List<String> trace;
    private final Recording recording;

    CaseResult(ProbeCase probeCase, Outcome outcome, String message, List<String> trace, Recording recording) {
        this.probeCase = probeCase;
        this.outcome = outcome;
        this.message = message;
        this.trace = List.copyOf(trace);
        this.recording = recording;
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
        return trace;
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
