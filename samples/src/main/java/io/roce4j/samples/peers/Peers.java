package io.roce4j.samples.peers;

import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.time.Duration;

/** What these programs share. */
final class Peers {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    interface Body {
        void run() throws IOException, InterruptedException;
    }

    private Peers() {}

    /** Runs a program whose arguments fit, and ends a failure with one line and exit status 2. */
    static void run(boolean argumentsFit, String usage, Body body) throws InterruptedException {
        try {
            if (!argumentsFit) {
                throw new IllegalArgumentException("usage: samples/run peers." + usage);
            }
            body.run();
        } catch (IOException | RuntimeException e) {
            System.err.println(e instanceof FileSystemException ? e : e.getMessage());
            System.exit(2);
        }
    }

    /** Waits for the next completion, which must be a success. */
    static Completion next(CompletionQueue cq) throws IOException, InterruptedException {
        Completion completion = cq.await(PATIENCE).orElseThrow(() -> new IOException("the peer fell silent"));
        if (!completion.isSuccess()) {
            throw new IOException(completion.opcode() + " failed with " + completion.status());
        }
        return completion;
    }

    /** Waits for so many completions, and returns the last. */
    static Completion next(CompletionQueue cq, int count) throws IOException, InterruptedException {
        for (int i = 1; i < count; i++) {
            next(cq);
        }
        return next(cq);
    }
}
