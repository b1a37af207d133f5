package io.roce4j.analyzer.compare;

import io.roce4j.analyzer.compare.Comparison.Change;
import io.roce4j.analyzer.compare.Run.Topic;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The settings and figures that differ between two runs. */
final class Changes {
    /** The largest change for the worse of one measure or setting, and the hosts that all such changes share. */
    record Lead(Change change, List<String> hosts, Evidence evidence) {}

    enum Evidence {
        CAUSE,
        /** A cause that struck too seldom to explain another. */
        RARE_CAUSE,
        EFFECT
    }

    static final int FEW = 4;

    private final Run good;
    private final double blindness;
    private final List<Change> changes = new ArrayList<>();
    private final List<Lead> leads = new ArrayList<>();

    /** The latency of messages of another size says nothing. */
    private final Map<String, Set<Route>> resized = new HashMap<>();

    private boolean comparedAny;

    Changes(Run good, Run bad) {
        this.good = good;
        blindness = Math.max(good.blindness(), bad.blindness());
        bad.settings.forEach(this::compare);
        bad.readings.forEach(this::compare);
        changes.sort(Comparator.comparingDouble(
                change -> change.factor() == null ? Double.NEGATIVE_INFINITY : -change.factor()));
    }

    /** Settings first, and then the largest. */
    List<Change> list() {
        return List.copyOf(changes);
    }

    /** Causes before their effects. */
    List<Lead> leads() {
        return leads;
    }

    boolean sawOtherSizes() {
        return !resized.isEmpty();
    }

    /** Whether the runs have any work in common. */
    boolean comparedAny() {
        return comparedAny;
    }

    private void compare(Setting setting, Map<Route, Set<String>> now) {
        Map<Route, Set<String>> before = good.settings.getOrDefault(setting, Map.of());
        Set<String> anywhere = new TreeSet<>();
        before.values().forEach(anywhere::addAll);
        Map<List<Set<String>>, List<Difference<Set<String>>>> byValues = new LinkedHashMap<>();
        List<Route> steady = new ArrayList<>();
        List<Route> changed = new ArrayList<>();
        now.forEach((route, values) -> {
            Set<String> known = before.getOrDefault(route, anywhere);
            boolean same = known.isEmpty() || known.containsAll(values);
            (same ? steady : changed).add(route);
            if (!same) {
                byValues.computeIfAbsent(List.of(known, values), unused -> new ArrayList<>())
                        .add(new Difference<>(route, known, values, 2));
            }
        });
        int first = changes.size();
        byValues.forEach((values, group) -> changes.add(change(
                setting.id,
                setting.words,
                "",
                Difference.routes(group),
                now.size(),
                String.join(" and ", values.get(0)),
                String.join(" and ", values.get(1)),
                null)));
        if (!changed.isEmpty()) {
            // A class is its sender's choice, and an MTU that of both ends.
            List<Route> all = List.copyOf(now.keySet());
            List<String> hosts = setting == Setting.MTU
                    ? Groups.commonHosts(changed, steady, all)
                    : Groups.commonHosts(atEach(changed, Route::from), List.of(), atEach(all, Route::from));
            leads.add(new Lead(changes.get(first), hosts, Evidence.CAUSE));
        }
    }

    private void compare(Topic topic, Map<Route, Reading> now) {
        Measure measure = topic.measure();
        List<Difference<Reading>> all = match(topic, now);
        comparedAny |= measure == Measure.SIZE && !all.isEmpty();
        List<Route> worse = new ArrayList<>();
        Change largest = null;
        double most = 1;
        double samples = 0;
        boolean unheardOf = isNothing(now) || isNothing(good.readings.getOrDefault(topic, Map.of()));
        Predicate<List<Difference<Reading>>> differ = alike -> measure.differs(
                sum(measure, alike, Difference::good),
                sum(measure, alike, Difference::bad),
                (double) all.size() / alike.size(),
                blindness,
                unheardOf);
        for (List<Difference<Reading>> group : Groups.fold(all, differ)) {
            Reading before = sum(measure, group, Difference::good);
            Reading after = sum(measure, group, Difference::bad);
            double worsening = measure.worsening(before, after);
            List<Route> routes = Difference.routes(group);
            Change change = change(
                    measure.id(),
                    measure.words,
                    topic.work(),
                    routes,
                    all.size(),
                    measure.show(before.value()),
                    measure.show(after.value()),
                    new Figures(before.value(), after.value(), worsening, measure != Measure.SIZE));
            changes.add(change);
            if (measure == Measure.SIZE) {
                resized.computeIfAbsent(topic.work(), unused -> new HashSet<>()).addAll(routes);
            } else if (worsening > 1) {
                worse.addAll(routes);
                samples += after.samples();
                largest = worsening > most ? change : largest;
                most = Math.max(most, worsening);
            }
        }
        if (largest != null) {
            Evidence evidence = measure.compareTo(Measure.SIZE) > 0
                    ? Evidence.EFFECT
                    : samples < FEW ? Evidence.RARE_CAUSE : Evidence.CAUSE;
            leads.add(new Lead(largest, hostsBehind(measure, worse, all), evidence));
        }
    }

    private List<String> hostsBehind(Measure measure, List<Route> worse, List<Difference<Reading>> all) {
        List<Route> routes = Difference.routes(all);
        List<Route> steady = Difference.routes(all.stream()
                .filter(each -> each.worsening() < Math.sqrt(measure.tolerance))
                .toList());
        List<String> hosts = switch (measure) {
            // Marks show a queue on the way to their receiver.
            case MARKS -> Groups.commonHosts(atEach(worse, Route::to), List.of(), atEach(routes, Route::to));
            // Where steps start together, all but a late host's neighbour seem to take longer.
            case TURNAROUND ->
                steady.size() + 1 == all.size() && all.size() > 1
                        ? List.of(worse.get(0).from())
                        : List.of();
            // Whoever waits for a slow host loses goodput too.
            case GOODPUT, LATENCY_TAIL -> List.of();
            // What befalls one route may lie on its path, so neither end is cleared.
            default -> Groups.commonHosts(worse, List.of(), routes);
        };
        return hosts.equals(List.of(Run.OTHER_PORTS)) ? List.of() : hosts;
    }

    private static List<Route> atEach(List<Route> routes, Function<Route, String> end) {
        return routes.stream().map(end).distinct().map(Route::at).toList();
    }

    private static boolean isNothing(Map<Route, Reading> readings) {
        return readings.values().stream().allMatch(reading -> reading.value() == 0);
    }

    /** A job may get other hosts, or order them anew. Then a route is held against the good run's usual one. */
    private List<Difference<Reading>> match(Topic topic, Map<Route, Reading> now) {
        Map<Route, Reading> before = good.readings.getOrDefault(topic, Map.of());
        List<Reading> inOrder = before.values().stream()
                .sorted(Comparator.comparingDouble(Reading::value))
                .toList();
        long shared = now.keySet().stream().filter(before::containsKey).count();
        // Where most routes are the same, a new one is other work. Loss and marks are still news.
        boolean moved = 2 * shared <= now.size() && 2 * shared <= before.size();
        Reading usual = !inOrder.isEmpty() && (moved || topic.measure().countsEvents())
                ? inOrder.get(inOrder.size() / 2)
                : null;
        Reading borrowed = usual == null || topic.measure().countsEvents() ? usual : usual.borrowed();
        Set<Route> skipped =
                topic.measure() == Measure.GOODPUT ? Set.of() : resized.getOrDefault(topic.work(), Set.of());
        List<Difference<Reading>> all = new ArrayList<>();
        now.forEach((route, reading) -> {
            Reading known = before.getOrDefault(route, borrowed);
            if (known != null && !skipped.contains(route)) {
                all.add(new Difference<>(route, known, reading, topic.measure().worsening(known, reading)));
            }
        });
        return all;
    }

    private static Reading sum(
            Measure measure, List<Difference<Reading>> group, Function<Difference<Reading>, Reading> run) {
        return group.stream().map(run).reduce(measure::sum).orElseThrow();
    }

    private static double rounded(double value) {
        return new BigDecimal(value, new MathContext(5)).doubleValue();
    }

    private record Figures(double good, double bad, double worsening, boolean hasBetter) {
        double factor() {
            double ratio = Math.min(good, bad) > 0 ? bad / good : worsening;
            return Math.max(ratio, 1 / ratio);
        }
    }

    private static Change change(
            String id,
            String words,
            String work,
            List<Route> routes,
            int compared,
            String before,
            String after,
            @Nullable Figures figures) {
        Route first = routes.get(0);
        String from = routes.stream().allMatch(route -> route.from().equals(first.from())) ? first.from() : null;
        String to = routes.stream().allMatch(route -> route.to().equals(first.to())) ? first.to() : null;
        boolean ofHosts = routes.stream().allMatch(route -> route.from().equals(route.to()));
        String where = from != null && to != null
                ? ofHosts ? "of " + from : "from " + from + " to " + to
                : from != null
                        ? "from " + from + " to " + routes.size() + " hosts"
                        : to != null
                                ? "from " + routes.size() + " hosts to " + to
                                : (ofHosts ? "of " : "on ") + routes.size() + " of " + compared
                                        + (ofHosts ? " hosts" : " routes");
        return new Change(
                id,
                work.isEmpty() ? null : work,
                from,
                ofHosts ? null : to,
                routes.size(),
                (work.isEmpty() ? "" : work + " ") + words + " " + where,
                before,
                after,
                figures == null ? null : rounded(figures.good()),
                figures == null ? null : rounded(figures.bad()),
                figures == null ? null : rounded(figures.factor()),
                (figures == null || !figures.hasBetter()) ? null : figures.worsening() > 1);
    }
}
