package io.roce4j.probe.internal;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** One line out and one line back, with an agent or a simulation. A partner that ends, babbles or stalls ends the run. */
final class Dialogue implements AutoCloseable {
    private static final int AGENT_SECONDS = 45;
    private static final int SIMULATION_SECONDS = 3600;
    private static final int CONNECT_SECONDS = 60;
    private static final int QUOTED_CHARACTERS = 200;

    /** Above the hex dump of the most memory that a case may have. */
    private static final int LONGEST_LINE = 20 << 20;

    private final String partner;
    private final String language;
    private final int timeoutSeconds;
    private final Closeable connection;
    private final Writer input;
    private final BlockingQueue<Optional<String>> lines = new ArrayBlockingQueue<>(16);
    private final Thread reader;

    private Dialogue(
            String partner, String language, int timeoutSeconds, Reader output, Writer input, Closeable connection) {
        this.partner = partner;
        this.language = language;
        this.timeoutSeconds = timeoutSeconds;
        this.input = input;
        this.connection = connection;
        reader = new Thread(() -> readLines(output), "roce-probe-dialogue");
        reader.setDaemon(true);
        reader.start();
    }

    static Dialogue withAgent(String command) throws IOException {
        Process process = new ProcessBuilder("sh", "-c", command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return new Dialogue(
                "the agent",
                "verbs-shell",
                AGENT_SECONDS,
                process.inputReader(StandardCharsets.UTF_8),
                process.outputWriter(StandardCharsets.UTF_8),
                () -> end(process));
    }

    /** Waits for the socket to appear, since a simulator is slow to start. */
    static Dialogue withSimulation(Path socket) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(CONNECT_SECONDS);
        while (!Files.exists(socket) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
        try {
            SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
            return new Dialogue(
                    "the simulation",
                    "the frame stream",
                    SIMULATION_SECONDS,
                    Channels.newReader(channel, StandardCharsets.UTF_8),
                    Channels.newWriter(channel, StandardCharsets.UTF_8),
                    channel);
        } catch (IOException e) {
            throw new IOException("no simulation listens on " + socket + ": " + e.getMessage(), e);
        }
    }

    /** Returns what follows "ok". */
    String call(String command) {
        String reply = exchange(command).strip();
        if (reply.startsWith("error")) {
            throw new Unavailable(partner + " refused '" + command.replaceFirst(" .*", "") + "': " + quote(reply));
        }
        if (!reply.equals("ok") && !reply.startsWith("ok ")) {
            throw new TargetLost(partner + " answered '" + quote(command) + "' with '" + quote(reply)
                    + "', which is no reply of " + language);
        }
        return reply.substring(2).strip().replace('\t', ' ');
    }

    /** What {@code parser} makes of the reply's value for {@code key}. */
    static <T> Optional<T> valueOf(String reply, String key, Function<String, T> parser) {
        try {
            for (String word : reply.split(" ", -1)) {
                if (word.startsWith(key + "=")) {
                    return Optional.of(parser.apply(word.substring(key.length() + 1)));
                }
            }
            return Optional.empty();
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new TargetLost("the answer '" + quote(reply) + "' has no valid " + key + "=");
        }
    }

    private String exchange(String command) {
        try {
            input.write(command + "\n");
            input.flush();
        } catch (IOException e) {
            throw ended(command);
        }
        try {
            Optional<String> line = lines.poll(timeoutSeconds, TimeUnit.SECONDS);
            if (line == null) {
                throw new TargetLost(partner + " did not answer '" + quote(command) + "' in " + timeoutSeconds + " s");
            }
            return line.orElseThrow(() -> ended(command));
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }

    private void readLines(Reader source) {
        try {
            try (BufferedReader output = new BufferedReader(source)) {
                StringBuilder line = new StringBuilder();
                // The start of an endless line is passed on, to be refused as a reply.
                for (int next = output.read(); next >= 0 && line.length() < LONGEST_LINE; next = output.read()) {
                    if (next == '\n') {
                        passOn(line.toString());
                        line.setLength(0);
                    } else {
                        line.append((char) next);
                    }
                }
                passOn(line.toString());
            } catch (IOException e) {
                lines.clear();
            }
            lines.put(Optional.empty());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void passOn(String line) throws InterruptedException {
        if (!line.isBlank()) {
            lines.put(Optional.of(line));
        }
    }

    private TargetLost ended(String command) {
        return new TargetLost(partner + " ended before it answered '" + quote(command) + "'");
    }

    private static String quote(String reply) {
        return Printable.of(reply.substring(0, Math.min(reply.length(), QUOTED_CHARACTERS)));
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            reader.interrupt();
        }
    }

    private static void end(Process process) {
        List<ProcessHandle> helpers = process.descendants().toList();
        try {
            process.getOutputStream().close();
            process.waitFor(3, TimeUnit.SECONDS);
        } catch (IOException e) {
            process.destroy();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        helpers.forEach(ProcessHandle::destroy);
        process.destroy();
    }
}
