package io.roce4j.run.internal.explain;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.Severity;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.host.Host;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells the programmer what an errno or a status number leaves out. It writes on a thread of its own, since stderr may block. */
public final class Explainer {
    private static final int MOST_MESSAGES = 100;
    private static final Duration LAST_WORDS = Duration.ofSeconds(10);
    private static final Pattern FRAMES = Pattern.compile("\\b[Ff]rames? \\d+((, | and | to |-)\\d+)*");
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private final Host host;
    private final @Nullable PrintWriter out;
    private final PacketHistory history = new PacketHistory();
    private final ExecutorService writer = Executors.newSingleThreadExecutor();

    /** Both ends of a connection within the device fail for one reason, and programs try a verb again. */
    private final Set<String> said = new HashSet<>();

    private int messages;

    /** With no {@code out} it says nothing. */
    public Explainer(Host host, @Nullable PrintWriter out) {
        this.host = host;
        this.out = out;
        if (out != null) {
            host.tap(history);
        }
    }

    /** Says something once. */
    public void say(String message) {
        later(to -> print(to, line(message)));
    }

    /** Runs a verb, and says why if it is refused. */
    public void ifRefused(String program, String verb, Runnable action) {
        try {
            action.run();
        } catch (Errno | VerbsException e) {
            say(program + ": " + verb + " failed: " + e.getMessage());
            throw e;
        }
    }

    /** Says that a queue pair failed, and adds what the analyzer finds in its packets if it has a peer. */
    public void queuePairFailed(String message, Endpoint self, @Nullable Endpoint peer) {
        later(to -> {
            List<PacketHistory.Snapped> frames = new ArrayList<>();
            if (peer != null) {
                host.run(() -> frames.addAll(history.between(self, peer)));
            }
            print(to, line(message));
            if (peer != null && !frames.isEmpty()) {
                findings(frames, self, peer).forEach(text -> print(to, text));
            }
        });
    }

    /** Waits for what is still to be said. */
    public void close() throws InterruptedException {
        host.run(writer::shutdown);
        writer.awaitTermination(LAST_WORDS.toSeconds(), TimeUnit.SECONDS);
    }

    private void later(Consumer<PrintWriter> task) {
        PrintWriter to = out;
        host.run(() -> {
            if (to != null && !writer.isShutdown() && messages++ <= MOST_MESSAGES) {
                boolean last = messages > MOST_MESSAGES;
                writer.execute(
                        last ? () -> print(to, line("further failures are not explained")) : () -> task.accept(to));
            }
        });
    }

    private void print(PrintWriter to, String text) {
        if (said.add(text)) {
            to.print(text);
            to.flush();
        }
    }

    private static String line(String message) {
        return "roce: " + message.replaceAll("\\p{Cc}", "?") + "\n";
    }

    private static List<String> findings(List<PacketHistory.Snapped> frames, Endpoint self, Endpoint peer) {
        AnalyzerOptions options = new AnalyzerOptions();
        Analyzer analyzer = new Analyzer(
                self.qpNumber() == peer.qpNumber() ? options : options.pair(self.qpNumber(), peer.qpNumber()));
        frames.forEach(analyzer::accept);
        try {
            return analyzer.finish().findings().stream()
                    .filter(finding -> finding.severity() == Severity.ERROR)
                    .map(finding -> describe(finding, frames))
                    .toList();
        } catch (NoRoceException e) {
            return List.of();
        }
    }

    /** The analyzer saw one connection's frames. They get the numbers that they have in the whole recording. */
    private static String describe(Finding finding, List<PacketHistory.Snapped> frames) {
        String text = finding.rule().id() + ": " + finding.message();
        if (finding.cause() != null) {
            text += "\n  Likely " + finding.cause().id() + ": " + finding.causeEvidence() + " "
                    + finding.cause().advice();
        }
        return "  "
                + FRAMES.matcher(text)
                        .replaceAll(mention -> NUMBER.matcher(mention.group()).replaceAll(number -> {
                            long index = Long.parseLong(number.group()) - 1;
                            return index >= 0 && index < frames.size()
                                    ? Long.toString(frames.get((int) index).number())
                                    : number.group();
                        }))
                + "\n";
    }
}
