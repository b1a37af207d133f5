package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.dissect.FrameNotes.Note;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.Frame;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The notes of every frame of a capture. Later frames may pair a connection or withdraw a finding, so this first listens
 * to a whole analysis, keeping six bytes a frame in a temporary file, and then gives the notes out in order.
 */
final class CaptureNotes implements AnalysisListener, Closeable {
    private static final Rule[] RULES = Rule.values();

    private final FileChannel file;
    private final DataOutputStream log;
    private final DataInputStream replay;
    private final Set<Key> occurred = new LinkedHashSet<>();
    private final Map<Integer, Integer> finalIds = new HashMap<>();
    private final Map<Key, Finding> findings = new HashMap<>();
    private final Map<Long, List<Finding>> firstAtFrame = new HashMap<>();
    private int connection = FrameNotes.NO_CONNECTION;
    private boolean resent;
    private long frames;
    private long replayed;

    private record Key(Rule rule, int connection) {
        static Key of(Finding finding) {
            return new Key(finding.rule(), Objects.requireNonNullElse(finding.connection(), FrameNotes.NO_CONNECTION));
        }
    }

    /** Creates the listener for one analysis. */
    CaptureNotes() throws IOException {
        file = FileChannel.open(
                Files.createTempFile("roce-notes", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        log = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
        replay = new DataInputStream(new BufferedInputStream(Channels.newInputStream(file)));
    }

    /** Returns what one frame shows by itself about its ICRC, such as the mistake that gives a wrong value. */
    public static FrameNotes ofIcrc(Frame frame) {
        if (!new Dissector().dissect(1, frame, FrameNotes.NONE).hasBadIcrc()) {
            return FrameNotes.NONE;
        }
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        analyzer.accept(frame);
        try {
            List<Note> notes = analyzer.finish().findings().stream()
                    .filter(finding -> finding.rule() == Rule.ICRC_MISMATCH)
                    .map(finding -> noteOf(finding, ""))
                    .toList();
            return new FrameNotes(FrameNotes.NO_CONNECTION, false, notes);
        } catch (NoRoceException e) {
            return FrameNotes.NONE;
        }
    }

    @Override
    public void onFinding(Finding finding) {
        if (finding.count() > 1 && occurred.size() < Byte.MAX_VALUE) {
            occurred.add(Key.of(finding));
        }
    }

    @Override
    public void onPacket(ObservedPacket packet, Frame frame) {
        connection = packet.connection();
        resent |= packet.isResent();
    }

    @Override
    public void onFrame(long number, FrameView.Content content, Frame frame) {
        try {
            log.writeInt(connection);
            log.writeBoolean(resent);
            log.writeByte(occurred.size());
            for (Key key : occurred) {
                log.writeShort(key.rule.ordinal());
                log.writeInt(key.connection);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        frames++;
        connection = FrameNotes.NO_CONNECTION;
        resent = false;
        occurred.clear();
    }

    /** Takes the report of the analysis that this listened to, and goes back to the first frame. */
    public void rewind(Report report) throws IOException {
        log.flush();
        file.position(0);
        for (Connection each : report.connections()) {
            each.aliases().forEach(alias -> finalIds.put(alias, each.id()));
        }
        for (Finding finding : report.findings()) {
            findings.putIfAbsent(Key.of(finding), finding);
            firstAtFrame
                    .computeIfAbsent(finding.frame(), frame -> new ArrayList<>())
                    .add(finding);
        }
    }

    /** Returns the notes of the next frame. */
    public FrameNotes next() throws IOException {
        if (++replayed > frames) {
            return FrameNotes.NONE;
        }
        int id = replay.readInt();
        boolean retransmission = replay.readBoolean();
        List<Note> notes = new ArrayList<>();
        firstAtFrame.getOrDefault(replayed, List.of()).forEach(finding -> notes.add(noteOf(finding, "")));
        for (int repeats = replay.readByte(); repeats > 0; repeats--) {
            Finding finding = findings.get(new Key(RULES[replay.readShort()], finalId(replay.readInt())));
            if (finding != null && finding.frame() != replayed) {
                notes.add(noteOf(finding, "Again, as at frame " + finding.frame() + ": "));
            }
        }
        return new FrameNotes(finalId(id), retransmission, notes);
    }

    private int finalId(int id) {
        return finalIds.getOrDefault(id, id);
    }

    private static Note noteOf(Finding finding, String prefix) {
        String evidence = finding.causeEvidence() == null ? "" : " " + finding.causeEvidence();
        return new Note(
                finding.rule().id(),
                finding.severity().id(),
                finding.cause() == null ? "" : finding.cause().id(),
                prefix + finding.message() + evidence);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
