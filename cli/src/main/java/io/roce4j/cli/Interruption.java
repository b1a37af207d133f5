package io.roce4j.cli;

import java.util.concurrent.CompletableFuture;

/** Makes Ctrl-C and SIGTERM end the input instead of the program, which then reports and exits with its own status. */
final class Interruption {
    private final CompletableFuture<Integer> status = new CompletableFuture<>();
    private final Thread hook = new Thread(this::awaitReport, "interruption");
    private volatile boolean requested;

    void install() {
        Runtime.getRuntime().addShutdownHook(hook);
    }

    void request() {
        requested = true;
    }

    boolean isRequested() {
        return requested;
    }

    /** Call it once all is printed. */
    void finish(int exitStatus) {
        status.complete(exitStatus);
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException shuttingDown) {
            // The hook is running, and ends the program.
        }
    }

    private void awaitReport() {
        requested = true;
        Runtime.getRuntime().halt(status.join());
    }
}
