package io.roce4j.analyzer.dissect;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names of all fields. */
public final class Fields {
    private static final int SUGGESTIONS = 3;
    private static final int LONGEST_NAME = 100;
    private static final SortedMap<String, Field> BY_NAME = new TreeMap<>();

    static {
        Stream.of(
                        Dissector.fields(),
                        LinkFields.fields(),
                        TransportFields.fields(),
                        CrcFields.fields(),
                        CmFields.fields(),
                        LayerFields.fields())
                .flatMap(fields -> fields)
                .forEach(field -> BY_NAME.put(field.name(), field));
    }

    private Fields() {}

    /** Returns every name, in alphabetical order. */
    public static SortedSet<String> names() {
        return new TreeSet<>(BY_NAME.keySet());
    }

    /**
     * Returns a line for each field: its name, its format and its label, separated by tabs.
     */
    public static List<String> catalogue() {
        return BY_NAME.values().stream()
                .map(field ->
                        String.join("\t", field.name(), field.format().name().toLowerCase(Locale.ROOT), field.label()))
                .toList();
    }

    /** Returns whether a field is set only when the frame is dissected with {@link FrameNotes}. */
    public static boolean needsAnalysis(String name) {
        return Dissector.ANALYSIS_FIELDS.stream().anyMatch(field -> field.name().equals(name));
    }

    static Stream<Field> all() {
        return BY_NAME.values().stream();
    }

    static @Nullable Field find(String name) {
        return BY_NAME.get(name);
    }

    static String unknown(String name) {
        String wanted = name.substring(0, Math.min(name.length(), LONGEST_NAME)).toLowerCase(Locale.ROOT);
        int best = BY_NAME.keySet().stream()
                .mapToInt(known -> distance(wanted, known))
                .min()
                .orElseThrow();
        List<String> near = BY_NAME.keySet().stream()
                .filter(known -> distance(wanted, known) == best && best <= Math.max(2, wanted.length() / 3))
                .sorted(Comparator.comparingInt(String::length))
                .limit(SUGGESTIONS)
                .toList();
        return "there is no field '" + name + "'"
                + (near.isEmpty()
                        ? "; roce dissect --list-fields names them all"
                        : "; did you mean " + String.join(" or ", near) + "?");
    }

    /** Edits from one name to the other, where leaving out the leading parts, as in "bth.psn", counts as one. */
    private static int distance(String wanted, String known) {
        int best = edits(wanted, known);
        for (int dot = known.indexOf('.'); dot >= 0; dot = known.indexOf('.', dot + 1)) {
            best = Math.min(best, 1 + edits(wanted, known.substring(dot + 1)));
        }
        return best;
    }

    private static int edits(String from, String to) {
        int[] row = new int[to.length() + 1];
        Arrays.setAll(row, i -> i);
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replace = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replace, 1 + Math.min(row[j], row[j - 1]));
            }
        }
        return row[to.length()];
    }
}
