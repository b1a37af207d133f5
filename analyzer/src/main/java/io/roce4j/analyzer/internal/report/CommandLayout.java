package io.roce4j.analyzer.internal.report;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The text report's section on the commands of upper layers. */
final class CommandLayout {
    private static final int QUEUES_ON_SCREEN = 3;
    private static final int KINDS_ON_SCREEN = 4;
    private static final int SLOWEST_ON_SCREEN = 5;

    private final Terminal out;
    private final CommandReport commands;
    private final boolean all;

    CommandLayout(Terminal out, CommandReport commands, boolean all) {
        this.out = out;
        this.commands = commands;
        this.all = all;
    }

    void write() {
        out.blankLine();
        out.line("Commands");
        List<CommandReport.Queue> shown = first(commands.queues(), QUEUES_ON_SCREEN);
        shown.forEach(this::writeQueue);
        writeMore("  ", commands.queues().size() - shown.size(), "queue");
        if (commands.omittedQueues() > 0) {
            out.line("  ... and " + commands.omittedQueues() + " more, past the report's limit");
        }
        if (!commands.slowest().isEmpty()) {
            writeSlowest();
        }
    }

    private void writeQueue(CommandReport.Queue queue) {
        out.paragraph(
                "  ",
                "#" + queue.connection() + " " + queue.protocol() + (queue.name() == null ? "" : ", " + queue.name())
                        + ": " + queue.host() + " -> " + queue.target()
                        + (queue.maxDepth() == 0 ? "" : ", depth " + queue.maxDepth())
                        + (queue.allowedDepth() == null || queue.maxDepth() == 0 ? "" : " of " + queue.allowedDepth()));
        List<CommandReport.Kind> shown = first(queue.kinds(), KINDS_ON_SCREEN);
        out.table("    ", shown.stream().map(CommandLayout::row).toList());
        writeMore("    ", queue.kinds().size() - shown.size(), "kind");
        CommandReport.Split time = queue.totalMicros();
        if (time.total() > 0) {
            out.line("    Time: " + share(time.waiting(), time) + " waiting for the target, "
                    + share(time.transfer(), time) + " transfer, " + share(time.recovery(), time) + " loss recovery");
        }
        if (queue.unmatched() + queue.unread() > 0) {
            out.line("    Left out: " + Words.count(queue.unmatched(), "message") + " of no known command, "
                    + queue.unread() + " unreadable");
        }
    }

    private static List<String> row(CommandReport.Kind kind) {
        Connection.Latency latency = kind.latencyMicros();
        return List.of(
                kind.kind(),
                kind.succeeded() + " done" + ifAny(kind.failed(), "failed") + ifAny(kind.declined(), "declined")
                        + ifAny(kind.unfinished(), "unfinished"),
                kind.maxSize() == 0
                        ? ""
                        : Words.bytes(kind.minSize())
                                + (kind.minSize() == kind.maxSize() ? "" : " to " + Words.bytes(kind.maxSize())),
                latency == null ? "" : "p50 " + duration(latency.p50()) + ", p99 " + duration(latency.p99()));
    }

    private void writeSlowest() {
        out.blankLine();
        out.line("Slowest commands");
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("latency", "target", "transfer", "recovery", "frames", "command"));
        for (CommandReport.Command command : first(commands.slowest(), SLOWEST_ON_SCREEN)) {
            CommandReport.Split split = command.splitMicros();
            String transfers = all
                    ? command.transferFrames().stream()
                            .map(frame -> ", " + frame)
                            .collect(Collectors.joining())
                    : "";
            rows.add(List.of(
                    duration(command.latencyMicros()),
                    duration(split.waiting()),
                    duration(split.transfer()),
                    duration(split.recovery()),
                    command.frame() + transfers + ", " + command.completionFrame(),
                    "#" + command.connection() + " " + command.kind()
                            + (command.details() == null ? "" : " (" + command.details() + ")")
                            + (command.status() == null ? "" : ": " + command.status())));
        }
        out.table("  ", rows);
    }

    private static String ifAny(long count, String words) {
        return count == 0 ? "" : ", " + count + " " + words;
    }

    private static String duration(double micros) {
        return micros == 0 ? "0" : Words.duration(micros * 1000);
    }

    private static String share(double part, CommandReport.Split time) {
        return Math.round(100 * part / time.total()) + "%";
    }

    private <T> List<T> first(List<T> items, int onScreen) {
        return all || items.size() <= onScreen ? items : items.subList(0, onScreen);
    }

    private void writeMore(String indent, long count, String noun) {
        if (count > 0) {
            out.line(indent + "... and " + Words.count(count, "more " + noun) + " (--all shows them)");
        }
    }
}
