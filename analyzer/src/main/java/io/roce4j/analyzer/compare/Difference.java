package io.roce4j.analyzer.compare;

import java.util.List;

/**
 * One measure or setting on one route, in both runs.
 *
 * @param worsening the factor, above 1 if it got worse
 */
record Difference<T>(Route route, T good, T bad, double worsening) {
    static <T> List<Route> routes(List<Difference<T>> differences) {
        return differences.stream().map(Difference::route).toList();
    }
}
