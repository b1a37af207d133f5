package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The packets of one case or episode, kept until it is known whether it failed. */
public final class Recording {
    private static final int MOST_FRAMES = 100_000;

    private final List<Frame> frames = new ArrayList<>();

    /** A socket hides the IP and UDP headers, so they are made up to fit the ICRC. */
    void add(long nanos, FrameBuilder headers, ByteBuf packet) {
        if (frames.size() < MOST_FRAMES) {
            ByteBuf frame = Unpooled.buffer();
            headers.writeHeaders(frame, packet.readableBytes());
            frame.writeBytes(packet, packet.readerIndex(), packet.readableBytes());
            frames.add(StoredFrame.of(LinkType.ETHERNET, nanos, frame));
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
