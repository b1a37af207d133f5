package io.roce4j.analyzer.compare;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Puts the routes that changed alike on one line, and finds the host that they have in common. */
final class Groups {
    /** Routes changed alike if their factors are within this of the usual one. */
    private static final double ALIKE = 4;

    private Groups() {}

    /** The largest sets first: all routes, those from one host, those to one host, and single ones. */
    static <T> List<List<Difference<T>>> fold(List<Difference<T>> all, Predicate<List<Difference<T>>> changed) {
        List<List<Difference<T>>> candidates = new ArrayList<>(List.of(all));
        candidates.addAll(by(all, Route::to).values());
        candidates.addAll(by(all, Route::from).values());
        candidates.sort(Comparator.comparingInt(candidate -> -candidate.size()));
        all.forEach(each -> candidates.add(List.of(each)));
        Set<Route> told = new HashSet<>();
        List<List<Difference<T>>> groups = new ArrayList<>();
        for (List<Difference<T>> candidate : candidates) {
            List<Difference<T>> rest = candidate.stream()
                    .filter(each -> !told.contains(each.route()))
                    .sorted(Comparator.comparingDouble(Difference::worsening))
                    .toList();
            if (rest.isEmpty()) {
                continue;
            }
            // Of the middle two the lesser change, so that half the routes do not speak for all.
            double usual = Math.max(
                    rest.get((rest.size() - 1) / 2).worsening(),
                    Math.min(1, rest.get(rest.size() / 2).worsening()));
            // A route that hardly changed is not like those that did.
            double least = usual > 1 ? Math.max(usual / ALIKE, Math.sqrt(usual)) : usual / ALIKE;
            double most = usual > 1 ? usual * ALIKE : Math.min(usual * ALIKE, Math.sqrt(usual));
            List<Difference<T>> alike = rest.stream()
                    .filter(each -> each.worsening() >= least && each.worsening() <= most)
                    .toList();
            if (2 * alike.size() > rest.size() && changed.test(alike)) {
                groups.add(alike);
                told.addAll(Difference.routes(alike));
            }
        }
        return groups;
    }

    /**
     * The one or two hosts that all changed routes touch. A host that is on every route, such as the only server, is
     * not singled out by that.
     *
     * @param steady the routes that showed no sign of the change
     */
    static List<String> commonHosts(List<Route> changed, List<Route> steady, List<Route> all) {
        Route first = changed.get(0);
        List<String> common = new ArrayList<>(new TreeSet<>(List.of(first.from(), first.to())));
        common.removeIf(host -> !changed.stream().allMatch(route -> route.touches(host)));
        if (common.size() == 1) {
            boolean everywhere = all.size() > 1 && all.stream().allMatch(route -> route.touches(common.get(0)));
            return everywhere ? List.of() : common;
        }
        // An end that is as ever with other peers is not it, if the other end has no such peer.
        List<String> uncleared = common.stream()
                .filter(host -> steady.stream()
                        .noneMatch(
                                route -> route.touches(host) && !common.containsAll(List.of(route.from(), route.to()))))
                .toList();
        return uncleared.size() == 1 ? uncleared : common;
    }

    private static <T> Map<String, List<Difference<T>>> by(List<Difference<T>> all, Function<Route, String> end) {
        return all.stream()
                .collect(Collectors.groupingBy(
                        each -> end.apply(each.route()), LinkedHashMap::new, Collectors.toList()));
    }
}
