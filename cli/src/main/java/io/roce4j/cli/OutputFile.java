package io.roce4j.cli;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that a command writes. Its failures name it, which the JDK's do not once a file is open. */
final class OutputFile extends OutputStream {

    private final Path path;
    private final OutputStream out;

    interface Writing {
        void run() throws IOException;
    }

    OutputFile(Path path) throws IOException {
        this.path = path;
        out = Files.newOutputStream(path);
    }

    /** For a capture, where "-" is stdout. {@link StandardOutput} notices its failures. */
    static OutputStream orStdout(Path path) throws IOException {
        if (!CaptureFiles.isStdin(path)) {
            return new OutputFile(path);
        }
        return new PrintStream(System.out) {
            @Override
            public void close() {
                flush();
            }
        };
    }

    static Writer text(Path path) throws IOException {

        return new BufferedWriter(new OutputStreamWriter(new OutputFile(path), StandardCharsets.UTF_8));
    }

    /** Puts the place into a failure that names none, such as "No space left on device". */
    static void writeTo(Path place, Writing writing) throws IOException {
        try {
            writing.run();
        } catch (FileSystemException named) {
            throw named;
        } catch (IOException e) {
            throw new IOException("cannot write to " + place + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void write(int octet) throws IOException {
        writeTo(path, () -> out.write(octet));
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        writeTo(path, () -> out.write(bytes, offset, length));
    }

    @Override
    public void close() throws IOException {
        writeTo(path, out::close);
    }
}
