package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Mtu;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Syntax;
import io.roce4j.probe.internal.script.Value;
import io.roce4j.probe.internal.script.Words;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * An episode as it is saved. Its steps name objects by slot and PSNs by distance, never by the target's own numbers, and
 * a step whose objects are missing does nothing. So any subsequence can be played on any target, as shrinking needs.
 *
 * @param seed makes our own device choose the same keys and QP numbers at each replay
 */
public record Scenario(Campaign campaign, long seed, int mtu, List<Step> steps) {
    private static final int VERSION = 2;

    Scenario with(List<Step> newSteps) {
        return new Scenario(campaign, seed, mtu, List.copyOf(newSteps));
    }

    public String toScript() {
        return "fuzz " + Value.nameOf(campaign) + " version=" + VERSION + " seed=" + seed + " mtu=" + mtu + "\n"
                + steps.stream()
                        .map(step -> Syntax.SEQUENCES.write(step) + "\n")
                        .collect(Collectors.joining());
    }

    public static Scenario read(Path file) throws IOException {
        try {
            boolean script = file.toString().toLowerCase(Locale.ROOT).endsWith(".roce");
            List<SourceLine> lines = script ? SourceLine.read(file) : FirstVersion.linesOfJson(file);
            if (lines.isEmpty() || !lines.get(0).keyword().equals("fuzz")) {
                throw new IOException(file + " does not start with a fuzz line: run it with roce probe --script");
            }
            Words head = Words.of(FirstVersion.head(lines.get(0)), Value.Variables.NONE);
            head.next("fuzz");
            Campaign campaign = head.next("the campaign").choice(Campaign.class);
            boolean first =
                    head.field("version").map(value -> value.number(1, VERSION)).orElse(1L) == 1;
            long seed = head.required("seed").number();
            int mtu = Mtu.require(head.required("mtu").bits(16));
            head.end();
            List<Step> steps = new ArrayList<>();
            for (SourceLine line : lines.subList(1, lines.size())) {
                steps.add(first ? FirstVersion.step(line) : Syntax.SEQUENCES.read(line, Value.Variables.NONE));
            }
            return new Scenario(campaign, seed, mtu, steps);
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
