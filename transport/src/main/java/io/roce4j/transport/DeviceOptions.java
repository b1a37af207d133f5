package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Choices made when a device is opened. Each setter changes and returns this object. */
public final class DeviceOptions {
    private static final int DEFAULT_SOCKET_BUFFER = 4 << 20;
    private static final long DEFAULT_LINE_RATE = 40_000_000_000L;
    private static final int MAX_SOURCE_PORTS = 256;

    private @Nullable Path recording;
    private OptionalLong seed = OptionalLong.empty();
    private double loss;
    private int socketBuffer = DEFAULT_SOCKET_BUFFER;
    private int sourcePorts = 1;
    private Supplier<CongestionControl> congestionControl = CongestionControl.dcqcn(DEFAULT_LINE_RATE);

    /** Starts with no recording, unpredictable keys, no loss, 4 MiB socket buffers, one source port and DCQCN for 40 Gbit/s. */
    public DeviceOptions() {}

    /** Records what the device sends and receives in a pcapng file, which is complete once the device is closed. */
    public DeviceOptions recordTo(Path file) {
        recording = file;
        return this;
    }

    /** Returns the file to record in. */
    public Optional<Path> recording() {
        return Optional.ofNullable(recording);
    }

    /** Makes keys, queue pair numbers, PSNs and injected loss repeatable, and so guessable: for tests only. */
    public DeviceOptions seed(long value) {
        seed = OptionalLong.of(value);
        return this;
    }

    /** Returns the seed. */
    public OptionalLong seed() {
        return seed;
    }

    /** Drops each arriving packet with this probability, as if the network had lost it. */
    public DeviceOptions loss(double probability) {
        loss = Checks.probability("the loss", probability);
        return this;
    }

    /** Returns the probability of injected loss. */
    public double loss() {
        return loss;
    }

    /** Asks for UDP socket buffers of this size. Linux doubles it, after capping it at {@code net.core.rmem_max}. */
    public DeviceOptions socketBuffer(int bytes) {
        socketBuffer = Checks.inRange("the socket buffer size", bytes, 1, Integer.MAX_VALUE);
        return this;
    }

    /** Returns the socket buffer size to ask for. */
    public int socketBuffer() {
        return socketBuffer;
    }

    /** Spreads connected queue pairs over so many UDP source ports from 49152 up, and so over a fabric's paths. One is port 4791. */
    public DeviceOptions sourcePorts(int count) {
        sourcePorts = Checks.inRange("the number of source ports", count, 1, MAX_SOURCE_PORTS);
        return this;
    }

    /** Returns the number of source ports. */
    public int sourcePorts() {
        return sourcePorts;
    }

    /** Has {@code factory} make the congestion control of each queue pair. */
    public DeviceOptions congestionControl(Supplier<CongestionControl> factory) {
        congestionControl = Objects.requireNonNull(factory);
        return this;
    }

    /** Returns what makes the congestion control of each queue pair. */
    public Supplier<CongestionControl> congestionControl() {
        return congestionControl;
    }
}
