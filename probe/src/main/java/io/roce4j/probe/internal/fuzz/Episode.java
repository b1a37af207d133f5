package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.script.Step;
import java.util.SplittableRandom;

/** A stretch of fuzzing on fresh objects. It invents steps from what it knows, and throws a violation where one shows. */
interface Episode {
    Step invent(SplittableRandom random);

    /** Does nothing for a step that does not apply now. */
    void perform(Step step);

    /** Makes the checks that come last. */
    void finish();
}
