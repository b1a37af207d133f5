package io.roce4j.transport.internal.engine;

import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.link.Arrival;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Shows each packet once to the recording and to whoever else watches. Devices that were opened together share it. */
public final class Taps {
    private final Driver clock;
    private @Nullable Recorder recorder;
    private Host.@Nullable PacketTap tap;
    private int devices;

    /** Starts the recording that {@code options} ask for. */
    public Taps(Driver clock, DeviceOptions options) throws IOException {
        this.clock = clock;
        if (options.recording().isPresent()) {
            recordTo(options.recording().get());
        }
    }

    /** Records from now on. */
    public void recordTo(Path file) throws IOException {
        recorder = new Recorder(file, clock);
    }

    /** Shows packets to {@code watcher} too. */
    public void set(Host.PacketTap watcher) {
        tap = watcher;
    }

    boolean isRecording() {
        return recorder != null;
    }

    boolean isWatched() {
        return recorder != null || tap != null;
    }

    void see(Arrival packet) {
        if (recorder != null) {
            recorder.write(packet);
        }
        if (tap != null) {
            tap.see(packet.source, packet.destination, packet.buffer.fields(), packet.offset, packet.length);
        }
    }

    void attach() {
        devices++;
    }

    /** The recording ends with the last device. */
    void detach() {
        if (--devices == 0 && recorder != null) {
            recorder.close();
        }
    }
}
