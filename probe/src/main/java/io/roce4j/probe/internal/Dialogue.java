package io.roce4j.probe.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** One line out and one line back, with an agent or a simulation. A partner that ends, babbles or stalls ends the run. */
final class Dialogue implements AutoCloseable {
    private static final String AGENT = "the agent";
    private static final int AGENT_SECONDS = 45;
    private static final int SIMULATION_SECONDS = 3600;
    private static final int CONNECT_SECONDS = 60;
    private static final int QUOTED_CHARACTERS = 200;

    /** Above the hex dump of the most memory that a case may have. */
    private static final int LONGEST_LINE = 20 << 20;

    private final String partner;

    private final Closeable connection;
    private final Writer input;
    private final BufferedReader output;
    private final ExecutorService reader =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("roce-probe", true));

    private Dialogue(String partner, Reader output, Writer input, Closeable connection) {
        this.partner = partner;
        this.output = new BufferedReader(output);
        this.input = input;
        this.connection = connection;
    }

    static Dialogue withAgent(String command) throws IOException {
        Process process = new ProcessBuilder("sh", "-c", command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return new Dialogue(AGENT, process.inputReader(UTF_8), process.outputWriter(UTF_8), () -> end(process));
    }

    /** Waits for the socket to appear, since a simulator is slow to start. */
    static Dialogue withSimulation(Path socket) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(CONNECT_SECONDS);
        while (!Files.exists(socket) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
        try {
            SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
            Reader output = Channels.newReader(channel, UTF_8);
            return new Dialogue("the simulation", output, Channels.newWriter(channel, UTF_8), channel);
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
                    + "', which is no reply of " + (partner.equals(AGENT) ? "verbs-shell" : "the frame stream"));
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
        int seconds = partner.equals(AGENT) ? AGENT_SECONDS : SIMULATION_SECONDS;
        try {
            input.append(command).append('\n').flush();
            return reader.submit(this::readLine).get(seconds, TimeUnit.SECONDS);
        } catch (IOException | ExecutionException e) {
            throw new TargetLost(partner + " ended before it answered '" + quote(command) + "'");
        } catch (TimeoutException e) {
            throw new TargetLost(partner + " did not answer '" + quote(command) + "' in " + seconds + " s");
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }

    /** The next line that is not blank. The start of an endless one is returned, to be refused as a reply. */
    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = output.read(); next >= 0 && line.length() < LONGEST_LINE; next = output.read()) {
            if (next == '\n' && !line.isEmpty()) {
                break;
            }
            line.append(line.isEmpty() && Character.isWhitespace(next) ? "" : Character.toString(next));
        }
        return Optional.of(line.toString()).filter(text -> !text.isEmpty()).orElseThrow(EOFException::new);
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
            reader.shutdownNow();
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
