package io.roce4j.cli;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.dissect.CaptureNotes;
import io.roce4j.analyzer.dissect.Dissection;
import io.roce4j.analyzer.dissect.Dissector;
import io.roce4j.analyzer.dissect.Filter;
import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.analyzer.dissect.Printer;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** Runs the frames of one capture through a filter, to a printer and perhaps a file. */
record DissectJob(
        Filter filter,
        Printer printer,
        long count,
        @Nullable Path saved,
        CommandLine command) {
    private interface NoteSource {
        FrameNotes of(Frame frame) throws IOException;
    }

    void run(Path capture, String name, boolean explainIcrc) throws IOException {
        run(capture, name, explainIcrc ? CaptureNotes::ofIcrc : frame -> FrameNotes.NONE);
    }

    void runWithAnalysis(Path capture, String name, AnalyzerOptions options) throws IOException {
        try (CaptureNotes notes = new CaptureNotes()) {
            Analyzer analyzer = new Analyzer(options.listener(notes));
            CaptureFiles.read(capture, name, "Analyzing", command.getErr(), analyzer::read);
            notes.rewind(analyzer.finish());
            run(capture, name, frame -> notes.next());
        }
    }

    private void run(Path capture, String name, NoteSource notes) throws IOException {
        // Progress would get in the way of lines that scroll by.
        String activity = saved == null && Terminal.isTerminal(Terminal.STDOUT) ? null : "Dissecting";
        CaptureFiles.read(capture, name, activity, command.getErr(), source -> {
            try (CaptureWriter writer = saved == null ? null : CaptureWriter.pcapng(new OutputFile(saved))) {
                dissect(source, notes, writer);
            }
        });
    }

    private void dissect(FrameSource source, NoteSource notes, @Nullable CaptureWriter writer) throws IOException {
        Dissector dissector = new Dissector();
        // Until RoCE turns up, an analyzer keeps count of what else there is.
        Analyzer census = new Analyzer(new AnalyzerOptions());
        boolean sawRoce = false;
        long number = 0;
        while (number < count && next(source)) {
            Dissection frame = dissector.dissect(++number, source, notes.of(source));
            sawRoce |= frame.isRoce();
            if (!sawRoce) {
                census.accept(source);
            }
            if (filter.test(frame)) {
                printer.print(frame);
                if (writer != null) {
                    writer.write(
                            source,
                            frame.notes().findings().stream()
                                    .map(Object::toString)
                                    .toList());
                }
            }
        }
        printer.finish();
        command.getOut().flush();
        if (!sawRoce && number < count) {
            census.finish();
        }
    }

    private boolean next(FrameSource source) throws IOException {
        // Asking flushes too, so a slow pipe's frames show at once.
        if (!source.hasBufferedFrame() && StandardOutput.hasFailed(command.getOut())) {
            if (saved != null) {
                throw new IOException(StandardOutput.FAILURE + ", so " + saved + " is incomplete");
            }
            return false;
        }
        try {
            return source.next();
        } catch (DamagedCaptureException e) {
            command.getOut().flush();
            command.getErr().println("warning capture-truncated: at byte " + e.offset() + ", " + e.reason());
            return false;
        }
    }
}
