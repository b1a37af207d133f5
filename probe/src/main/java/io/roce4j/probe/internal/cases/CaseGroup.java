package io.roce4j.probe.internal.cases;

import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.Script;
import java.util.List;
import java.util.function.Consumer;

/** Collects the cases whose names share a prefix. Each case takes the ground stated last. */
final class CaseGroup {
    private final String prefix;
    private final List<ProbeCase> cases;
    private String ground = "";

    CaseGroup(String prefix, List<ProbeCase> cases) {
        this.prefix = prefix;
        this.cases = cases;
    }

    void ground(String rule) {
        ground = rule;
    }

    void add(String name, String expectation, Consumer<Script> script) {
        cases.add(new ProbeCase(prefix + "/" + name, expectation, ground, script));
    }
}
