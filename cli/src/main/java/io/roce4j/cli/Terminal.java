package io.roce4j.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** Whether output goes to a person, and the option that overrides this for colour. */
final class Terminal {
    static final int STDOUT = 1;
    static final int STDERR = 2;

    enum When {
        AUTO,
        ALWAYS,
        NEVER
    }

    @Option(
            names = {"--color", "--colour"},
            paramLabel = "WHEN",
            description = "auto, always or never. By default only a terminal gets colour, unless NO_COLOR is set.")
    When colour = When.AUTO;

    boolean hasColour() {
        return colour == When.ALWAYS
                || (colour == When.AUTO
                        && System.getenv().getOrDefault("NO_COLOR", "").isEmpty()
                        && isTerminal(STDOUT));
    }

    /** Java's console exists only if stdin is a terminal too, which it is not after "tcpdump |"; Linux tells more. */
    @SuppressWarnings("SystemConsoleNull") // Console.isTerminal is not in JDK 17.
    static boolean isTerminal(int descriptor) {
        if ("dumb".equals(System.getenv("TERM"))) {
            return false;
        }
        try {
            String target = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
            return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty");
        } catch (IOException e) {
            return System.console() != null;
        }
    }
}
