package io.roce4j.tools.agent;

import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.WindowType;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Drives a device, real or simulated, with the commands and replies of {@code verbs-shell}, so that one script runs
 * against roce4j and against libibverbs. It belongs to one thread.
 */
public final class Agent {
    private static final int MAX_LINE = 4096;
    private static final int FILL_PERIOD = 251;

    private static final int ENOMEM = 12;
    private static final int EBUSY = 16;
    private static final int EINVAL = 22;

    private final Resources resources;
    private final QueuePairCommands queuePairs;
    private final Consumer<String> explanations;

    /** Takes the device, and where to send the words behind each {@code error errno=N}. */
    public Agent(Device device, Consumer<String> explanations) {
        this(device, Memory.allocate(Resources.SIZE), explanations);
    }

    /** Like {@link #Agent(Device, Consumer)}, with the caller's memory as the buffer. */
    public Agent(Device device, Memory memory, Consumer<String> explanations) {
        this.resources = new Resources(device, memory);
        this.queuePairs = new QueuePairCommands(resources);
        this.explanations = explanations;
    }

    /** Replaces the buffer. Regions that are open keep the old one. */
    public void useMemory(Memory memory) {
        resources.memory = memory;
    }

    /** The QP that commands name with {@code qp=slot}. */
    public QueuePair queuePair(int slot) {
        return resources.queuePairs.get(slot);
    }

    /** Answers each line that is not blank, until "quit" or the end of the input. */
    public void serve(Reader in, Writer out) throws IOException, InterruptedException {
        StringBuilder buffer = new StringBuilder();
        for (int lineNumber = 1, c = 0; c >= 0; ) {
            c = in.read();
            if (c >= 0 && c != '\n' && c != '\r') {
                if (buffer.append((char) c).length() > MAX_LINE || c == 0) {
                    throw new IOException("line " + lineNumber + " is no command: it must be UTF-8 text of at most "
                            + MAX_LINE + " characters");
                }
                continue;
            }
            String line = buffer.toString().replaceAll("[\\h\\uFEFF]+", " ").strip();
            buffer.setLength(0);
            lineNumber += c == '\n' ? 1 : 0;
            if (line.equals("quit")) {
                return;
            }
            if (!line.isEmpty()) {
                out.append(execute(line)).append('\n').flush();
            }
        }
    }

    /** Runs one command and returns its reply: "ok ..." or "error ...". */
    public String execute(String line) throws InterruptedException {
        try {
            return run(Command.parse(line.strip()));
        } catch (IllegalArgumentException e) {
            return refusal(line, e, EINVAL);
        } catch (VerbsException e) {
            return refusal(
                    line,
                    e,
                    switch (e.reason()) {
                        case FULL -> ENOMEM;
                        case BUSY -> EBUSY;
                        default -> EINVAL;
                    });
        }
    }

    private String refusal(String line, RuntimeException cause, int errno) {
        explanations.accept((line + ": " + cause.getMessage()).replaceAll("\\p{Cc}", "?"));
        return "error errno=" + errno;
    }

    /** Runs one command and returns its reply. A command that is refused throws its reason. */
    public String run(Command command) throws InterruptedException {
        return switch (command.name) {
            case "qp" -> "ok qpn=" + queuePairs.create(command).number();
            case "mr" -> register(command);
            case "rereg" -> ok(() -> reregister(command));
            case "dereg" -> ok(() -> resources.regions.close(command));
            case "mw" ->
                keyReply(resources
                        .windows
                        .put(command, () -> resources.domain(command).allocateWindow(windowType(command)))
                        .rkey());
            case "demw" -> ok(() -> resources.windows.close(command));
            case "srq" ->
                ok(() -> resources.sharedQueues.put(
                        command,
                        () -> resources.domain(command).createSharedReceiveQueue(QueuePairCommands.QUEUE_DEPTH, 1)));
            case "desrq" -> ok(() -> resources.sharedQueues.close(command));
            case "fill" -> ok(() -> fill(resources.range(command, 0), command.number("seed", 0)));
            case "dump" -> dump(resources.range(command, 8));
            case "events" ->
                resources.device.drainEvents().stream()
                        .map(event -> event.type().code() + ",")
                        .collect(Collectors.joining("", "ok events=", ""));
            default -> {
                Optional<QueuePair> qp = resources.queuePairs.find(command);
                yield qp.isPresent() ? run(command, qp.get()) : "error no such command, or no such qp";
            }
        };
    }

    private String run(Command command, QueuePair qp) throws InterruptedException {
        return switch (command.name) {
            case "connect" -> ok(() -> queuePairs.connect(command, qp));
            case "recv" -> ok(() -> queuePairs.receive(command, qp));
            case "post" -> ok(() -> queuePairs.post(command, qp));
            case "poll" -> "ok wc=" + queuePairs.poll(command, qp);
            case "modify" -> ok(() -> qp.modify(QpState.of(command.integer("state", 0))));
            case "query" -> "ok state=" + qp.state().code();
            case "destroy" -> ok(() -> queuePairs.destroy(command, qp));
            case "bind1" ->
                keyReply(qp.bind(command.number("id", 0), resources.windows.get(command), resources.binding(command)));
            default -> "error no such command";
        };
    }

    private String register(Command command) {
        MemoryRegion region = resources.register(command);
        return keyReply(region.rkey()) + " va=" + Long.toUnsignedString(resources.address(command));
    }

    private void reregister(Command command) {
        MemoryRegion region = resources.regions.get(command);
        region.reregister(
                command.has("pd") ? resources.domain(command) : region.domain(),
                command.has("len") ? resources.range(command, 0) : region.memory(),
                command.has("len") ? resources.address(command) : region.address(),
                command.has("access") ? command.access("") : region.access());
    }

    private static WindowType windowType(Command command) {
        return switch (command.text("type", "2")) {
            case "1" -> WindowType.TYPE_1;
            case "2" -> WindowType.TYPE_2B;
            case "2a" -> WindowType.TYPE_2A;
            default -> throw new IllegalArgumentException("type must be 1, 2 or 2a");
        };
    }

    private static void fill(Memory range, long seed) {
        byte[] bytes = new byte[(int) range.length()];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) Long.remainderUnsigned(seed + i, FILL_PERIOD);
        }
        range.write(0, bytes);
    }

    /** Running the device first makes a peer's WRITE visible to this thread. */
    private String dump(Memory range) {
        resources.device.progress();
        return "ok hex=" + HexFormat.of().formatHex(range.read(0, (int) range.length()));
    }

    private static String keyReply(int key) {
        return "ok rkey=" + Integer.toUnsignedString(key);
    }

    private static String ok(Runnable action) {
        action.run();
        return "ok";
    }
}
