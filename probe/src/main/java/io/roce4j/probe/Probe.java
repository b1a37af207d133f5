package io.roce4j.probe;

import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.script.SourceLine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs conformance cases against a responder or a requester.
 *
 * <pre>{@code
 * ProbeReport report = Probe.run(Target.self(), Probe.standardCases());
 * }</pre>
 */
public final class Probe {
    private static final long SELF_SEED = 4791;

    private Probe() {}

    /** The suite that ships with the library. */
    public static List<ProbeCase> standardCases() {
        return ScriptFile.standardCases();
    }

    /**
     * The cases of a script file. A mistake inside a case shows when it is run or asked for its needs.
     *
     * @throws IllegalArgumentException if the file cannot be divided into cases
     */
    public static List<ProbeCase> readScript(Path file) throws IOException {
        return ScriptFile.casesOf(file.toString(), SourceLine.read(file), false);
    }

    /** The text of a case, as a script file of its own, unless it was written in Java. */
    public static Optional<String> scriptOf(ProbeCase probeCase) {
        return probeCase.script() instanceof ScriptFile.Body body
                ? Optional.of("ground " + probeCase.ground() + "\ncase " + probeCase.name() + ": "
                        + probeCase.expectation() + "\n"
                        + body.lines().stream().map(line -> line.text() + "\n").collect(Collectors.joining()))
                : Optional.empty();
    }

    /** What a case asks of a target with this path MTU. */
    public static Set<Need> needs(ProbeCase probeCase, int mtu) {
        return new Plan(probeCase, Target.self().mtu(mtu).settings).needs();
    }

    /**
     * The cases that match one of {@code only}, or all if that is empty, and none of {@code except}. A pattern is a name,
     * a group such as {@code psn}, or either with {@code *} for any text.
     *
     * @throws IllegalArgumentException if a pattern matches no case
     */
    public static List<ProbeCase> select(List<ProbeCase> cases, List<String> only, List<String> except) {
        Set<ProbeCase> wanted = only.isEmpty() ? Set.copyOf(cases) : matching(cases, only);
        Set<ProbeCase> unwanted = matching(cases, except);
        return cases.stream()
                .filter(each -> wanted.contains(each) && !unwanted.contains(each))
                .toList();
    }

    /**
     * The cases that a file names, with a pattern on each line. A {@code #} starts a comment.
     *
     * @throws IllegalArgumentException if a pattern matches no case
     */
    public static List<ProbeCase> select(List<ProbeCase> cases, Path patterns) throws IOException {
        Set<ProbeCase> named = new HashSet<>();
        for (SourceLine line : SourceLine.read(patterns)) {
            try {
                named.addAll(matching(cases, List.of(line.text().strip())));
            } catch (IllegalArgumentException e) {
                throw line.error(String.valueOf(e.getMessage()));
            }
        }
        return cases.stream().filter(named::contains).toList();
    }

    private static Set<ProbeCase> matching(List<ProbeCase> cases, List<String> patterns) {
        Set<ProbeCase> found = new HashSet<>();
        for (String pattern : patterns) {
            String[] pieces = pattern.strip().replaceFirst("/$", "").split("\\*+", -1);
            Limits.check("the number of * in a pattern", pieces.length - 1L, 0, 4);
            Pattern regex = Pattern.compile(
                    Stream.of(pieces).map(Pattern::quote).collect(Collectors.joining(".*", "(?i)", "(/.*)?")));
            List<ProbeCase> matches = cases.stream()
                    .filter(each -> regex.matcher(each.name()).matches())
                    .toList();
            Limits.require(!matches.isEmpty(), "no case matches '" + pattern + "'");
            found.addAll(matches);
        }
        return found;
    }

    /** Like {@link #run(Target, List, Consumer)}, without progress. */
    public static ProbeReport run(Target target, List<ProbeCase> cases) throws IOException {
        return run(target, cases, result -> {});
    }

    /**
     * Runs the cases in order; on a fixed device without a reset, those that may end its QP come last. If the agent is lost
     * on the way, as when the peer crashes, the case in hand fails and the rest are skipped. What a fixed device turns out
     * to lack is one failure named {@code lacks/NEED}, and the cases that depend on it are skipped.
     *
     * @param progress gets each result as it is known
     * @throws IOException if the target cannot be reached at all
     * @throws IllegalArgumentException if a script is at fault
     */
    public static ProbeReport run(Target target, List<ProbeCase> cases, Consumer<CaseResult> progress)
            throws IOException {
        List<Plan> plans = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (ProbeCase probeCase : cases) {
            Limits.require(names.add(probeCase.name()), "two cases are named " + probeCase.name());
            plans.add(new Plan(probeCase, target.settings));
        }
        List<CaseResult> results = new ArrayList<>();
        try (Session session = new Session(target.settings, SELF_SEED)) {
            if (session.isFixed() && !session.host.meets(Need.RESET)) {
                plans.sort(Comparator.comparing(plan -> plan.fate));
            }
            plans.forEach(new Bench(session, progress.andThen(results::add))::judge);
            return new ProbeReport(target.toString(), results, session.host.notes());
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }
}
