package io.roce4j.tools.ping;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.roce4j.tools.ping.PingChannel.Offer;
import io.roce4j.transport.Access;
import io.roce4j.transport.Device;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.ConnectionRequest;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * One ping is two exchanges. The client offers a buffer and the server READs it; the client offers another and the server
 * WRITEs the same bytes there. The server ends each with a "go ahead".
 */
public final class Ping {
    /** rping's default port. */
    public static final int DEFAULT_PORT = 7174;
    /** The most bytes in a ping, as in rping. */
    public static final int MAX_SIZE = 65_535;

    /**
     * One finished ping.
     *
     * @param number its place, from 1
     * @param time from the first offer to the last "go ahead"
     * @param intact whether the bytes came back unchanged
     */
    public record Echo(long number, Duration time, boolean intact) {}

    private final Device device;
    private final ConnectionManager manager;

    /** Uses a device and its connection manager, and closes neither. */
    public Ping(Device device, ConnectionManager manager) {
        this.device = device;
        this.manager = manager;
    }

    /** Connects, sends {@code count} pings of {@code size} bytes, reporting each, and disconnects. */
    public void send(InetSocketAddress server, ConnectOptions options, long count, int size, Consumer<Echo> report)
            throws IOException, InterruptedException {
        if (size < 1 || size > MAX_SIZE) {
            throw new IllegalArgumentException("a ping has 1 to " + MAX_SIZE + " bytes, not " + size);
        }
        try (PingChannel channel = new PingChannel(device, manager)) {
            MemoryRegion source = channel.register(size, Access.REMOTE_READ);
            MemoryRegion sink = channel.register(size, Access.LOCAL_WRITE, Access.REMOTE_WRITE);
            Connection connection = manager.connect(channel.qp, server, options);
            try (connection) {
                for (long done = 0; done < count; done++) {
                    byte[] text = text(done, size);
                    source.memory().write(0, text);
                    sink.memory().write(0, inverse(text));
                    long start = device.nanoTime();
                    offer(channel, source);
                    offer(channel, sink);
                    Duration time = Duration.ofNanos(device.nanoTime() - start);
                    report.accept(new Echo(
                            done + 1, time, Arrays.equals(text, sink.memory().read(0, size))));
                }
            } catch (EOFException e) {
                throw new IOException(
                        "the server disconnected; an rping server does so unless its -S is at least " + size, e);
            }
        }
    }

    /** Accepts a client and serves it until it disconnects. Returns the number of pings. */
    public long serve(ConnectionRequest request) throws IOException, InterruptedException {
        long pings = 0;
        try (PingChannel channel = new PingChannel(device, manager)) {
            MemoryRegion buffer = channel.register(MAX_SIZE, Access.LOCAL_WRITE);
            Connection connection = request.accept(channel.qp);
            try (connection) {
                while (true) {
                    Offer source = channel.receive();
                    if (source.length() > MAX_SIZE) {
                        throw new IOException(
                                "the client offers " + source.length() + " bytes; a ping has at most " + MAX_SIZE);
                    }
                    channel.complete(SendRequest.read(buffer.slice(0, source.length()), source.place()));
                    channel.send(Offer.GO_AHEAD);
                    Offer sink = channel.receive();
                    channel.complete(
                            SendRequest.write(buffer.slice(0, Math.min(source.length(), sink.length())), sink.place()));
                    channel.send(Offer.GO_AHEAD);
                    pings++;
                }
            } catch (EOFException disconnected) {
                return pings;
            }
        }
    }

    private static void offer(PingChannel channel, MemoryRegion region) throws IOException, InterruptedException {
        channel.send(new Offer(region.remote(0), region.length()));
        channel.receive();
    }

    /** rping's server takes the bytes for a C string, so only the last may be 0. */
    private static byte[] text(long number, int size) {
        byte[] word = ("roce-ping-" + number + " ").getBytes(US_ASCII);
        byte[] text = new byte[size];
        for (int i = 0; i < size - 1; i++) {
            text[i] = word[i % word.length];
        }
        return text;
    }

    /** Makes sure that no byte passes the comparison unless the server wrote it. */
    private static byte[] inverse(byte[] bytes) {
        byte[] inverse = new byte[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            inverse[i] = (byte) ~bytes[i];
        }
        return inverse;
    }
}
