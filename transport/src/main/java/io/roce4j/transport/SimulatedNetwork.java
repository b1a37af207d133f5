package io.roce4j.transport;

import io.roce4j.transport.internal.sim.Simulator;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * A network in memory with virtual time, for testing RDMA code on any operating system. The same seed and the same calls
 * give the same run, down to keys and queue pair numbers.
 *
 * <p>It has no thread. Packets move and timers fire only inside {@link #step}, {@link #settle}, {@link #advance}, and
 * the polling and waiting calls of its devices, whose timeouts are virtual. Drive it from one thread.
 */
public interface SimulatedNetwork extends AutoCloseable {
    /** Creates a network without faults, at time 0. */
    static SimulatedNetwork create(long seed) {
        return new Simulator(seed);
    }

    /** Sets the faults for packets sent from now on. */
    void setFaults(Faults faults);

    /** Sets the faults of what one address sends and receives, in place of the network's. Between two such, the lossier count. */
    void setFaults(InetAddress device, Faults faults);

    /** Sets the faults of one direction between two addresses, in place of all others. */
    void setFaults(InetAddress from, InetAddress to, Faults faults);

    /** Has {@code fault} befall the packets that are sent until the result is closed, beside any others. */
    Resource inject(PacketFault fault);

    /** Attaches every address to a new switch through a port like this. Without a switch, links are infinitely fast. */
    void setSwitch(SwitchPort port);

    /** Returns what the switch's queue towards {@code receiver} has done. */
    SwitchPort.Counts switchCounts(InetAddress receiver);

    /** Opens a device on the next free address from 10.0.0.1 on. */
    Device openDevice();

    /** Opens a device on {@code address}, which may be any unicast IPv4 or IPv6 address. */
    default Device openDevice(InetAddress address) {
        return openDevice(address, new DeviceOptions());
    }

    /**
     * Like {@link #openDevice(InetAddress)}, with options.
     *
     * @throws UncheckedIOException if the recording cannot be created
     */
    Device openDevice(InetAddress address, DeviceOptions options);

    /** Opens a raw port on {@code address}. */
    RawPort openRawPort(InetAddress address);

    /** Returns the virtual time in nanoseconds. */
    long nanoTime();

    /**
     * Does one piece of the work that is due now: delivers a packet, or else lets each device fire its timers and send
     * a burst. Returns false if nothing was due.
     */
    boolean step();

    /** Does all the work that is due now, without moving time. */
    void settle();

    /** Lets {@code time} pass. */
    void advance(Duration time);

    /** Runs until {@code done} holds, for at most {@code timeout}, and tells whether it holds. */
    boolean runUntil(BooleanSupplier done, Duration timeout);

    /** Returns the number of packets on their way. Devices hold no packet buffers besides these. */
    int packetsInFlight();

    /** Closes every device and raw port. */
    @Override
    void close();
}
