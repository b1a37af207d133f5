package io.roce4j.probe.internal;

import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.Frame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The packets of one case or episode, kept until it is known whether it failed. */
public final class Recording {
    private static final int MOST_FRAMES = 100_000;

    private final List<Frame> frames = new ArrayList<>();

    void add(Frame frame) {
        if (frames.size() < MOST_FRAMES) {
            frames.add(frame);
        }
    }

    /** Writes a pcapng file with {@code verdict} as the comment of its last frame. */
    public void write(Path file, String verdict) throws IOException {
        try (CaptureWriter writer = CaptureWriter.pcapng(Files.newOutputStream(file))) {
            for (int i = 0; i < frames.size(); i++) {
                writer.write(frames.get(i), i == frames.size() - 1 ? List.of(verdict) : List.of());
            }
        }
    }
}
