package io.roce4j.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A running program, with stdout and stderr merged. Every wait ends, with the output so far in the failure. */
public final class Program implements AutoCloseable {
    /** Long enough to build the guest image on a busy machine. */
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private static final Duration REPLY_PATIENCE = Duration.ofMinutes(2);

    private final String title;
    private final Process process;
    private final List<String> lines = new ArrayList<>();
    private int linesTaken;
    private boolean outputEnded;

    /** Starts the program. */
    public Program(ProcessBuilder builder) {
        title = String.join(" ", builder.command());
        try {
            process = builder.redirectErrorStream(true).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Thread reader = new Thread(this::collect, "lab output");
        reader.setDaemon(true);
        reader.start();
    }

    /** Returns what the program has printed so far. */
    public synchronized String output() {
        return String.join("\n", lines);
    }

    /** Waits until the program has printed this text. */
    public synchronized Program awaitOutput(String text) {
        await(() -> lines.stream().anyMatch(line -> line.contains(text)), "print '" + text + "'", REPLY_PATIENCE);
        return this;
    }

    /** Sends a line and returns the next line of output. */
    public String ask(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw failure("did not take '" + line + "'");
        }
        return nextAnswer(line);
    }

    synchronized String nextAnswer(String question) {
        await(() -> lines.size() > linesTaken, "answer '" + question + "'", REPLY_PATIENCE);
        return lines.get(linesTaken++);
    }

    /** Ends the program's input, waits for its end and returns its exit status. */
    public int exitStatus() {
        endInput();
        synchronized (this) {
            await(() -> outputEnded, "end", PATIENCE);
        }
        return process.onExit().join().exitValue();
    }

    /** Waits for the program to end with status 0, and returns its output. */
    public String succeed() {
        int status = exitStatus();
        if (status != 0) {
            throw failure("ended with status " + status);
        }
        return output();
    }

    /** Sends the program SIGTERM, and keeps reading its output. */
    public Program terminate() {
        process.toHandle().destroy();
        return this;
    }

    /** Kills what is left of the program. */
    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.toHandle().destroyForcibly();
    }

    Program endInput() {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    private void collect() {
        try (BufferedReader in = process.inputReader(UTF_8)) {
            in.lines().forEach(this::add);
        } catch (IOException | UncheckedIOException e) {
            add("(output lost: " + e.getMessage() + ")");
        }
        synchronized (this) {
            outputEnded = true;
            notifyAll();
        }
    }

    private synchronized void add(String line) {
        lines.add(line);
        notifyAll();
    }

    private void await(BooleanSupplier condition, String what, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!condition.getAsBoolean()) {
            long left = deadline - System.nanoTime();
            if (outputEnded || left <= 0) {
                throw failure("did not " + what);
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw failure("was not waited for");
            }
        }
    }

    private IllegalStateException failure(String what) {
        close();
        String output = output();
        return new IllegalStateException(
                title + "\n" + what + "; its output ends:\n" + output.substring(Math.max(0, output.length() - 4000)));
    }
}
