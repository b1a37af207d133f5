package io.roce4j.lab;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The steps behind a sample capture, for any two endpoints.
 *
 * @param name the capture's name, without its ending
 * @param device where the sample was captured
 * @param steps what the endpoints do
 */
public record Scenario(String name, String device, Consumer<Script> steps) {
    Scenario(String name, Consumer<Script> steps) {
        this(name, "br0", steps);
    }

    /** Returns the scenarios in which something goes wrong, or is lost at a fixed place. */
    public static List<Scenario> failures() {
        return FailureScenarios.ALL;
    }

    /** Returns every scenario that is played through verbs endpoints. */
    public static List<Scenario> all() {
        return Stream.concat(TrafficScenarios.ALL.stream(), failures().stream()).toList();
    }

    /** Returns whether the endpoints should be on IPv6. */
    public boolean ipv6() {
        return name.endsWith("ipv6");
    }

    /** Plays the scenario and returns its transcript. The same seed gives the same sizes and PSNs. */
    public List<String> play(Lab lab, Endpoint a, Endpoint b, long seed) {
        try (Script script = new Script(lab, a, b, seed * 31 + name.hashCode())) {
            steps.accept(script);
            return script.transcript();
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
