package io.roce4j.probe.internal;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** The user's agent command: one line in, one line out. An agent that ends, babbles or stalls ends the run. */
final class AgentProcess implements AutoCloseable {
    private static final int TIMEOUT_SECONDS = 45;
    private static final int QUOTED_CHARACTERS = 200;

    /** Above the hex dump of the most memory that a case may have. */
    private static final int LONGEST_LINE = 20 << 20;

    private final Process process;
    private final Writer input;
    private final BlockingQueue<Optional<String>> lines = new ArrayBlockingQueue<>(16);
    private final Thread reader = new Thread(this::readLines, "roce-probe-agent");

    AgentProcess(String command) throws IOException {
        process = new ProcessBuilder("sh", "-c", command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        input = process.outputWriter(StandardCharsets.UTF_8);
        reader.setDaemon(true);
        reader.start();
    }

    /** Returns what follows "ok". */
    String call(String command) {
        String reply = exchange(command).strip();
        if (reply.startsWith("error")) {
            throw new Unavailable("the agent refused '" + command.replaceFirst(" .*", "") + "': " + quote(reply));
        }
        if (!reply.equals("ok") && !reply.startsWith("ok ")) {
            throw nonsense(command, reply);
        }
        return reply.substring(2).strip();
    }

    /** Returns what {@code parser} makes of the reply's value for {@code key}. */
    <T> T call(String command, String key, Function<String, T> parser) {
        String reply = call(command);
        try {
            return Arrays.stream(reply.split("\\s+"))
                    .filter(word -> word.startsWith(key + "="))
                    .map(word -> parser.apply(word.substring(key.length() + 1)))
                    .findFirst()
                    .orElseThrow(() -> nonsense(command, reply));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw nonsense(command, reply);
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
            Optional<String> line = lines.poll(TIMEOUT_SECONDS, TimeUnit.SECONDS);
            if (line == null) {
                throw new TargetLost("the agent did not answer '" + command + "' in " + TIMEOUT_SECONDS + " s");
            }
            return line.orElseThrow(() -> ended(command));
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }

    private void readLines() {
        try {
            try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8)) {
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
                process.destroy();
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

    private static TargetLost ended(String command) {
        return new TargetLost("the agent ended before it answered '" + command + "'");
    }

    private static TargetLost nonsense(String command, String reply) {
        return new TargetLost(
                "the agent answered '" + command + "' with '" + quote(reply) + "', which is no reply of verbs-shell");
    }

    private static String quote(String reply) {
        return Printable.of(reply.substring(0, Math.min(reply.length(), QUOTED_CHARACTERS)));
    }

    @Override
    public void close() {
        List<ProcessHandle> helpers = process.descendants().toList();
        try {
            input.close();
            process.waitFor(3, TimeUnit.SECONDS);
        } catch (IOException e) {
            process.destroy();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        helpers.forEach(ProcessHandle::destroy);
        process.destroy();
        reader.interrupt();
    }
}
