package io.roce4j.analyzer;

import io.roce4j.analyzer.internal.Analysis;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Analyzes one capture in one pass. Feed it frames, from one thread, and then {@link #finish}.
 *
 * <pre>{@code
 * for (Finding finding : Analyzer.analyze(Path.of("trace.pcap")).findings()) {
 *     System.out.println(finding.rule().id() + ": " + finding.message());
 * }
 * }</pre>
 */
public final class Analyzer {
    private final Analysis analysis;
    private boolean finished;

    public Analyzer(AnalyzerOptions options) {
        analysis = new Analysis(options.settings);
    }

    /** Analyzes a file with the default options. */
    public static Report analyze(Path capture) throws IOException {
        return analyze(capture, new AnalyzerOptions());
    }

    /** Analyzes a file. */
    public static Report analyze(Path capture, AnalyzerOptions options) throws IOException {
        Analyzer analyzer = new Analyzer(options);
        try (CaptureReader reader = CaptureReader.open(capture)) {
            analyzer.read(reader);
        }
        return analyzer.finish();
    }

    /**
     * Reads a capture of the same traffic from the other end of the path, so that the report can say which packets
     * were lost between the two. Call it before the first frame.
     */
    public void readOtherEnd(FrameSource source) throws IOException {
        requireUnfinished();
        analysis.readOtherEnd(source);
    }

    /**
     * Analyzes all frames of a source, and leaves it open. Several sources in turn are one capture. A cut or damaged
     * source is no exception but a finding, {@link Rule#CAPTURE_TRUNCATED}. A {@link CaptureReader} is read and decoded
     * on other threads, which is faster than frames given one by one.
     */
    public void read(FrameSource source) throws IOException {
        requireUnfinished();
        analysis.read(source);
    }

    /** Analyzes one frame. */
    public void accept(Frame frame) {
        requireUnfinished();
        analysis.accept(frame);
    }

    /** Says that the wire has no frame just now, so that time passes for a {@link Watcher}. A source may call this. */
    public void noteQuiet() {
        requireUnfinished();
        analysis.noteQuiet();
    }

    /**
     * Ends the capture and reports on it.
     *
     * @throws NoRoceException if it held no RDMA packet and no pause frame
     */
    public Report finish() throws NoRoceException {
        requireUnfinished();
        finished = true;
        if (!analysis.hasRdmaOrPauses()) {
            throw new NoRoceException(analysis.whyNoRoce());
        }
        return analysis.report();
    }

    private void requireUnfinished() {
        if (finished) {
            throw new IllegalStateException("this analyzer has finished; make another");
        }
    }
}
