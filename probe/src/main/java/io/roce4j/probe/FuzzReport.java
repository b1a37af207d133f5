package io.roce4j.probe;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.probe.internal.Printable;
import io.roce4j.probe.internal.fuzz.Explorer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** The result of a fuzzing run or a replay, as text or JSON. */
public final class FuzzReport {
    private static final int SCHEMA = 1;

    /** How much of the end of a trace the text shows. */
    private static final int TRACE_LINES = 40;

    private final String target;
    private final Explorer.Outcome outcome;
    private final List<FuzzFailure> failures;
    private final Map<FuzzFailure, String> stems = new HashMap<>();

    FuzzReport(Target target, Explorer.Outcome outcome) {
        this.target = target.toString();
        this.outcome = outcome;
        failures = outcome.findings().stream().map(FuzzFailure::new).toList();
    }

    /** The seed that repeats the run. */
    public long seed() {
        return outcome.seed();
    }

    /** The packets sent to the target, without those sent while shrinking. */
    public long packets() {
        return outcome.packets();
    }

    /** The distinct failures. */
    public List<FuzzFailure> failures() {
        return failures;
    }

    /** Writes each failure as {@code fuzz-SEED-N.roce} and {@code .pcapng} in a directory. The reports then name them. */
    public void saveFailures(Path directory) throws IOException {
        for (int i = 0; i < failures.size(); i++) {
            String stem = Files.createDirectories(directory).resolve("fuzz-" + seed()) + "-" + (i + 1);

            failures.get(i).writeScript(Path.of(stem + ".roce"));
            failures.get(i).writeCapture(Path.of(stem + ".pcapng"));
            stems.put(failures.get(i), stem);
        }
    }

    /** Each failure, and the totals. */
    public String toText() {
        List<String> lines = new ArrayList<>();
        for (FuzzFailure failure : failures) {
            lines.add("FAIL " + failure);
            lines.add("  " + failure.steps() + " steps"
                    + (failure.isRepeatable() ? "" : ", which did not fail again when replayed"));
            if (stems.containsKey(failure)) {
                lines.add("  script:  " + stems.get(failure) + ".roce");

                lines.add("  capture: " + stems.get(failure) + ".pcapng");
            }
            failure.finding.recording().time().forEach(line -> lines.add("  " + line));
            List<String> trace = failure.finding.recording().trace;
            trace.subList(Math.max(0, trace.size() - TRACE_LINES), trace.size())
                    .forEach(line -> lines.add("    " + line));
        }
        if (outcome.leftOut() > 0) {
            lines.add(outcome.leftOut() + " steps left out, as dangerous or not possible on this target");
        }
        String speed = String.format(
                Locale.ROOT, "%,d packets in %.1f s (%,d a second)", packets(), seconds(), packetsPerSecond());
        lines.add(target + ": " + speed + ", seed " + seed() + ", " + failures.size()
                + (failures.size() == 1 ? " failure" : " failures"));
        return lines.stream().map(line -> Printable.of(line) + "\n").collect(Collectors.joining());
    }

    /** One object, in which {@code packets} and {@code failures} are counts and {@code details} lists the failures. */
    public String toJson() {
        ObjectNode root = new ObjectMapper()
                .createObjectNode()
                .put("schema", SCHEMA)
                .put("target", target)
                .put("seed", seed())
                .put("packets", packets())
                .put("seconds", seconds())
                .put("packetsPerSecond", packetsPerSecond())
                .put("stepsLeftOut", outcome.leftOut())
                .put("failures", failures.size());
        ArrayNode details = root.putArray("details");
        for (FuzzFailure failure : failures) {
            ObjectNode node = details.addObject()
                    .put("kind", failure.kind())
                    .put("message", failure.message())
                    .put("steps", failure.steps())
                    .put("repeatable", failure.isRepeatable());
            failure.finding.recording().simulationNanos.ifPresent(nanos -> node.put("simulationNanos", nanos));
            if (stems.containsKey(failure)) {
                node.put("script", stems.get(failure) + ".roce")
                        .put("sequence", stems.get(failure) + ".roce")
                        .put("capture", stems.get(failure) + ".pcapng");
            }
        }
        return root.toPrettyString() + "\n";
    }

    private double seconds() {
        return Math.max(1, outcome.time().toMillis()) / 1000.0;
    }

    private long packetsPerSecond() {
        return Math.round(packets() / seconds());
    }
}
