package io.roce4j.benchmarks;

import io.roce4j.analyzer.Analyzer;
import java.io.IOException;
import java.nio.file.Path;

/** Analyzes a capture as a user's program would, without the launcher's options for the JVM. */
public final class AnalyzeFile {
    private AnalyzeFile() {}

    /** Takes the file. */
    public static void main(String[] args) throws IOException {
        System.out.println(Analyzer.analyze(Path.of(args[0])).verdict());
    }
}
