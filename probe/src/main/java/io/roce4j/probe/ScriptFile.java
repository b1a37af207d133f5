package io.roce4j.probe;

import io.roce4j.probe.internal.script.SourceLine;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Divides a script file into its cases. */
final class ScriptFile {
    private static final String STANDARD =
            "send write read atomic psn duplicate order length access bounds window receive header state uc ud extended requester";

    /** The lines of one case. They are compiled for each run, since they may use the target's MTU and timers. */
    record Body(List<SourceLine> lines) implements Consumer<Script> {
        @Override
        public void accept(Script script) {
            new ScriptCompiler(script).compile(lines);
        }
    }

    private ScriptFile() {}

    static List<ProbeCase> standardCases() {
        List<ProbeCase> cases = new ArrayList<>();
        for (String group : STANDARD.split(" ", -1)) {
            String file = group + ".roce";
            try (InputStream input = ScriptFile.class.getResourceAsStream("cases/" + file)) {
                cases.addAll(casesOf(file, SourceLine.read(file, input)));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return List.copyOf(cases);
    }

    /** A file without a {@code case} line is one case, named after the file. */
    static List<ProbeCase> casesOf(String file, List<SourceLine> lines) {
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
                    cases.add(new ProbeCase(parts[0], parts.length > 1 ? parts[1] : "", ground, new Body(body)));
                } catch (IllegalArgumentException e) {
                    throw line.error(String.valueOf(e.getMessage()));
                }
            } else if (body != null) {
                body.add(line);
            } else if (named) {
                throw line.error("this line belongs to no case");
            } else {
                body = new ArrayList<>(List.of(line));
                cases.add(new ProbeCase(nameAfter(file), "", ground, new Body(body)));
            }
        }
        if (cases.isEmpty()) {
            throw new IllegalArgumentException(file + " has no case");
        }
        for (ProbeCase each : cases) {
            if (each.script() instanceof Body own && own.lines().isEmpty()) {
                throw new IllegalArgumentException(file + ": the case " + each.name() + " has no lines");
            }
        }
        return List.copyOf(cases);
    }

    private static String nameAfter(String file) {
        String stem = file.replaceAll(".*[/\\\\]|\\.\\w*$", "").replaceAll("[^\\w.-]|^\\W|^$", "_");
        return stem.substring(0, Math.min(stem.length(), 64));
    }
}
