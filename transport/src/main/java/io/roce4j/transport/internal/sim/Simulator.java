package io.roce4j.transport.internal.sim;

import io.netty.util.NetUtil;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.Faults;
import io.roce4j.transport.PacketFault;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.Resource;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.SwitchPort;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.Driver;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Job;
import io.roce4j.transport.internal.link.Addresses;
import io.roce4j.transport.internal.verbs.SoftDevice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** A simulated network, and the driver of all its devices. One lock guards them all. */
public final class Simulator implements SimulatedNetwork, Driver {
    private static final long POLL_NANOS = 1000;
    private static final int FIRST_ADDRESS = 0x0A00_0001;

    private final ReentrantLock lock = new ReentrantLock();
    private final SplittableRandom random;
    private final Wire wire;
    private final Map<InetAddress, Station> byAddress = new HashMap<>();
    private final List<Station> stations = new ArrayList<>();
    private final Map<InetAddress, Set<InetAddress>> groups = new HashMap<>();
    private final ArrayDeque<Job> jobs = new ArrayDeque<>();
    private volatile long now;
    private int nextAddress = FIRST_ADDRESS;
    private boolean closed;

    /** Creates an empty network. */
    public Simulator(long seed) {
        random = new SplittableRandom(seed);
        wire = new Wire(this, random.split());
    }

    @Override
    public void setFaults(Faults faults) {
        run(() -> wire.setFaults(faults));
    }

    @Override
    public void setFaults(InetAddress device, Faults faults) {
        run(() -> wire.setFaults(faults, device));
    }

    @Override
    public void setFaults(InetAddress from, InetAddress to, Faults faults) {
        run(() -> wire.setFaults(faults, from, to));
    }

    @Override
    public Resource inject(PacketFault fault) {
        Runnable end = locked(() -> wire.injected.add(fault));
        return () -> run(end);
    }

    @Override
    public void setSwitch(SwitchPort port) {
        run(() -> wire.setSwitch(port));
    }

    @Override
    public SwitchPort.Counts switchCounts(InetAddress receiver) {
        return locked(() -> wire.switchCounts(receiver));
    }

    @Override
    public Device openDevice() {
        return locked(() -> {
            InetAddress address;
            do {
                address = Addresses.of(
                        ByteBuffer.allocate(Integer.BYTES).putInt(nextAddress++).array());
            } while (byAddress.containsKey(address));
            return openDevice(address);
        });
    }

    @Override
    public Device openDevice(InetAddress address, DeviceOptions options) {
        return locked(() -> {
            requireFree(address);
            try {
                SimulatedLink link = new SimulatedLink(this, address, options, random.split());
                add(address, link);
                return new SoftDevice(link.engine);
            } catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
        });
    }

    @Override
    public RawPort openRawPort(InetAddress address) {
        return locked(() -> {
            requireFree(address);
            SimulatedRawPort port = new SimulatedRawPort(this, address);
            add(address, port);
            return port;
        });
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public boolean step() {
        return locked(this::doStep);
    }

    @Override
    public void settle() {
        advance(Duration.ZERO);
    }

    @Override
    public void advance(Duration time) {
        runUntil(() -> false, time);
    }

    @Override
    public boolean runUntil(BooleanSupplier done, Duration timeout) {
        return locked(() -> await(done, Engine.nanos(timeout)));
    }

    @Override
    public int packetsInFlight() {
        return locked(wire::size);
    }

    @Override
    public void close() {
        run(() -> {
            closed = true;
            UncheckedIOException failure = null;
            for (Station station : List.copyOf(stations)) {
                try {
                    station.shutDown();
                } catch (UncheckedIOException recordingFailed) {
                    // The other devices' recordings must still be completed.
                    failure = recordingFailed;
                }
            }
            runJobs();
            if (failure != null) {
                throw failure;
            }
        });
    }

    @Override
    public ReentrantLock lock() {
        return lock;
    }

    @Override
    public long now() {
        return now;
    }

    @Override
    public long epoch() {
        return 0;
    }

    @Override
    public void poll(BooleanSupplier done) {
        await(done, POLL_NANOS);
    }

    @Override
    public boolean await(BooleanSupplier done, long timeoutNanos) {
        long deadline = now + timeoutNanos;
        while (!done.getAsBoolean()) {
            if (!doStep()) {
                if (now >= deadline) {
                    return false;
                }
                now = Math.min(deadline, nextEvent());
            }
        }
        return true;
    }

    @Override
    public void start(Job job) {
        jobs.add(job);
    }

    @Override
    public boolean turnIsNear() {
        return false;
    }

    @Override
    public void beforeUnlock() {}

    void send(InetAddress source, int sourcePort, AddressVector path, byte[] bytes) {
        InetAddress destination = path.destination();
        wire.send(
                now,
                source,
                sourcePort,
                path,
                destination.isMulticastAddress() ? groups.getOrDefault(destination, Set.of()) : List.of(destination),
                bytes);
    }

    long writableFrom(InetAddress source) {
        return wire.writableFrom(source);
    }

    Set<InetAddress> membersOf(InetAddress group) {
        return groups.computeIfAbsent(group, key -> new LinkedHashSet<>());
    }

    void remove(InetAddress address, Station station) {
        if (byAddress.remove(address, station)) {
            stations.remove(station);
            groups.values().forEach(members -> members.remove(address));
        }
    }

    <T> T locked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void run(Runnable action) {
        locked(() -> {
            action.run();
            return this;
        });
    }

    private boolean doStep() {
        if (wire.nextDue() <= now) {
            Wire.Flight flight = wire.take();
            if (flight != null) {
                Station station = byAddress.get(flight.receiver);
                if (station != null) {
                    station.deliver(flight);
                }
            }
            return true;
        }
        boolean worked = runJobs();
        for (int i = 0; i < stations.size(); i++) {
            worked |= stations.get(i).work();
        }
        // With no delay, what a station has just flushed is due at once.
        return worked || wire.nextDue() <= now;
    }

    /** A job is out of the queue while it runs, since one of its callbacks may run the network. */
    private boolean runJobs() {
        boolean worked = false;
        for (int left = jobs.size(); left > 0 && !jobs.isEmpty(); left--) {
            Job job = jobs.removeFirst();
            boolean ready = job.isReady();
            worked |= ready;
            if (!ready || job.runReady()) {
                jobs.addLast(job);
            }
        }
        return worked;
    }

    private long nextEvent() {
        long next = wire.nextDue();
        for (Station station : stations) {
            next = Math.min(next, station.nextTimer());
        }
        return next;
    }

    private void requireFree(InetAddress address) {
        if (closed) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the simulated network is closed");
        }
        Addresses.requireUnicast(address);
        Checks.argument(
                !byAddress.containsKey(address),
                NetUtil.toAddressString(address) + " is taken on the simulated network");
    }

    private void add(InetAddress address, Station station) {
        byAddress.put(address, station);
        stations.add(station);
    }
}
