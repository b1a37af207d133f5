package io.roce4j.cli;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Rule;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.Frame;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Saves every analyzed frame as pcapng, so that the frame numbers of the report hold for the file. The file is opened at
 * the first frame, so that a command that cannot start spares an earlier capture of that name.
 */
final class Recording implements AnalysisListener, Closeable {
    private final Path file;
    private @Nullable CaptureWriter writer;

    Recording(Path file) {
        this.file = file;
    }

    @Override
    public boolean wantsWords(Rule rule, long count) {
        return false;
    }

    @Override
    public synchronized void onFrame(long number, FrameView.Content content, Frame frame) {
        try {
            if (writer == null) {
                writer = CaptureWriter.pcapng(new OutputFile(file));
            }
            writer.write(frame);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    synchronized void flush() {
        try {
            if (writer != null) {
                writer.flush();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (writer != null) {
            writer.close();
        }
    }
}
