package io.roce4j.cli;

/** What every command exits with. */
final class ExitStatus {
    static final int DONE = 0;

    /** A finding at or above the chosen severity, or a failed case. */
    static final int FAULT_FOUND = 1;

    static final int COULD_NOT_RUN = 2;

    private ExitStatus() {}
}
