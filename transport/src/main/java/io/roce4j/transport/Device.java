package io.roce4j.transport;

import io.roce4j.transport.internal.udp.RealTimeDevices;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A soft-RoCE adapter with one port, one IP address (its GID) and the default P_Key.
 *
 * <p><b>Threads.</b> Any thread may call the device and its objects at any time; one lock per device orders the calls.
 * The builders ({@link SendRequest}, {@link SendBatch}, {@link QpConfig}, {@link QpAttributes}, {@link DeviceOptions})
 * belong to one thread at a time. A thread that polls an empty completion queue runs the device itself, and a daemon
 * thread does so whenever nobody polls. What the device wrote to memory is visible to a thread after any later call
 * that polls or waits on the device.
 *
 * <p>Misuse throws {@link VerbsException} and changes nothing.
 */
public interface Device extends Resource {
    /** Opens a device on UDP port 4791 of the local {@code address}. It needs Linux. */
    static Device open(InetAddress address) throws IOException {
        return open(address, new DeviceOptions());
    }

    /** Like {@link #open(InetAddress)}, with options. */
    static Device open(InetAddress address, DeviceOptions options) throws IOException {
        return RealTimeDevices.onUdp(List.of(address), options).get(0);
    }

    /** Opens a device on the first address from 127.0.0.1 to 127.0.0.254 whose port 4791 is free. */
    static Device openLoopback() throws IOException {
        return openLoopback(new DeviceOptions());
    }

    /** Like {@link #openLoopback()}, with options. */
    static Device openLoopback(DeviceOptions options) throws IOException {
        return RealTimeDevices.onFreeLoopback(options);
    }

    /** Returns the device's address. */
    InetAddress address();

    /** Returns the largest path MTU that the link carries, in bytes. */
    int activeMtu();

    /** Allocates a protection domain. */
    ProtectionDomain allocateDomain();

    /** Creates a completion queue for {@code capacity} completions. */
    CompletionQueue createCompletionQueue(int capacity);

    /** Creates a completion queue that notifies {@code channel}. */
    CompletionQueue createCompletionQueue(int capacity, CompletionChannel channel);

    /** Creates a completion channel. */
    CompletionChannel createCompletionChannel();

    /** Removes and returns the async events that wait, oldest first. It never blocks. Closing an object drops its events. */
    List<AsyncEvent> drainEvents();

    /** Returns the oldest async event, waiting up to {@code timeout} for one. */
    Optional<AsyncEvent> awaitEvent(Duration timeout) throws InterruptedException;

    /** Returns a snapshot of every counter. */
    Map<Counter, Long> counters();

    /** Returns the device's monotonic clock, which is virtual on a simulated network. */
    long nanoTime();

    /** Runs the device for one turn on this thread. Call it in a loop that watches memory for a peer's WRITE. */
    void progress();

    /**
     * Sends the acknowledgements that are due and a DREQ for each connection, then closes the device and all its objects.
     *
     * @throws UncheckedIOException if the recording could not be written; the device is closed all the same
     */
    @Override
    void close();
}
