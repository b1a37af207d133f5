package io.roce4j.probe;

import io.roce4j.probe.internal.Printable;
import io.roce4j.probe.internal.fuzz.Explorer;
import io.roce4j.probe.internal.script.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A way in which the target went wrong, with the shortest sequence found that shows it. */
public final class FuzzFailure {
    final Explorer.Finding finding;

    FuzzFailure(Explorer.Finding finding) {
        this.finding = finding;
    }

    /** What kind of harm was done, such as {@code memory-changed} or {@code illegal-reply}. */
    public String kind() {
        return Value.nameOf(finding.violation().harm);
    }

    /** What was expected, and what happened. PSNs count from the one that the QP expected. */
    public String message() {
        return finding.violation().text;
    }

    /** The length of the sequence. */
    public int steps() {
        return finding.scenario().steps().size();
    }

    /** Whether the sequence showed the failure again. If not, as for a slow leak, repeat the run with its seed. */
    public boolean isRepeatable() {
        return finding.repeatable();
    }

    /** Writes the sequence as a script, which {@link Fuzzer#replay} reads. */
    public void writeScript(Path file) throws IOException {
        Files.writeString(
                file,
                "# " + Printable.of(toString()) + "\n" + finding.scenario().toScript());
    }

    /** Writes the sequence's packets as pcapng. */
    public void writeCapture(Path file) throws IOException {
        finding.recording().write(file, toString());
    }

    @Override
    public String toString() {
        return kind() + ": " + message();
    }
}
