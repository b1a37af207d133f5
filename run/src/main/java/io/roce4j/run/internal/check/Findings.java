package io.roce4j.run.internal.check;

import io.roce4j.analyzer.Severity;
import io.roce4j.run.CheckFinding;
import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.run.internal.stack.Symbolizer;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The mistakes of a run, one for each rule and place. They are printed on a thread of their own, since symbolizing takes long. */
public final class Findings {
    private static final int MOST = 1000;
    private static final int PRINTED_FRAMES = 6;
    private static final Duration LAST_WORDS = Duration.ofMinutes(2);

    private final PrintWriter out;
    private final Set<CheckRule> ignored;
    private final Map<Place, Found> found = new LinkedHashMap<>();
    private final Symbolizer symbolizer = new Symbolizer();
    private final ExecutorService printer = Executors.newSingleThreadExecutor();

    private record Place(CheckRule rule, Stack stack) {}

    private static final class Found {
        final String program;
        final Mistake mistake;
        long count;
        long survived;

        Found(String program, Mistake mistake) {
            this.program = program;
            this.mistake = mistake;
        }

        Severity severity() {
            return survived == count ? Severity.WARNING : mistake.rule().severity();
        }
    }

    public Findings(PrintWriter out, Set<CheckRule> ignored) {
        this.out = out;
        this.ignored = ignored;
    }

    /** Adds a mistake, and returns the action for the case that the wait which it reports ends well after all. */
    synchronized Runnable add(String program, Mistake mistake) {
        Place place = new Place(mistake.rule(), mistake.calls().get(0).stack());
        if (ignored.contains(mistake.rule())
                || printer.isShutdown()
                || (!found.containsKey(place) && isFull(mistake.rule()))) {
            return () -> {};
        }
        Found entry = found.computeIfAbsent(place, first -> new Found(program, mistake));
        if (entry.count++ == 0) {
            printer.execute(() -> print(program, mistake));
        }
        return () -> survive(entry);
    }

    /** Waits for what is still to be printed, sums up, and returns the findings. */
    public List<CheckFinding> finish() throws InterruptedException {
        synchronized (this) {
            printer.shutdown();
        }
        printer.awaitTermination(LAST_WORDS.toSeconds(), TimeUnit.SECONDS);
        List<CheckFinding> all = found.values().stream().map(this::describe).toList();
        String sums = Stream.of(Severity.ERROR, Severity.WARNING, Severity.NOTE)
                .map(severity -> {
                    long count = all.stream()
                            .filter(finding -> finding.severity() == severity)
                            .count();
                    return count + " " + severity.id() + (count == 1 ? "" : "s");
                })
                .collect(Collectors.joining(", "));
        out.println("roce: the check found " + sums + (all.isEmpty() ? "" : ". roce explain RULE says more"));
        out.flush();
        return all;
    }

    private boolean isFull(CheckRule rule) {
        return found.size() >= MOST && found.keySet().stream().anyMatch(place -> place.rule == rule);
    }

    private synchronized void survive(Found entry) {
        if (++entry.survived == 1 && !printer.isShutdown()) {
            printer.execute(() -> out.printf(
                            "roce: that %s has ended, and counts as a warning%n",
                            entry.mistake.rule().id())
                    .flush());
        }
    }

    private CheckFinding describe(Found entry) {
        List<CheckFinding.Call> calls = entry.mistake.calls().stream()
                .map(call -> new CheckFinding.Call(call.role(), symbolizer.framesOf(call.stack())))
                .filter(call -> !call.frames().isEmpty())
                .toList();
        return new CheckFinding(
                entry.mistake.rule().id(),
                entry.severity(),
                entry.count,
                entry.program,
                entry.mistake.message(),
                calls);
    }

    private void print(String program, Mistake mistake) {
        List<List<String>> rows = new ArrayList<>();
        for (Mistake.Call call : mistake.calls()) {
            List<CheckFinding.Frame> frames = symbolizer.framesOf(call.stack());
            for (int i = 0; i < Math.min(frames.size(), PRINTED_FRAMES); i++) {
                rows.add(List.of(
                        i == 0 ? call.role() : "",
                        Objects.requireNonNullElse(frames.get(i).function(), "?"),
                        frames.get(i).place()));
            }
        }
        String row = "  %-" + widthOf(rows, 0) + "s  %-" + widthOf(rows, 1) + "s  %s";
        Stream.concat(
                        Stream.of("roce: " + program + ": "
                                + mistake.rule().severity().id() + " "
                                + mistake.rule().id() + ": " + mistake.message()),
                        rows.stream().map(cells -> String.format(row, cells.toArray())))
                .forEach(line -> out.println(line.replaceAll("\\p{Cc}", "?")));
        out.flush();
    }

    private static int widthOf(List<List<String>> rows, int column) {
        return rows.stream()
                .mapToInt(cells -> cells.get(column).length())
                .filter(width -> width > 0)
                .max()
                .orElse(1);
    }
}
