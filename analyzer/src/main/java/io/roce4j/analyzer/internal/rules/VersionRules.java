package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.pairing.Route;
import java.util.Collection;

/** Points out hosts that use RoCEv1 one way and RoCEv2 the other. */
public final class VersionRules {
    private VersionRules() {}

    public static void check(Collection<Route> routes, Findings findings) {
        for (Route route : routes) {
            Route back = route.back();
            if (!route.mixesVersions() || route.firstFrame() < back.firstFrame()) {
                continue;
            }
            boolean works = route.isAnswered() || back.isAnswered();
            Draft finding = findings.raise(
                            works ? Rule.ROCE_VERSIONS_INTERWORK : Rule.ROCE_VERSION_MIXED,
                            route.firstFrame(),
                            "%s sends %s, but %s sends %s%s.",
                            route.source(),
                            route.version(),
                            route.destination(),
                            back.version(),
                            works ? "; both devices accept that" : "")
                    .evidence(back.firstFrame());
            if (!works) {
                finding.cause(Cause.ROCE_VERSION_MISMATCH, "Their source GIDs are of different types.");
            }
        }
    }
}
