package io.roce4j.probe;

import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.probe.internal.script.Syntax;
import io.roce4j.probe.internal.script.Words;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Divides a script file into its cases. */
final class ScriptFile {
    private static final String STANDARD =
            "send write read atomic psn duplicate order length access bounds window receive header state uc ud extended requester";

    private static final int MOST_REPEATS = 100_000;

    /** The lines of one case. They are read for each run, since they may use the target's MTU and timers. */
    record Body(List<SourceLine> lines, boolean builtIn) implements Consumer<Script> {
        @Override
        public void accept(Script script) {
            for (Iterator<SourceLine> each = lines.iterator(); each.hasNext(); ) {
                SourceLine line = each.next();
                if (line.keyword().equals("repeat")) {
                    repeat(line, each, script.plan);
                } else {
                    script.plan.add(Syntax.CASES.read(line, script.plan::variable));
                }
            }
        }

        private static void repeat(SourceLine head, Iterator<SourceLine> rest, Plan plan) {
            Words words = Words.of(head, plan::variable);
            words.next("repeat");
            long count = words.next("the count").number(0, MOST_REPEATS);
            words.end();
            List<SourceLine> body = new ArrayList<>();
            while (rest.hasNext()) {
                SourceLine line = rest.next();
                if (line.keyword().equals("repeat")) {
                    throw line.error("a repeat cannot be inside another");
                }
                if (line.text().strip().equalsIgnoreCase("end")) {
                    LongStream.range(0, count)
                            .boxed()
                            .forEach(round -> body.forEach(each -> plan.add(
                                    Syntax.CASES.read(each, name -> name.equals("i") ? round : plan.variable(name)))));
                    return;
                }
                body.add(line);
            }
            throw head.error("this repeat has no end");
        }
    }

    private ScriptFile() {}

    static List<ProbeCase> standardCases() {
        return Stream.of(STANDARD.split(" "))
                .flatMap(group -> builtIn(group).stream())
                .toList();
    }

    static List<ProbeCase> builtIn(String group) {
        String file = group + ".roce";
        try (InputStream input = ScriptFile.class.getResourceAsStream("cases/" + file)) {
            return casesOf(
                    file, SourceLine.split(file, new String(input.readAllBytes(), StandardCharsets.UTF_8)), true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A file without a {@code case} line is one case, named after the file. */
    static List<ProbeCase> casesOf(String file, List<SourceLine> lines, boolean builtIn) {
        List<ProbeCase> cases = new ArrayList<>();
        Set<String> names = new HashSet<>();
        List<SourceLine> body = null;
        String ground = file;
        boolean named = lines.stream().anyMatch(line -> line.keyword().equals("case"));
        for (SourceLine line : lines) {
            if (line.keyword().equals("fuzz")) {
                throw line.error("the fuzzer's model judges this script: run it with roce fuzz --replay");
            } else if (line.keyword().equals("ground")) {
                ground = line.rest();
            } else if (line.keyword().equals("case")) {
                body = new ArrayList<>();
                String[] parts = line.rest().split(" *: *| +", 2);
                if (!names.add(parts[0])) {
                    throw line.error("two cases are named " + parts[0]);
                }
                try {
                    cases.add(
                            new ProbeCase(parts[0], parts.length > 1 ? parts[1] : "", ground, new Body(body, builtIn)));
                } catch (IllegalArgumentException e) {
                    throw line.error(String.valueOf(e.getMessage()));
                }
            } else if (body != null) {
                body.add(line);
            } else if (named) {
                throw line.error("this line belongs to no case");
            } else {
                body = new ArrayList<>(List.of(line));
                cases.add(new ProbeCase(nameAfter(file), "", ground, new Body(body, builtIn)));
            }
        }
        Limits.require(!cases.isEmpty(), file + " has no case");
        for (ProbeCase each : cases) {
            Limits.require(
                    !((Body) each.script()).lines().isEmpty(), file + ": the case " + each.name() + " has no lines");
        }
        return List.copyOf(cases);
    }

    private static String nameAfter(String file) {
        String stem = file.replaceAll(".*[/\\\\]|\\.\\w*$", "").replaceAll("[^\\w.-]|^\\W|^$", "_");
        return stem.substring(0, Math.min(stem.length(), 64));
    }
}
