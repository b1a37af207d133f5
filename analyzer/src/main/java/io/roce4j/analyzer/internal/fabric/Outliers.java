package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.rules.Sent;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** What the rules that compare hosts with their like have in common. */
final class Outliers {
    private Outliers() {}

    /** The lower of the middle two, so that it is a value that was seen. */
    static <T> double median(Collection<T> items, ToDoubleFunction<T> value) {
        return quantile(items.stream().mapToDouble(value).toArray(), 0.5);
    }

    /** This sorts them. */
    static double quantile(double[] values, double share) {
        Arrays.sort(values);
        return values[(int) ((values.length - 1) * share)];
    }

    /** None if they are too many to be exceptions. */
    static <T> List<T> of(List<T> items, Predicate<T> differs) {
        List<T> few = items.stream().filter(differs).toList();
        return items.size() - few.size() >= Thresholds.PEERS * few.size() ? few : List.of();
    }

    static double micros(double nanos) {
        return Math.round(nanos / 100) / 10.0;
    }

    static Draft raise(
            Host host,
            List<Leg> legs,
            Subjects subjects,
            Sent.Span from,
            double nanosLost,
            String message,
            Object... arguments) {
        host.named.add(Rule.LATENCY_OUTLIER);
        return Leg.name(subjects.of(host).raise(Rule.LATENCY_OUTLIER, from.frame(), message, arguments), legs.stream())
                .at(from.from())
                .detail("host", host.address.toString())
                .total(Ranking.TIME_LOST, Math.round(nanosLost / 1000));
    }
}
