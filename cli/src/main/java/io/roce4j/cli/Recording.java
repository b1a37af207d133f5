package io.roce4j.cli;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.Frame;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Saves every analyzed frame as pcapng, so that the frame numbers of the report hold for the file. */
record Recording(CaptureWriter writer) implements AnalysisListener, Closeable {
    static Recording to(Path file) throws IOException {
        return new Recording(CaptureWriter.pcapng(Files.newOutputStream(file)));
    }

    @Override
    public void onFrame(long number, FrameView.Content content, Frame frame) {
        try {
            writer.write(frame);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void flush() {
        try {
            writer.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }
}
