package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.notes.Occurrence;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The occurrences of one finding that get a ladder: the first, and the costliest or else the earliest of the rest. */
final class Occurrences {
    private static final Comparator<Excerpt> COSTLIEST_FIRST = Comparator.comparingLong(Excerpt::costNanos)
            .reversed()
            .thenComparingLong(excerpt -> excerpt.occurrence().frame());

    private final Finding finding;
    private final Excerpt first;
    private final int most;
    private final NavigableSet<Excerpt> later = new TreeSet<>(COSTLIEST_FIRST);

    Occurrences(Finding finding, int most) {
        this.finding = finding;
        this.most = (int) Math.min(most, finding.count());
        first = new Excerpt(Occurrence.of(finding));
    }

    Finding finding() {
        return finding;
    }

    Excerpt first() {
        return first;
    }

    boolean repeats() {
        return most > 1;
    }

    /** All marks and CNPs read alike. Of other rules, only retries get ladders for late occurrences. */
    static boolean needsWords(Rule rule, long count) {
        return rule == Rule.RETRANSMISSION
                || (count <= Limits.OCCURRENCES.most() && rule != Rule.ECN_MARKED && rule != Rule.CNP);
    }

    void add(Occurrence occurrence, ConnectionTrace trace) {
        if (occurrence.frame() == finding.frame()) {
            first.reword(occurrence);
        } else if (later.size() < most - 1 || finding.rule() == Rule.RETRANSMISSION) {
            Excerpt excerpt = new Excerpt(occurrence);
            excerpt.marked().forEach(frame -> trace.surround(frame, excerpt));
            if (excerpt.subject() != null && later.add(excerpt) && later.size() >= most) {
                later.pollLast();
            }
        }
    }

    List<Excerpt> costliestFirst() {
        return Stream.concat(Stream.of(first), later.stream())
                .sorted(COSTLIEST_FIRST)
                .toList();
    }
}
