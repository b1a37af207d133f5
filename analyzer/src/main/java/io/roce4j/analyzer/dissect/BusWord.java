package io.roce4j.analyzer.dissect;

import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One transfer on an AXI stream.
 *
 * @param stream what the line says before its signals, without numbers: it tells interleaved streams apart
 * @param bytes those that tkeep marks, in wire order; none if tvalid or tready was low
 */
@SuppressWarnings("ArrayRecordComponent")
record BusWord(String stream, byte[] bytes, boolean last) {
    private static final Pattern SIGNAL = Pattern.compile(
            "(?i)(?:\\b|(?<=_))t?(data|keep|last|valid|ready)\\h*[=:]\\h*(?:0x|\\d*'[hb])?([\\p{XDigit}xz_]++)\\b");
    private static final Pattern NUMBER = Pattern.compile("(?<![\\w.])[\\d.]++\\h*(?:[fpnum]s\\b)?|\\h");

    private static final String TWO_WORDS = "there are two words of a bus; print each on a line of its own";

    /** 1024 bits. */
    private static final int WIDEST = 128;

    /**
     * Reads "tdata=... tkeep=... tlast=..." in any order, or the three values alone. Returns null for any other line.
     *
     * @throws IllegalArgumentException if a signal that counts is unknown, or the widths do not fit
     */
    static @Nullable BusWord parse(String line) {
        Map<String, String> signals = new HashMap<>();
        String stream = "";
        for (Matcher signal = SIGNAL.matcher(line); signal.find(); ) {
            if (signals.isEmpty()) {
                stream = NUMBER.matcher(line.substring(0, signal.start())).replaceAll("");
            }
            String name = signal.group(1).toLowerCase(Locale.ROOT);
            if (signals.put(name, signal.group(2).replace("_", "")) != null && signals.containsKey("last")) {
                throw new IllegalArgumentException(TWO_WORDS);
            }
        }
        String data = signals.get("data");
        String last = signals.get("last");
        if (data == null || last == null) {
            return positional(line);
        }
        if (!signals.getOrDefault("valid", "1").equals("1")
                || !signals.getOrDefault("ready", "1").equals("1")) {
            return new BusWord(stream, new byte[0], false);
        }
        if (!last.matches("[01]")) {
            throw new IllegalArgumentException("tlast is " + last + ", and neither 0 nor 1");
        }
        return new BusWord(stream, kept(lanesOf(data), signals.get("keep")), last.equals("1"));
    }

    /** The data is one number, or single bytes in wire order. A remark may follow the values. */
    private static @Nullable BusWord positional(String line) {
        List<String> words = List.of(line.split("\\h+", 2 * WIDEST + 5));
        int count = dataWords(words);
        if (count == 0) {
            return null;
        }
        if (dataWords(words.subList(count + 2, words.size())) > 0) {
            throw new IllegalArgumentException(TWO_WORDS);
        }
        return new BusWord(
                "",
                kept(lanesOf(words, count), words.get(count)),
                words.get(count + 1).equals("1"));
    }

    /** How many words come before a tkeep of their width and a tlast, or 0. */
    private static int dataWords(List<String> words) {
        for (int count = 1; count <= WIDEST && count + 1 < words.size(); count++) {
            String last = words.get(count + 1);
            if ((last.equals("0") || last.equals("1")) && words.get(count).matches("\\p{XDigit}+")) {
                List<String> lanes = lanesOf(words, count);
                if (lanes.size() == 4 * words.get(count).length()
                        && lanes.stream().allMatch(lane -> lane.matches("[\\p{XDigit}xzXZ]{2}"))) {
                    return count;
                }
            }
        }
        return 0;
    }

    private static List<String> lanesOf(List<String> words, int count) {
        return count == 1 ? lanesOf(words.get(0)) : words.subList(0, count);
    }

    /** The first byte on the wire is the least significant. */
    private static List<String> lanesOf(String number) {
        String digits = number.length() % 2 == 0 ? number : "0" + number;
        List<String> lanes = new ArrayList<>();
        for (int at = digits.length(); at > 0; at -= 2) {
            lanes.add(digits.substring(at - 2, at));
        }
        return lanes;
    }

    private static byte[] kept(List<String> printed, @Nullable String keep) {
        if (keep != null && !keep.matches("\\p{XDigit}{1," + WIDEST + "}")) {
            throw new IllegalArgumentException("tkeep is not a number of up to " + WIDEST + " digits");
        }
        boolean binary = keep != null && keep.length() == printed.size() && keep.matches("[01]+");
        BigInteger mask = keep == null ? BigInteger.valueOf(-1) : new BigInteger(keep, binary ? 2 : 16);
        // Python's hex() and Verilog's %0h leave out leading zeros.
        List<String> lanes = new ArrayList<>(printed);
        lanes.addAll(Collections.nCopies(Math.max(0, mask.bitLength() - lanes.size()), "00"));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int i = 0; i < lanes.size(); i++) {
            if (mask.testBit(i)) {
                if (!lanes.get(i).chars().allMatch(HexFormat::isHexDigit)) {
                    throw new IllegalArgumentException("byte " + i + " of tdata is " + lanes.get(i) + ", yet is kept");
                }
                bytes.write(HexFormat.fromHexDigits(lanes.get(i)));
            }
        }
        return bytes.toByteArray();
    }
}
