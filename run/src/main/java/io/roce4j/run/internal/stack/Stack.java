package io.roce4j.run.internal.stack;

import java.util.List;

/** Where a program made a call, innermost first. The same place is equal in every process that runs the same files. */
public record Stack(List<Site> sites) {
    /** Stacks are taken only under {@code --check}. */
    public static final Stack NONE = new Stack(List.of());

    /** A call instruction, by the address that its file gives it. */
    public record Site(String library, long offset) {}
}
