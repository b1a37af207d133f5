package io.roce4j.analyzer;

import io.roce4j.analyzer.internal.vantage.Clocks;
import io.roce4j.analyzer.internal.vantage.MergedFiles;
import io.roce4j.codec.capture.FrameSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Files that hold the same packets, such as one from each host of a job. Their clocks need not agree. */
public final class VantagePoints {
    private final List<Path> files;
    private final long[] leads;
    private final int[] rocePorts;

    private VantagePoints(List<Path> files, long[] leads, int[] rocePorts) {
        this.files = List.copyOf(files);
        this.leads = leads;
        this.rocePorts = rocePorts;
    }

    /** Reads the files, and returns nothing if no two hold the same packets, as with a rotated capture. */
    public static Optional<VantagePoints> among(List<Path> files, AnalyzerOptions options) {
        int[] ports = options.settings.layers.rocePorts();
        return files.size() < 2
                ? Optional.empty()
                : Clocks.leadsOf(files, ports).map(leads -> new VantagePoints(files, leads, ports));
    }

    /** Returns all files as one capture, by the first one's clock, with each packet where it was first seen. */
    public FrameSource merged() {
        return new MergedFiles(files, leads, rocePorts);
    }
}
