package io.roce4j.transport.internal.engine;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Route;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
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

    void sent(InetAddress source, Route route, int identification, ByteBuf packet, int offset, int length) {
        AddressVector path = route.path();
        FrameBuilder.between(source, path.destination())
                .sourcePort(route.sourcePort())
                .identification(identification)
                .trafficClass(path.trafficClass())
                .hopLimit(path.hopLimit())
                .writeHeaders(frame.clear(), length);
        write(packet, offset, length);
    }

    void received(Arrival arrival) {
        arrival.writeHeaders(frame.clear());
        write(arrival.buffer.fields(), arrival.offset, arrival.length);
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

    private void write(ByteBuf packet, int offset, int length) {
        if (failure != null) {
            return;
        }
        try {
            writer.write(clock.epoch() + clock.now(), frame.writeBytes(packet, offset, length));
        } catch (IOException e) {
            failure = e;
        }
    }
}
