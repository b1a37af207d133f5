package io.roce4j.analyzer;

import io.roce4j.analyzer.internal.vantage.Clock;
import io.roce4j.analyzer.internal.vantage.Clocks;
import io.roce4j.analyzer.internal.vantage.MergedFiles;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Files that hold the same packets, such as one from each host of a job. Their clocks need not agree. */
public final class VantagePoints {
    private final List<Path> files;
    private final List<Clock> clocks;
    private final int[] rocePorts;

    private VantagePoints(List<Path> files, List<Clock> clocks, int[] rocePorts) {
        this.files = List.copyOf(files);
        this.clocks = clocks;
        this.rocePorts = rocePorts;
    }

    /** Looks into the files, and returns nothing if no two hold the same packets, as with a rotated capture. */
    public static Optional<VantagePoints> among(List<Path> files, AnalyzerOptions options) throws IOException {
        int[] ports = options.rocePorts();
        return files.size() < 2
                ? Optional.empty()
                : Clocks.ofFiles(files, ports).map(clocks -> new VantagePoints(files, clocks, ports));
    }

    /**
     * Returns all files as one capture, by the first one's clock, with each packet where it was first seen. An
     * {@link Analyzer} that reads nothing else before it reports {@link Report#betweenEnds}.
     */
    public FrameSource merged() throws IOException {
        return new MergedFiles(files, clocks, rocePorts);
    }
}
