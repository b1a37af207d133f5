package io.roce4j.probe.internal;

import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.Frame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The packets and the trace of one case or episode, kept until it is known whether it failed. */
public final class Recording {
    private static final int MOST_FRAMES = 100_000;
    private static final String REBUILT =
            "A socket hides the headers before the BTH. The addresses and ports are the real ones;"
                    + " so are the Identification and Don't Fragment, where some make the ICRC right. The other fields are not known.";

    public final List<String> trace = new ArrayList<>();

    /** When the failure showed, if the target is a simulation. */
    public OptionalLong simulationNanos = OptionalLong.empty();

    /** Whether the trace gets every packet, with its PSN as on the wire. */
    public boolean listsPackets;

    private final List<Frame> frames = new ArrayList<>();
    private boolean rebuilt;

    void add(Frame frame, boolean behindSocket) {
        rebuilt = behindSocket;
        if (frames.size() < MOST_FRAMES) {
            frames.add(frame);
        }
    }

    void list(String direction, PacketView packet) {
        if (listsPackets && trace.size() < MOST_FRAMES) {
            trace.add("    " + direction + " " + PacketText.of(packet, PacketText.ABSOLUTE));
        }
    }

    public void noteFailure(Session session) {
        simulationNanos =
                session.settings.simulation == null ? OptionalLong.empty() : OptionalLong.of(session.wire.nanoTime());
    }

    /** The line of a report that leads to the failure in a waveform, if there is one. */
    public Stream<String> time() {
        long last = frames.isEmpty() ? 0 : frames.get(frames.size() - 1).timestampNanos();
        return simulationNanos.stream()
                .mapToObj(
                        nanos -> "time:    " + nanos + " ns of the simulation; the last frame was at " + last + " ns");
    }

    /** Writes a pcapng file with {@code verdict} as the comment of its last frame. */
    public void write(Path file, String verdict) throws IOException {
        try (CaptureWriter writer = CaptureWriter.pcapng(Files.newOutputStream(file))) {
            for (int i = 0; i < frames.size(); i++) {
                writer.write(
                        frames.get(i),
                        i == frames.size() - 1 ? List.of(verdict) : i == 0 && rebuilt ? List.of(REBUILT) : List.of());
            }
        }
    }
}
