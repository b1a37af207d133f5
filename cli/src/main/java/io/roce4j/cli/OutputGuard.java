package io.roce4j.cli;

import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.NotACaptureException;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** Refuses, before any command starts, an output that cannot be written or would destroy what the user cannot make again. */
final class OutputGuard {
    /** All of the block that starts our pcapng files. Other programs add options to it, such as their name. */
    private static final int SECTION_HEADER_BYTES = 28;

    /** Every option that names a file to write. Any other file that a command line names is an input. */
    static final Map<String, Content> OUTPUTS = Map.of(
            "-w",
            Content.FRAMES,
            "--pcap",
            Content.RECORDING,
            "--html",
            Content.TEXT,
            "--operations-csv",
            Content.TEXT,
            "--junit",
            Content.TEXT,
            "--report",
            Content.TEXT);

    /** The commands that take "-w -". The others print there themselves. */
    private static final Set<String> WRITE_TO_STDOUT = Set.of("dissect", "extract");

    /** The options that hold a shell command, whose words may name files. */
    private static final Set<String> COMMANDS = Set.of("--agent", "--reset");

    /** A capture stands in an output's place whenever that name is forgotten, so what is written decides what it may replace. */
    enum Content {
        /** It replaces no capture. */
        TEXT,
        /** It replaces any capture. */
        FRAMES,
        /** It replaces only what roce4j recorded, as when a command is run again. */
        RECORDING
    }

    private OutputGuard() {}

    static void check(ParseResult command) throws IOException {
        List<Path> outputs = new ArrayList<>();
        for (OptionSpec option : command.matchedOptionsSet()) {
            Content content = contentOf(option);
            if (content != null && option.getValue() instanceof Path output) {
                if (content == Content.FRAMES
                        && CaptureFiles.isStdin(output)
                        && WRITE_TO_STDOUT.contains(command.commandSpec().name())) {
                    requireNoTerminal();
                    continue;
                }
                requireWritable(output);
                for (Path other : outputs) {
                    if (isSame(output, other)) {
                        throw new IOException(output + " is named for two outputs");
                    }
                }
                if (Files.isRegularFile(output)) {
                    if (inputsOf(command).anyMatch(input -> isSame(output, input))) {
                        throw new IOException(output + " is being read, and writing to it would destroy it");
                    }
                    spareCapture(output, content);
                }
                outputs.add(output);
            }
        }
    }

    private static @Nullable Content contentOf(OptionSpec option) {
        return Arrays.stream(option.names())
                .map(OUTPUTS::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private static void requireNoTerminal() throws IOException {
        if (Terminal.isTerminal(Terminal.STDOUT)) {
            throw new IOException("-w - would write a capture to the terminal: name a file, or add a pipe");
        }
    }

    private static void requireWritable(Path output) throws IOException {
        if (CaptureFiles.isStdin(output) || Files.isDirectory(output)) {
            throw new IOException("cannot write to " + output + ": name a file");
        }
        Path directory = output.toAbsolutePath().getParent();
        if (directory != null && !Files.isDirectory(directory)) {
            throw new NoSuchFileException(directory.toString());
        }
        Path changed = directory == null || Files.exists(output) ? output : directory;
        changed.getFileSystem().provider().checkAccess(changed, AccessMode.WRITE);
    }

    private static Stream<Path> inputsOf(ParseResult command) {
        // Under roce run the command's stdin is that of the supervisor.
        String process = command.commandSpec().userObject() instanceof RunCommand
                ? ProcessHandle.current()
                        .parent()
                        .map(parent -> Long.toString(parent.pid()))
                        .orElse("self")
                : "self";
        return Stream.concat(
                Stream.of(Path.of("/proc", process, "fd/0")),
                command.matchedArgs().stream().distinct().flatMap(OutputGuard::filesOf));
    }

    private static Stream<Path> filesOf(ArgSpec argument) {
        if (argument instanceof OptionSpec option && contentOf(option) != null) {
            return Stream.empty();
        }
        Object value = argument.getValue();
        boolean words = !(argument instanceof OptionSpec option) || COMMANDS.contains(option.longestName());
        return (value instanceof Collection<?> values ? values.stream() : Stream.ofNullable(value))
                .flatMap(one -> one instanceof Path path
                        ? Stream.of(path)
                        : words ? filesNamedIn(one.toString()) : Stream.empty());
    }

    /** A word may be a file here or a program on the PATH. */
    private static Stream<Path> filesNamedIn(String text) {
        List<String> places = List.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1));
        return Stream.concat(Stream.of(text), Arrays.stream(text.split("[\\s;&|<>()'\"=]+")))
                .flatMap(word ->
                        Stream.concat(Stream.of(new File(word)), places.stream().map(place -> new File(place, word))))
                .filter(File::isFile)
                .map(File::toPath);
    }

    private static boolean isSame(Path one, Path other) {
        try {
            return Files.exists(one)
                    ? Files.isRegularFile(one) && Files.isSameFile(one, other)
                    : one.toAbsolutePath()
                            .normalize()
                            .equals(other.toAbsolutePath().normalize());
        } catch (IOException missing) {
            return false;
        }
    }

    private static void spareCapture(Path output, Content content) throws IOException {
        if (content != Content.FRAMES && isCapture(output) && !(content == Content.RECORDING && isOurs(output))) {
            throw new IOException(output + " is a capture, and would be replaced: name another file to write to");
        }
    }

    private static boolean isOurs(Path capture) throws IOException {
        ByteArrayOutputStream own = new ByteArrayOutputStream();
        CaptureWriter.pcapng(own).close();
        try (InputStream in = Files.newInputStream(capture)) {
            return Arrays.equals(
                    in.readNBytes(SECTION_HEADER_BYTES), Arrays.copyOf(own.toByteArray(), SECTION_HEADER_BYTES));
        }
    }

    private static boolean isCapture(Path file) throws IOException {
        try {
            CaptureReader.open(file).close();
            return true;
        } catch (DamagedCaptureException damaged) {
            return true;
        } catch (NotACaptureException other) {
            return false;
        }
    }
}
