package io.roce4j.probe.internal.script;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;

/** A line of a script that is neither blank nor a comment. */
public record SourceLine(String file, int number, String text) {
    private static final int MOST_BYTES = 16 << 20;
    /** Above a packet with the largest payload spelled out. */
    private static final int LONGEST_LINE = 20_000;

    public static List<SourceLine> read(Path file) throws IOException {
        return split(file.toString(), new String(bytesOf(file), StandardCharsets.UTF_8));
    }

    public static byte[] bytesOf(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new IOException(file + " is a directory, not a text file");
        }
        try (InputStream input = Files.newInputStream(file)) {
            byte[] bytes = input.readNBytes(MOST_BYTES + 1);
            if (bytes.length > MOST_BYTES) {
                throw new IOException(file + " is larger than 16 MiB, the limit for a script");
            }
            return bytes;
        }
    }

    public static List<SourceLine> split(String file, String text) {
        List<SourceLine> lines = new ArrayList<>();
        Iterator<String> rows = text.replace("\uFEFF", "").lines().iterator();
        for (int number = 1; rows.hasNext(); number++) {
            String row = rows.next();
            String bare = row.replaceAll("\\h", " ").replaceFirst("(^| )#.*", "");
            SourceLine line = new SourceLine(file, number, bare.stripTrailing());
            if (row.indexOf(0) >= 0) {
                throw line.error(row.indexOf(0) + 1, "this is not UTF-8 text");
            }
            if (line.text.length() > LONGEST_LINE) {
                throw line.error(LONGEST_LINE, "a line may have " + LONGEST_LINE + " characters");
            }
            if (!line.text.isEmpty()) {
                lines.add(line);
            }
        }
        return lines;
    }

    /** The first word, in lower case. */
    public String keyword() {
        return text.strip().replaceFirst(" .*", "").toLowerCase(Locale.ROOT);
    }

    /** What follows the first word. */
    public String rest() {
        return text.strip().replaceFirst("^\\S*", "").strip();
    }

    @Override
    public String toString() {
        return file + ":" + number + ": " + text.strip();
    }

    public ScriptError error(String message) {
        return error(text.length() - text.stripLeading().length() + 1, message);
    }

    public ScriptError error(int column, String message) {
        return new ScriptError(file + ":" + number + ":" + column + ": " + message);
    }
}
