package io.roce4j.run.internal.check;

import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A wait that is a mistake if it lasts. It is reported while it does, since the program may never end. */
final class Stall {
    private final Checker checker;
    private final String program;
    private final Supplier<Optional<Mistake>> cause;
    /** What it was due to at first. A program that ends may take the evidence with it. */
    private Optional<Mistake> suspected = Optional.empty();

    private Runnable cancel = () -> {};
    private @Nullable Runnable survive;

    Stall(Checker checker, String program, Supplier<Optional<Mistake>> cause) {
        this.checker = checker;
        this.program = program;
        this.cause = cause;
        cancel = checker.host.schedule(Checker.LEAST_NANOS, () -> {
            suspected = cause.get();
            lookLater();
        });
    }

    /** The wait has ended well. */
    void end() {
        cancel.run();
        if (survive != null) {
            survive.run();
        }
    }

    /** The wait has ended in a failure that is reported for itself, or by the program's own choice. */
    void dismiss() {
        cancel.run();
    }

    /** The program has given up the wait. */
    void giveUp() {
        cancel.run();
        suspected.ifPresent(first -> report(cause.get().orElse(first)));
    }

    private void lookLater() {
        cancel = checker.host.schedule(Checker.PATIENCE_NANOS, () -> {
            cause.get().ifPresentOrElse(this::report, this::lookLater);
        });
    }

    private void report(Mistake mistake) {
        survive = survive != null ? survive : checker.report(program, mistake);
    }
}
