package io.roce4j.analyzer.internal.notes;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.analyzer.dissect.FrameNotes.Note;
import io.roce4j.analyzer.internal.sequence.Arrival;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Int2IntHashMap;
import org.agrona.collections.Long2ObjectHashMap;

/** Gives out the notes of an analysis frame by frame, with the ids and findings of its finished report. */
public final class CaptureNotes implements NoteLog.Reader {
    private final NoteLog log;
    private final Int2IntHashMap finalIds = new Int2IntHashMap(FrameNotes.NO_CONNECTION);
    private final Long2ObjectHashMap<Finding> findings = new Long2ObjectHashMap<>();
    private final Long2ObjectHashMap<Note> repeats = new Long2ObjectHashMap<>();
    private final ArrayDeque<Finding> byFrame = new ArrayDeque<>();
    private final List<Note> notes = new ArrayList<>();
    private long frame;
    private int connection;
    private boolean resent;

    public CaptureNotes(NoteLog log, Report report) throws IOException {
        this.log = log;
        log.rewind();
        for (Connection each : report.connections()) {
            each.aliases().forEach(alias -> finalIds.put(alias.intValue(), each.id()));
        }
        for (Finding finding : report.findings()) {
            findings.putIfAbsent(keyOf(finding.rule(), Objects.requireNonNullElse(finding.connection(), 0)), finding);
        }
        report.findings().stream()
                .sorted(Comparator.comparingLong(Finding::frame))
                .forEach(byFrame::add);
    }

    /** Returns the notes of the next frame. */
    public FrameNotes next() {
        frame++;
        connection = FrameNotes.NO_CONNECTION;
        resent = false;
        notes.clear();
        for (; !byFrame.isEmpty() && byFrame.element().frame() <= frame; byFrame.remove()) {
            if (byFrame.element().frame() == frame) {
                notes.add(noteOf(byFrame.element(), ""));
            }
        }
        log.readFrame(this);
        return new FrameNotes(connection, resent, notes.isEmpty() ? List.of() : List.copyOf(notes));
    }

    @Override
    public void onPacket(int id, Arrival arrival) {
        connection = finalId(id);
        resent |= arrival == Arrival.RESENT;
    }

    @Override
    public void onRepeat(Rule rule, int id) {
        long key = keyOf(rule, finalId(id));
        Finding finding = findings.get(key);
        if (finding != null && finding.frame() != frame) {
            Note note = repeats.computeIfAbsent(
                    key, unused -> noteOf(finding, "Again, as at frame " + finding.frame() + ": "));
            if (!notes.contains(note)) {
                notes.add(note);
            }
        }
    }

    private int finalId(int id) {
        return finalIds.getOrDefault(id, id);
    }

    private static long keyOf(Rule rule, int connection) {
        return ((long) rule.ordinal() << Integer.SIZE) | connection;
    }

    public static Note noteOf(Finding finding, String prefix) {
        String evidence = finding.causeEvidence() == null ? "" : " " + finding.causeEvidence();
        return new Note(
                finding.rule().id(),
                finding.severity().id(),
                finding.cause() == null ? "" : finding.cause().id(),
                prefix + finding.message() + evidence);
    }
}
