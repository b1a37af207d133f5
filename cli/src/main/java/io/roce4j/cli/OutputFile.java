package io.roce4j.cli;

import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.NotACaptureException;
import java.io.BufferedWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessMode;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file that a command writes. Its failures name it, which the JDK's do not once a file is open. */
final class OutputFile extends OutputStream {
    /** All of the block that starts our pcapng files. Other programs add options to it, such as their name. */
    private static final int SECTION_HEADER_BYTES = 28;

    private final Path path;
    private final OutputStream out;

    interface Writing {
        void run() throws IOException;
    }

    OutputFile(Path path) throws IOException {
        this.path = path;
        out = Files.newOutputStream(path);
    }

    /** Opens a file for anything but frames. */
    static Writer text(Path path) throws IOException {
        spareCapture(path);
        return new BufferedWriter(new OutputStreamWriter(new OutputFile(path), StandardCharsets.UTF_8));
    }

    /** Refuses, before any long work, an output that cannot be written or would destroy an input. */
    static void check(@Nullable Path output, List<Path> inputs) throws IOException {
        if (output == null) {
            return;
        }
        if (CaptureFiles.isStdin(output) || Files.isDirectory(output)) {
            throw new IOException("cannot write to " + output + ": name a file");
        }
        Path directory = output.toAbsolutePath().getParent();
        if (directory != null && !Files.isDirectory(directory)) {
            throw new NoSuchFileException(directory.toString());
        }
        Path changed = directory == null || Files.exists(output) ? output : directory;
        changed.getFileSystem().provider().checkAccess(changed, AccessMode.WRITE);
        for (Path input : inputs) {
            Path actual = CaptureFiles.isStdin(input) ? Path.of("/dev/stdin") : input;
            if (Files.isRegularFile(output) && Files.exists(actual) && Files.isSameFile(output, actual)) {
                throw new IOException(output + " is being read, and writing to it would destroy it");
            }
        }
    }

    /** A capture cannot be taken again, and stands in an output's place whenever that name is forgotten. */
    static void spareCapture(@Nullable Path output) throws IOException {
        if (output != null && isCapture(output)) {
            throw new IOException(output + " is a capture, and would be replaced: name another file to write to");
        }
    }

    /** As {@link #spareCapture}, but a command that is run again may replace what roce4j recorded. */
    static void spareForeignCapture(Path recording) throws IOException {
        if (!isCapture(recording)) {
            return;
        }
        ByteArrayOutputStream own = new ByteArrayOutputStream();
        CaptureWriter.pcapng(own).close();
        try (InputStream in = Files.newInputStream(recording)) {
            if (!Arrays.equals(
                    in.readNBytes(SECTION_HEADER_BYTES), Arrays.copyOf(own.toByteArray(), SECTION_HEADER_BYTES))) {
                spareCapture(recording);
            }
        }
    }

    private static boolean isCapture(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            return false;
        }
        try {
            CaptureReader.open(file).close();
            return true;
        } catch (DamagedCaptureException damaged) {
            return true;
        } catch (NotACaptureException other) {
            return false;
        }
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
