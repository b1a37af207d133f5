package io.roce4j.probe;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.probe.internal.Printable;
import io.roce4j.probe.internal.fuzz.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** The result of a fuzzing run or a replay, as text or JSON. */
public final class FuzzReport {
    private static final int SCHEMA = 1;

    private final String target;
    private final long seed;
    private final long packets;
    private final long leftOut;
    private final Duration time;
    private final List<FuzzFailure> failures;
    private final Map<FuzzFailure, String> stems = new HashMap<>();

    FuzzReport(Target target, long seed, long packets, long leftOut, Duration time, List<Finding> findings) {
        this.target = target.toString();
        this.seed = seed;
        this.packets = packets;
        this.leftOut = leftOut;
        this.time = time;
        failures = findings.stream().map(FuzzFailure::new).toList();
    }

    /** The seed that repeats the run. */
    public long seed() {
        return seed;
    }

    /** The packets sent to the target, without those sent while shrinking. */
    public long packets() {
        return packets;
    }

    /** The distinct failures. */
    public List<FuzzFailure> failures() {
        return failures;
    }

    /** Writes each failure as {@code fuzz-SEED-N.roce}, {@code .json} and {@code .pcapng} in a directory. The reports then name them. */
    public void saveFailures(Path directory) throws IOException {
        for (int i = 0; i < failures.size(); i++) {
            String stem = Files.createDirectories(directory)
                    .resolve("fuzz-" + seed + "-" + (i + 1))
                    .toString();
            failures.get(i).writeSequence(Path.of(stem + ".json"));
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
                lines.add("  script:   " + stems.get(failure) + ".roce");
                lines.add("  sequence: " + stems.get(failure) + ".json");
                lines.add("  capture:  " + stems.get(failure) + ".pcapng");
            }
        }
        if (leftOut > 0) {
            lines.add(leftOut + " steps left out, as dangerous or not possible on this target");
        }
        lines.add(String.format(
                Locale.ROOT,
                "%s: %,d packets in %.1f s (%,d a second), seed %d, %d %s",
                target,
                packets,
                seconds(),
                packetsPerSecond(),
                seed,
                failures.size(),
                failures.size() == 1 ? "failure" : "failures"));
        return lines.stream().map(line -> Printable.of(line) + "\n").collect(Collectors.joining());
    }

    /** One object, in which {@code packets} and {@code failures} are counts and {@code details} lists the failures. */
    public String toJson() {
        ObjectNode root = new ObjectMapper()
                .createObjectNode()
                .put("schema", SCHEMA)
                .put("target", target)
                .put("seed", seed)
                .put("packets", packets)
                .put("seconds", seconds())
                .put("packetsPerSecond", packetsPerSecond())
                .put("stepsLeftOut", leftOut)
                .put("failures", failures.size());
        ArrayNode details = root.putArray("details");
        for (FuzzFailure failure : failures) {
            ObjectNode node = details.addObject()
                    .put("kind", failure.kind())
                    .put("message", failure.message())
                    .put("steps", failure.steps())
                    .put("repeatable", failure.isRepeatable());
            if (stems.containsKey(failure)) {
                node.put("script", stems.get(failure) + ".roce")
                        .put("sequence", stems.get(failure) + ".json")
                        .put("capture", stems.get(failure) + ".pcapng");
            }
        }
        return root.toPrettyString() + "\n";
    }

    private double seconds() {
        return Math.max(1, time.toMillis()) / 1000.0;
    }

    private long packetsPerSecond() {
        return Math.round(packets / seconds());
    }
}
