package io.roce4j.analyzer.dissect;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One line of hex text.
 *
 * @param offset what the line says its first byte's place in the frame is, or {@link #NO_OFFSET}
 * @param label the word of a log line before its bytes, such as "TX:", or the empty string
 * @param bytes none if the line is blank or prose
 */
@SuppressWarnings("ArrayRecordComponent")
record HexLine(long offset, String label, byte[] bytes) {
    static final long NO_OFFSET = -1;

    static final HexLine NO_DATA = new HexLine(NO_OFFSET, "", new byte[0]);

    /** "0x0010:" after any log prefix, or a bare "0010" before single bytes. */
    private static final Pattern OFFSET = Pattern.compile(
            "(?:^|\\h)(?:0x)?(\\p{XDigit}{4,8}):\\h(?=\\h*\\p{XDigit}{2})|^\\h*(\\p{XDigit}{4,8})\\h(?=\\h*\\p{XDigit}{2}(?:\\h|$))");

    private static final Pattern COMMENT = Pattern.compile("#|//|/\\*");
    private static final Pattern WORD = Pattern.compile("[^\\h,;{}()\"=]+");
    private static final Pattern PREFIX =
            Pattern.compile("^(?:0[xX]|\\d*'[hH]|b?')|\\\\x|'$|(?<=\\p{XDigit}{2})[:_-](?=\\p{XDigit}{2})");
    private static final Pattern SINGLE_DIGIT = Pattern.compile("0[xX]\\p{XDigit}");

    /** Prose such as "length: 64" has fewer bytes than this; only the end of a frame may too. */
    private static final int FEWEST_LABELLED_BYTES = 8;

    /** IPv4, UDP, a BTH and an ICRC. */
    private static final int SHORTEST_PACKET = 44;

    private static final int FULL_ROW_BYTES = 16;

    /**
     * Reads a line.
     *
     * @param previous the last line that held bytes
     * @throws IllegalArgumentException if it is mostly hex, but not all
     */
    static HexLine parse(String line, HexLine previous) {
        if (line.equals("*")) {
            throw new IllegalArgumentException("'*' stands for lines left out; dump with -v");
        }
        Matcher offset = OFFSET.matcher(line);
        if (findsOffset(offset, previous)) {
            return new HexLine(place(offset), "", dumpRow(line, offset.end()));
        }
        Matcher comment = COMMENT.matcher(line);
        // Simulators put "# " before every line of their transcript.
        int start = line.startsWith("# ") ? 2 : 0;
        String code = comment.find(start) ? line.substring(0, comment.start()) : line;
        List<MatchResult> words =
                WORD.matcher(code).region(start, code.length()).results().toList();
        HexLine last = plain(code, words, previous);
        ByteArrayOutputStream bytes = framesAmidProse(words, last.bytes.length > 0);
        bytes.writeBytes(last.bytes);
        return new HexLine(NO_OFFSET, last.label, bytes.toByteArray());
    }

    /** Such a row's ASCII column may look like anything. */
    static boolean isDumpRow(String line, HexLine previous) {
        Matcher offset = OFFSET.matcher(line);
        return findsOffset(offset, previous)
                && !line.substring(0, offset.start()).matches(".*\\bb['\"].*");
    }

    /** Outside a dump with offsets, any other number before a colon than 0 is a time stamp or a counter. */
    private static boolean findsOffset(Matcher offset, HexLine previous) {
        return offset.find() && (place(offset) == 0 || previous.offset != NO_OFFSET || offset.group(1) == null);
    }

    private static long place(Matcher offset) {
        return Long.parseLong(offset.group(offset.group(1) == null ? 2 : 1), 16);
    }

    /** Finds the frames that have no label, or are followed by other words, as in "sent 0200... len=62". */
    private static ByteArrayOutputStream framesAmidProse(List<MatchResult> words, boolean lastRunIsRead) {
        ByteArrayOutputStream frames = new ByteArrayOutputStream();
        ByteArrayOutputStream run = new ByteArrayOutputStream();
        for (int i = 0; i < words.size() + (lastRunIsRead ? 0 : 1); i++) {
            if (i < words.size() && isHex(words.get(i))) {
                run.writeBytes(decode(words.get(i)));
                continue;
            }
            // A length or a count may stand before the frame, and look like hex.
            for (int skipped = 0; skipped <= Long.BYTES && run.size() - skipped >= SHORTEST_PACKET; skipped++) {
                byte[] bytes = Arrays.copyOfRange(run.toByteArray(), skipped, run.size());
                if (FrameStart.of(Unpooled.wrappedBuffer(bytes), new FrameView()) != null) {
                    frames.writeBytes(bytes);
                    break;
                }
            }
            run.reset();
        }
        return frames;
    }

    private static byte[] dumpRow(String line, int start) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Matcher word = WORD.matcher(line).region(start, line.length());
        int end = start;
        while (!isAsciiColumn(line, end, bytes) && word.find()) {
            if (bytes.size() >= FULL_ROW_BYTES && line.startsWith("  ", end) && !isHex(word)) {
                break; // A remark. Had it been a slip, the next line's offset would not fit.
            }
            bytes.writeBytes(decode(word));
            end = word.end();
        }
        return bytes.toByteArray();
    }

    /** Tools differ in how they show spaces and unprintable bytes, so only letters and digits are compared. */
    private static boolean isAsciiColumn(String line, int at, ByteArrayOutputStream bytes) {
        if (bytes.size() == 0 || line.length() - at > 200 || !line.startsWith("  ", at)) {
            return false;
        }
        String shown = asAscii(bytes.toByteArray(), 0, bytes.size());
        return line.substring(at).replaceAll("\\P{Alnum}", "").equals(shown.replaceAll("\\P{Alnum}", ""));
    }

    private static HexLine plain(String line, List<MatchResult> words, HexLine previous) {
        int first = words.size();
        while (first > 0 && isHex(words.get(first - 1))) {
            first--;
        }
        boolean labelled = first > 0
                && first < words.size()
                && endsWithLabel(line.substring(0, words.get(first).start()));
        if (first > 0 && !labelled && (!isMostlyHex(words) || isProseAroundFrames(words))) {
            return NO_DATA;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        words.subList(labelled ? first : 0, words.size()).forEach(word -> bytes.writeBytes(decode(word)));
        String label = labelled ? words.get(first - 1).group().replaceAll("\\d", "") : "";
        boolean prose =
                labelled && bytes.size() < FEWEST_LABELLED_BYTES && (label.isEmpty() || !label.equals(previous.label));
        return prose ? NO_DATA : new HexLine(NO_OFFSET, label, bytes.toByteArray());
    }

    /** A word that is mostly hex itself is a slip, and not prose. */
    private static boolean isProseAroundFrames(List<MatchResult> words) {
        List<MatchResult> others = words.stream().filter(word -> !isHex(word)).toList();
        return framesAmidProse(words, false).size() > 0
                && others.stream().noneMatch(word -> word.group().matches("(?:0[xX])?(?:\\d.|.\\d|\\p{XDigit}{8}.*)"));
    }

    private static boolean endsWithLabel(String before) {
        String label = before.replaceAll("[\\h{(\"]", "");
        return label.endsWith(":") || label.endsWith("=") || label.endsWith("]") || label.endsWith(">");
    }

    /** Tells a slip in a line of hex from a line of prose. */
    private static boolean isMostlyHex(List<MatchResult> words) {
        String all = String.join("", words.stream().map(HexLine::digits).toList());
        return all.length() >= 16 && all.chars().filter(HexFormat::isHexDigit).count() * 10 >= all.length() * 9L;
    }

    private static String digits(MatchResult word) {
        String text = word.group();
        return SINGLE_DIGIT.matcher(text).matches()
                ? "0" + text.charAt(2)
                : PREFIX.matcher(text).replaceAll("");
    }

    private static boolean isHex(MatchResult word) {
        String digits = digits(word);
        return digits.length() % 2 == 0 && digits.chars().allMatch(HexFormat::isHexDigit);
    }

    private static byte[] decode(MatchResult word) {
        if (!isHex(word)) {
            String shown = word.group().length() > 20 ? word.group().substring(0, 20) + "..." : word.group();
            boolean odd = digits(word).chars().allMatch(HexFormat::isHexDigit);
            throw new IllegalArgumentException("'" + shown + "' at column " + (word.start() + 1)
                    + (odd ? " has an odd number of hex digits" : " is not hex"));
        }
        return HexFormat.of().parseHex(digits(word));
    }

    static String asAscii(byte[] bytes, int from, int to) {
        StringBuilder text = new StringBuilder();
        for (int i = from; i < to; i++) {
            text.append(bytes[i] >= ' ' && bytes[i] <= '~' ? (char) bytes[i] : '.');
        }
        return text.toString();
    }
}
