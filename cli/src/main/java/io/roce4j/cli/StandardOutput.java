package io.roce4j.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;

/** Notices that stdout takes no more, which Java's print streams keep to themselves. */
final class StandardOutput {
    static final String FAILURE = "cannot write to stdout";

    // The kinds of file in stat(2)'s st_mode.
    private static final int KIND_BITS = 0xF000;
    private static final int PIPE = 0x1000;
    private static final int SOCKET = 0xC000;

    private StandardOutput() {}

    /** Flushes, and tells whether anything could not be written. */
    static boolean hasFailed(PrintWriter out) {
        return out.checkError() || System.out.checkError();
    }

    /** Throws if output was lost, as on a full disk. A pipe's reader, such as head, may leave when it likes. */
    static void check(PrintWriter out) throws IOException {
        if (hasFailed(out) && !isPipe()) {
            throw new IOException(FAILURE);
        }
    }

    private static boolean isPipe() {
        try {
            int kind = (Integer) Files.getAttribute(Path.of("/dev/stdout"), "unix:mode") & KIND_BITS;
            return kind == PIPE || kind == SOCKET;
        } catch (IOException | UnsupportedOperationException unknown) {
            return false;
        }
    }
}
