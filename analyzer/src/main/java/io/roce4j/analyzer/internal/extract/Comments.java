package io.roce4j.analyzer.internal.extract;

import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.dissect.FrameNotes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.agrona.collections.Long2ObjectHashMap;

/** Words the findings at a frame as comments for Wireshark, with the numbers that frames have in the extract. */
public final class Comments {
    private static final Pattern MENTION =
            Pattern.compile("\\b[Ff]rame \\d{1,18}\\b|\\b[Ff]rames \\d{1,18}(?:(?:, | and | to )\\d{1,18})++\\b");
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private final long[] chosen;
    /** How many frames are chosen before each 64. */
    private final int[] ranks;

    private final boolean anonymous;
    private final Long2ObjectHashMap<List<String>> evidence = new Long2ObjectHashMap<>();
    private final Map<FrameNotes.Note, String> worded = new HashMap<>();

    /** An anonymous comment has none of a finding's own words, which may quote addresses, names and data. */
    public Comments(BitSet frames, Collection<Finding> findings, boolean anonymous) {
        this.anonymous = anonymous;
        chosen = frames.toLongArray();
        ranks = new int[chosen.length + 1];
        for (int i = 0; i < chosen.length; i++) {
            ranks[i + 1] = ranks[i] + Long.bitCount(chosen[i]);
        }
        for (Finding finding : findings) {
            long at = numberOf(finding.frame());
            for (long frame : at == 0 ? List.<Long>of() : finding.evidence()) {
                evidence.computeIfAbsent(frame, unused -> new ArrayList<>())
                        .add("Evidence for " + finding.rule().id() + " at frame " + at + ".");
            }
        }
    }

    /** In the extract, or 0. */
    public long numberOf(long frame) {
        long word = frame >>> 6;
        return word >= chosen.length || (chosen[(int) word] & (1L << frame)) == 0
                ? 0
                : ranks[(int) word] + Long.bitCount(chosen[(int) word] << ~frame);
    }

    public List<String> of(long frame, FrameNotes notes) {
        List<String> supports = evidence.get(frame);
        if (supports == null && notes.findings().isEmpty()) {
            return List.of();
        }
        List<String> comments = new ArrayList<>();
        notes.findings().forEach(note -> comments.add(worded.computeIfAbsent(note, this::word)));
        comments.addAll(supports == null ? List.of() : supports);
        return comments;
    }

    private String word(FrameNotes.Note note) {
        String message = anonymous
                ? Rule.byId(note.rule()).map(Rule::summary).orElse("")
                : MENTION.matcher(note.message()).replaceAll(mention -> renumber(mention.group()));
        return new FrameNotes.Note(note.rule(), note.severity(), note.cause(), message).toString();
    }

    private String renumber(String mention) {
        return NUMBER.matcher(mention).replaceAll(digits -> {
            long number = numberOf(Long.parseLong(digits.group()));
            return number == 0 ? "(" + digits.group() + " of the whole capture)" : Long.toString(number);
        });
    }
}
