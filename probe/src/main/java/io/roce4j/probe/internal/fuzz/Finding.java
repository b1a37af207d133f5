package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Violation;

/**
 * A violation with the steps that show it.
 *
 * @param repeatable whether playing the steps again showed it again
 */
public record Finding(Violation violation, Scenario scenario, Recording recording, boolean repeatable) {}
