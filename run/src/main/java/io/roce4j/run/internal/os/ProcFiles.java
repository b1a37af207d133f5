package io.roce4j.run.internal.os;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a process's files in /proc, which are empty or gone once its main thread has ended while others go on. */
final class ProcFiles {
    interface Reader<T> {
        T read(Path task) throws IOException;
    }

    private ProcFiles() {}

    /** Returns what {@code reader} makes of the first thread for which it does not throw. */
    static <T> Optional<T> read(String process, Reader<T> reader) {
        Path directory = Path.of("/proc", process);
        return attempt(directory, reader)
                .or(() -> attempt(directory.resolve("task"), tasks -> {
                    try (Stream<Path> threads = Files.list(tasks)) {
                        return threads.flatMap(thread -> attempt(thread, reader).stream())
                                .findFirst()
                                .orElseThrow(IOException::new);
                    }
                }));
    }

    private static <T> Optional<T> attempt(Path task, Reader<T> reader) {
        try {
            return Optional.of(reader.read(task));
        } catch (IOException | UncheckedIOException e) {
            return Optional.empty();
        }
    }
}
