package io.roce4j.transport.internal.sim;

import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Faults;
import io.roce4j.transport.PacketFault;
import io.roce4j.transport.SwitchPort;
import io.roce4j.transport.internal.engine.Driver;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Timers;
import io.roce4j.transport.internal.fault.Fate;
import io.roce4j.transport.internal.fault.FaultInjector;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Ecn;
import io.roce4j.transport.internal.link.PacketBuffer;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** The packets on their way across a simulated network, and the faults that befall them. */
final class Wire {
    /** What would pass this is lost. */
    private static final int MAX_IN_FLIGHT = 1 << 16;

    /** A packet in flight. Packets that are due together arrive in the order of their serial numbers. */
    static final class Flight {
        final InetAddress source;
        final int sourcePort;
        final AddressVector path;
        final InetAddress receiver;
        final byte[] bytes;
        int trafficClass;
        boolean damaged;
        private boolean beforeSwitch;
        private long due;
        private long serial;

        Flight(InetAddress source, int sourcePort, AddressVector path, InetAddress receiver, byte[] bytes) {
            this.source = source;
            this.sourcePort = sourcePort;
            this.path = path;
            this.receiver = receiver;
            this.bytes = bytes;
        }
    }

    private final PriorityQueue<Flight> flights = new PriorityQueue<>(
            (a, b) -> a.due != b.due ? Long.compare(a.due, b.due) : Long.compare(a.serial, b.serial));
    private final SplittableRandom random;
    final FaultInjector injected;

    /** By one address, or by a sender and a receiver. */
    private final Map<List<InetAddress>, Faults> localFaults = new HashMap<>();

    private Faults commonFaults = Faults.NONE;
    private @Nullable Switch fabric;
    private long launched;

    Wire(Driver clock, SplittableRandom random) {
        injected = new FaultInjector(clock, random.nextLong(), 0);
        this.random = random;
    }

    void setFaults(Faults faults, InetAddress... where) {
        Objects.requireNonNull(faults);
        if (where.length == 0) {
            commonFaults = faults;
        } else {
            localFaults.put(List.of(where), faults);
        }
    }

    void setSwitch(SwitchPort port) {
        fabric = new Switch(port, random.split());
    }

    SwitchPort.Counts switchCounts(InetAddress receiver) {
        return fabric == null ? new SwitchPort.Counts(0, 0, 0) : fabric.counts(receiver);
    }

    /** Returns the time from which {@code source} may send more. */
    long writableFrom(InetAddress source) {
        return fabric == null ? 0 : fabric.writableFrom(source);
    }

    int size() {
        return flights.size();
    }

    long nextDue() {
        return flights.isEmpty() ? Timers.NEVER : flights.element().due;
    }

    /** Returns the packet that is due, or null if that one has only reached the switch. */
    @Nullable
    Flight take() {
        Flight flight = flights.remove();
        if (fabric == null) {
            return flight;
        }
        if (!flight.beforeSwitch) {
            if (Ecn.isCapable(flight.trafficClass) && fabric.marks(flight.due, flight.receiver)) {
                flight.trafficClass = Ecn.mark(flight.trafficClass);
            }
            return flight;
        }
        flight.beforeSwitch = false;
        long forwarded = fabric.forward(flight.due, flight.receiver, flight.bytes.length);
        if (forwarded != Switch.DROPPED) {
            launch(flight, forwarded);
        }
        return null;
    }

    void send(
            long now,
            InetAddress source,
            int sourcePort,
            AddressVector path,
            Collection<InetAddress> receivers,
            byte[] bytes) {
        long sent = fabric == null ? now : fabric.enter(now, source, bytes.length);
        for (InetAddress receiver : receivers) {
            Arrival packet = new Arrival(PacketBuffer.of(ByteBuffer.wrap(bytes)), path.destination());
            packet.source = source;
            packet.sourcePort = sourcePort;
            packet.trafficClass = path.trafficClass();
            packet.hopLimit = path.hopLimit();
            packet.length = bytes.length;
            Fate fate = injected.judge(packet, FaultInjector.Place.WIRE);
            Faults faults = faultsBetween(source, receiver);
            roll(fate, PacketFault.Kind.DROP, faults.loss(), Duration.ZERO);
            roll(fate, PacketFault.Kind.DUPLICATE, faults.duplication(), faults.maxHold());
            roll(fate, PacketFault.Kind.REORDER, faults.reordering(), faults.maxHold());
            roll(fate, PacketFault.Kind.CORRUPT, faults.corruption(), Duration.ZERO);
            Fate.Sink wire = (copy, delay) -> {
                if (flights.size() < MAX_IN_FLIGHT) {
                    Flight flight = new Flight(
                            source,
                            sourcePort,
                            path,
                            receiver,
                            copy.buffer.bytes().array());
                    flight.trafficClass = copy.trafficClass;
                    flight.damaged = copy.knowledge == Arrival.Knowledge.DAMAGED;
                    flight.beforeSwitch = fabric != null;
                    launch(flight, sent + Engine.nanos(faults.delay()) + delay);
                }
            };
            if (fate.isTouched()) {
                fate.apply(packet, wire);
            } else {
                wire.accept(packet, 0);
            }
        }
    }

    private void roll(Fate fate, PacketFault.Kind kind, double probability, Duration by) {
        if (probability > 0 && random.nextDouble() < probability) {
            fate.suffer(kind, Engine.nanos(by), random);
        }
    }

    private Faults faultsBetween(InetAddress source, InetAddress receiver) {
        if (localFaults.isEmpty()) {
            return commonFaults;
        }
        Faults link = localFaults.get(List.of(source, receiver));
        if (link != null) {
            return link;
        }
        Faults from = localFaults.get(List.of(source));
        Faults to = localFaults.get(List.of(receiver));
        if (from != null && (to == null || from.loss() >= to.loss())) {
            return from;
        }
        return to != null ? to : commonFaults;
    }

    private void launch(Flight flight, long due) {
        flight.due = due;
        flight.serial = launched++;
        flights.add(flight);
    }
}
