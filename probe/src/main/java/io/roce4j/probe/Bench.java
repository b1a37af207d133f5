package io.roce4j.probe;

import io.roce4j.probe.internal.Recording;
import java.util.List;

/** Where cases get their QP. */
interface Bench {
    /** Runs a plan, or throws {@link Violation} or {@link Unavailable}. */
    void run(Plan plan, List<String> trace, Recording recording);

    /** What the user should know of how cases were judged. */
    default List<String> notes() {
        return List.of();
    }
}
