package io.roce4j.analyzer;

import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.analyzer.internal.anonymize.Frames;
import io.roce4j.analyzer.internal.extract.Comments;
import io.roce4j.analyzer.internal.extract.FrameChoice;
import io.roce4j.analyzer.internal.extract.FrameIndex;
import io.roce4j.analyzer.internal.extract.Reach;
import io.roce4j.analyzer.internal.notes.CaptureNotes;
import io.roce4j.analyzer.internal.notes.NoteLog;
import io.roce4j.analyzer.internal.scope.Scope;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.FrameSource;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a finding, a connection or a selection out of a capture. It listens to the analysis, chooses frames once the
 * report is there, and then fetches them in a second read.
 *
 * <pre>{@code
 * try (Extract extract = new Extract(options)) {
 *     Extract.Cut cut = extract.finding(Analyzer.analyze(path, options), 1);
 *     try (CaptureReader reader = CaptureReader.open(path)) {
 *         cut.copy(reader, writer);
 *     }
 * }
 * }</pre>
 */
public final class Extract implements Closeable {
    private final Scope scope;
    private final FrameIndex index;
    private final NoteLog log = new NoteLog((rule, count) -> false);
    private @Nullable Anonymizer anonymizer;
    private boolean dropsUnknown;
    private boolean namesFrames;
    int context = FrameChoice.CONTEXT;

    /** Listens to the analysis that is made with these options, which are complete by now. It makes one cut. */
    public Extract(AnalyzerOptions options) throws IOException {
        scope = options.settings.scope;
        index = new FrameIndex(scope.newWindow(), options.rocePorts());
        options.listener(index).listener(log);
    }

    /** Writes anonymous copies, with comments that name only the rule and the cause. */
    public Extract anonymize(Anonymizer copier) {
        anonymizer = copier;
        return dropUnknownFrames();
    }

    /** Leaves out the frames that an {@link Anonymizer} does not understand. */
    public Extract dropUnknownFrames() {
        dropsUnknown = true;
        return this;
    }

    /** Gives each frame a comment with its number in the whole capture. */
    public Extract nameFrames() {
        namesFrames = true;
        return this;
    }

    /** Whether a finding of a report may rest on payload, so that an anonymous extract does not show it. */
    public static boolean mayNeedPayload(Report report, Finding finding) {
        return Reach.mayNeedPayload(report, finding.rule());
    }

    /**
     * Chooses a finding, counted from 1 in the report's order, with what is needed to find it again.
     *
     * @throws IllegalArgumentException if there is none, or it is about the file and not its frames
     */
    public Cut finding(Report report, int number) throws IOException {
        int count = report.findings().size();
        if (number < 1 || number > count) {
            throw new IllegalArgumentException("the report has no finding " + number
                    + (count == 0 ? ", nor any other" : "; roce analyze --all lists 1 to " + count));
        }
        Finding finding = report.findings().get(number - 1);
        if (Reach.of(finding.rule()) == Reach.FILE) {
            throw new IllegalArgumentException("finding " + number + ", "
                    + finding.rule().id() + ", is about the capture's files, so no extract can show it");
        }
        FrameChoice choice = new FrameChoice(index, report);
        choice.finding(finding, context);
        return new Cut(report, choice, List.of(finding));
    }

    /**
     * Chooses a connection by its id.
     *
     * @throws IllegalArgumentException if the report does not list it
     */
    public Cut connection(Report report, int id) throws IOException {
        FrameChoice choice = new FrameChoice(index, report);
        choice.connection(id);
        return new Cut(report, choice, report.findings());
    }

    /** Chooses the hosts, QPs and times that the options name, which is everything if they name none. */
    public Cut selection(Report report) throws IOException {
        FrameChoice choice = new FrameChoice(index, report);
        choice.selection(scope);
        return new Cut(report, choice, report.findings());
    }

    /** Deletes the temporary files. */
    @Override
    public void close() throws IOException {
        try (log) {
            index.close();
        }
    }

    /** The chosen frames. */
    public final class Cut {
        private final BitSet chosen;
        private final int endMark;
        private final int leftOut;
        private final Comments comments;
        private final CaptureNotes notes;
        private int frame;

        private Cut(Report report, FrameChoice choice, List<Finding> findings) throws IOException {
            leftOut = dropsUnknown ? choice.dropUnknown() : 0;
            chosen = choice.chosen();
            endMark = choice.endMark();
            comments = new Comments(chosen, findings, anonymizer != null);
            notes = new CaptureNotes(log, report);
        }

        /** How many are written. */
        public long frames() {
            return chosen.cardinality() + (endMark == 0 ? 0L : 1L);
        }

        /** How many more were chosen, and are not understood. */
        public long leftOut() {
            return leftOut;
        }

        /** The number that a frame of the capture has in the extract, or 0. */
        public long numberOf(long original) {
            return comments.numberOf(original);
        }

        /** Copies the chosen frames of a source, and leaves both open. Several sources in turn are one capture. */
        public void copy(FrameSource source, CaptureWriter writer) throws IOException {
            int last = Math.max(endMark, chosen.length() - 1);
            try {
                while (frame < last && source.next()) {
                    FrameNotes found = notes.next();
                    if (chosen.get(++frame)) {
                        writer.write(anonymizer == null ? source : anonymizer.copyOf(source), commentsOn(found));
                    } else if (frame == endMark) {
                        writer.write(Frames.withoutBytes(source), List.of("The whole capture ends at this time."));
                    }
                }
            } catch (DamagedCaptureException expected) {
                // The report has told of it.
            }
        }

        private List<String> commentsOn(FrameNotes found) {
            if (!namesFrames) {
                return comments.of(frame, found);
            }
            List<String> all = new ArrayList<>(List.of("Number " + frame + " in the report"));
            all.addAll(comments.of(frame, found));
            return all;
        }
    }
}
