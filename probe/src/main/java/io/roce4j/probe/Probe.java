package io.roce4j.probe;

import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.cases.StandardCases;
import io.roce4j.transport.VerbsException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Runs conformance cases against a responder.
 *
 * <pre>{@code
 * ProbeReport report = Probe.run(Target.self(), Probe.standardCases());
 * }</pre>
 */
public final class Probe {
    private static final long SELF_SEED = 4791;

    private record Planned(ProbeCase probeCase, Plan plan) {}

    private Probe() {}

    /** The suite that ships with the library. */
    public static List<ProbeCase> standardCases() {
        return StandardCases.all();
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

    private static Set<ProbeCase> matching(List<ProbeCase> cases, List<String> patterns) {
        Set<ProbeCase> found = new HashSet<>();
        for (String pattern : patterns) {
            List<String> pieces = List.of(pattern.strip()
                    .toLowerCase(Locale.ROOT)
                    .replaceFirst("/$", "")
                    .split("\\*+", -1));
            Limits.check("the number of * in a pattern", pieces.size() - 1L, 0, 4);
            Pattern regex = Pattern.compile(
                    pieces.stream().map(Pattern::quote).collect(Collectors.joining(".*", "", "(/.*)?")),
                    Pattern.CASE_INSENSITIVE);
            List<ProbeCase> matches = cases.stream()
                    .filter(each -> regex.matcher(each.name()).matches())
                    .toList();
            if (matches.isEmpty()) {
                throw new IllegalArgumentException("no case matches '" + pattern + "'");
            }
            found.addAll(matches);
        }
        return found;
    }

    /** Like {@link #run(Target, List, Consumer)}, without progress. */
    public static ProbeReport run(Target target, List<ProbeCase> cases) throws IOException {
        return run(target, cases, result -> {});
    }

    /**
     * Runs the cases in order; on a target without an agent, those that may end its QP come last. If the agent is lost
     * on the way, as when the peer crashes, the case in hand fails and the rest are skipped.
     *
     * @param progress gets each result as it is known
     * @throws IOException if the target cannot be reached at all
     * @throws IllegalArgumentException if a script is at fault
     */
    public static ProbeReport run(Target target, List<ProbeCase> cases, Consumer<CaseResult> progress)
            throws IOException {
        List<Planned> queue = plan(cases, target.pathMtu());
        Connection given = target.queuePair();
        if (given != null) {
            queue.sort(Comparator.comparing(planned -> planned.plan().fate));
        }
        List<CaseResult> results = new ArrayList<>();
        try (Session session = target.open(SELF_SEED)) {
            Bench bench = given == null ? new FreshQpBench(session) : new SingleQpBench(session, given);
            for (Planned planned : queue) {
                List<String> trace = new ArrayList<>();
                Recording recording = new Recording();
                CaseResult.Outcome outcome = CaseResult.Outcome.FAIL;
                String message = "";
                try {
                    bench.run(planned.plan(), trace, recording);
                    outcome = CaseResult.Outcome.PASS;
                } catch (Violation e) {
                    message = e.text();
                } catch (Unavailable e) {
                    outcome = CaseResult.Outcome.SKIP;
                    message = e.reason();
                } catch (TargetLost e) {
                    message = "the target was lost: " + e.getMessage();
                    bench = (plan, lines, packets) -> {
                        throw new Unavailable(
                                "the target was lost in " + planned.probeCase().name());
                    };
                } catch (IllegalArgumentException | VerbsException e) {
                    throw faulty(planned.probeCase(), e);
                }
                CaseResult result = new CaseResult(planned.probeCase(), outcome, message, trace, recording);
                results.add(result);
                progress.accept(result);
            }
        }
        return new ProbeReport(target.toString(), results);
    }

    private static List<Planned> plan(List<ProbeCase> cases, int mtu) {
        List<Planned> queue = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (ProbeCase probeCase : cases) {
            if (!names.add(probeCase.name())) {
                throw new IllegalArgumentException("two cases are named " + probeCase.name());
            }
            Plan plan = new Plan(mtu);
            try {
                probeCase.script().accept(new Script(plan));
            } catch (IllegalArgumentException | IllegalStateException e) {
                throw faulty(probeCase, e);
            }
            queue.add(new Planned(probeCase, plan));
        }
        return queue;
    }

    private static IllegalArgumentException faulty(ProbeCase probeCase, RuntimeException cause) {
        return new IllegalArgumentException("case " + probeCase.name() + ": " + cause.getMessage(), cause);
    }
}
