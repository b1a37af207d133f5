package io.roce4j.analyzer.compare;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.compare.Changes.Evidence;
import io.roce4j.analyzer.compare.Comparison.Trouble;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The first lines of a comparison. One slow host slows all that wait for it, so a cause counts before a larger effect. */
record Verdict(String words, List<String> culprits, List<String> between) {
    static Verdict of(Changes changes, List<Trouble> news, List<Trouble> gone) {
        return Stream.of(
                        first(news, trouble -> trouble.severity() != Severity.WARNING && points(trouble)),
                        first(news, trouble -> trouble.severity() != Severity.WARNING),
                        first(
                                news,
                                trouble -> points(trouble)
                                        && (trouble.between().isEmpty() || trouble.count() >= Changes.FEW)),
                        first(changes, Evidence.CAUSE),
                        first(news, Verdict::points),
                        first(changes, Evidence.RARE_CAUSE),
                        first(news, trouble -> true),
                        first(changes, Evidence.EFFECT))
                .flatMap(Optional::stream)
                .findFirst()
                .orElseGet(() -> ofNothingWorse(changes, gone));
    }

    private static boolean points(Trouble trouble) {
        return !trouble.culprits().isEmpty() || Cause.ONE_PATH.id().equals(trouble.cause());
    }

    private static Optional<Verdict> first(List<Trouble> news, Predicate<Trouble> test) {
        return news.stream()
                .filter(test)
                .findFirst()
                .map(trouble -> worse(
                        trouble.culprits(),
                        trouble.between(),
                        "new " + trouble.severity().id() + " " + trouble.rule()
                                + (trouble.cause() == null ? "" : " (" + trouble.cause() + ")")));
    }

    private static Optional<Verdict> first(Changes changes, Evidence evidence) {
        return changes.leads().stream()
                .filter(lead -> lead.evidence() == evidence)
                .findFirst()
                .map(lead -> worse(
                        lead.hosts().size() == 1 ? lead.hosts() : List.of(),
                        lead.hosts().size() == 2 ? lead.hosts() : List.of(),
                        lead.change().subject() + " went from " + lead.change().good() + " to "
                                + lead.change().bad()
                                + (changes.sawOtherSizes() && evidence == Evidence.EFFECT
                                        ? ", with messages of other sizes"
                                        : "")));
    }

    private static Verdict worse(List<String> culprits, List<String> ends, String reason) {
        List<String> hosts = culprits.isEmpty() ? ends : culprits;
        boolean saidAlready = hosts.size() != 1 && hosts.stream().allMatch(host -> reason.contains(" " + host + " "));
        String where = saidAlready ? "" : (hosts.size() == 2 ? " between " : " at ") + String.join(" and ", hosts);
        return new Verdict("WORSE" + where + ": " + reason + ".", culprits, culprits.isEmpty() ? ends : List.of());
    }

    private static Verdict ofNothingWorse(Changes changes, List<Trouble> gone) {
        if (!changes.list().isEmpty() || !gone.isEmpty()) {
            return new Verdict("CHANGED, but nothing got worse.", List.of(), List.of());
        }
        return new Verdict(
                changes.comparedAny()
                        ? "SAME: nothing changed by more than noise."
                        : "UNKNOWN: the runs have no kind of completed work in common.",
                List.of(),
                List.of());
    }
}
