package io.roce4j.transport.internal.engine;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.transport.internal.link.Arrival;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Writes a device's packets to a pcapng file. A failure ends the recording and is thrown on closing. */
final class Recorder {
    private final Path file;
    private final CaptureWriter writer;
    private final Driver clock;
    private final ByteBuf frame = Unpooled.buffer();
    private @Nullable IOException failure;

    Recorder(Path file, Driver clock) throws IOException {
        this.file = file;
        this.clock = clock;
        try {
            writer = CaptureWriter.pcapng(Files.newOutputStream(file));
        } catch (IOException e) {
            throw new IOException(
                    "cannot create the recording " + file + " (" + e.getClass().getSimpleName() + ")", e);
        }
    }

    void close() {
        try {
            writer.close();
        } catch (IOException e) {
            failure = e;
        }
        if (failure != null) {
            throw new UncheckedIOException(
                    "the recording " + file + " is incomplete: " + failure.getMessage(), failure);
        }
    }

    void write(Arrival packet) {
        if (failure != null) {
            return;
        }
        try {
            packet.writeHeaders(frame.clear());
            writer.write(
                    clock.epoch() + clock.now(),
                    frame.writeBytes(packet.buffer.fields(), packet.offset, packet.length));
        } catch (IOException e) {
            failure = e;
        }
    }
}
