package io.roce4j.cli;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds a stream that must be read twice. Only its owner can read it. */
record TemporaryFile(Path path) implements Closeable {
    static TemporaryFile create() throws IOException {
        Path path = Files.createTempFile("roce", ".capture");
        path.toFile().deleteOnExit();
        return new TemporaryFile(path);
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(path);
    }
}
