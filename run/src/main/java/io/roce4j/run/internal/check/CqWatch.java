package io.roce4j.run.internal.check;

import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.stack.Stack;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Follows a completion queue's entries until the program has polled them. */
public final class CqWatch {
    private final Checker checker;
    private final String program;
    private final Stack created;
    private final IntSupplier unpolled;
    private final Deque<Entry> entries = new ArrayDeque<>();

    /** A completion: of a send request, or with no post of a receive. */
    private record Entry(QpWatch qp, @Nullable Post post, boolean success) {}

    /** Follows the queue that {@code call} creates. */
    public CqWatch(Checker checker, Command call, IntSupplier unpolled) {
        this.checker = checker;
        this.unpolled = unpolled;
        program = call.program().name();
        created = call.stack();
    }

    /** The program has taken completions, and its call has yet to return. */
    public void onPolled(Stack poll) {
        catchUp(poll);
    }

    /** A completion is about to be added to a queue for {@code capacity} of them. */
    void beforeCompletion(QpWatch qp, int capacity, Stack posted) {
        if (unpolled.getAsInt() >= capacity) {
            checker.report(
                    program,
                    new Mistake(
                            CheckRule.CQ_OVERFLOW,
                            "a completion of QP " + qp.number() + " comes to a queue of " + capacity + " that is full",
                            new Mistake.Call("created", created),
                            new Mistake.Call("posted", posted)));
        }
    }

    /** The completion has found room. */
    void add(QpWatch qp, @Nullable Post post, boolean success) {
        entries.add(new Entry(qp, post, success));
    }

    /** Takes note of polls that have not been announced yet, or never will be. */
    void catchUp(@Nullable Stack poll) {
        for (int polled = entries.size() - unpolled.getAsInt(); polled > 0; polled--) {
            Entry entry = entries.remove();
            entry.qp.onPolled(entry.post, poll);
        }
    }

    long failuresOf(QpWatch qp) {
        catchUp(null);
        return entries.stream()
                .filter(entry -> entry.qp.equals(qp) && !entry.success)
                .count();
    }
}
