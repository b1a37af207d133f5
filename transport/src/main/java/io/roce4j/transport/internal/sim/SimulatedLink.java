package io.roce4j.transport.internal.sim;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Taps;
import io.roce4j.transport.internal.engine.Timers;
import io.roce4j.transport.internal.fault.FaultInjector;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Departures;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.link.Route;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A device's place on a simulated network. */
final class SimulatedLink implements Link, Station {
    final Engine engine;
    private final Simulator network;
    private final InetAddress address;
    private final PacketBuffer sendBuffer = PacketBuffer.of(ByteBuffer.allocate(MAX_PACKET));
    private final Arrival arrival;
    private final int sourcePorts;
    private @Nullable Departures departures;
    private boolean arrived;

    SimulatedLink(Simulator network, InetAddress address, DeviceOptions options, RandomGenerator random)
            throws IOException {
        this.network = network;
        this.address = address;
        sourcePorts = options.sourcePorts();
        arrival = new Arrival(sendBuffer, address);
        RandomGenerator own = Engine.randomFor(options, random);
        engine = new Engine(
                this,
                network,
                new Taps(network, options),
                new FaultInjector(network, own.nextLong(), options.loss()),
                options,
                own);
    }

    @Override
    public void deliver(Wire.Flight flight) {
        arrival.buffer = PacketBuffer.of(ByteBuffer.wrap(flight.bytes));
        arrival.length = flight.bytes.length;
        arrival.source = flight.source;
        arrival.sourcePort = flight.sourcePort;
        arrival.destination = flight.path.destination();
        arrival.trafficClass = flight.trafficClass;
        arrival.hopLimit = flight.path.hopLimit();
        arrival.knowledge = flight.damaged ? Arrival.Knowledge.DAMAGED : Arrival.Knowledge.EXACT;
        arrived = true;
        engine.receive(() -> true);
        if (engine.isUrgent() && !engine.isClosed()) {
            engine.transmit();
        }
    }

    @Override
    public boolean work() {
        engine.receive(() -> true);
        boolean expired = engine.expire();
        return engine.transmit() || expired;
    }

    @Override
    public long nextTimer() {
        return Math.min(engine.timers.earliest(), isWritable() ? Timers.NEVER : network.writableFrom(address));
    }

    @Override
    public void shutDown() {
        engine.close();
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public int activeMtu() {
        return Mtu.MAX;
    }

    @Override
    public PacketBuffer sendBuffer() {
        return sendBuffer;
    }

    @Override
    public boolean isWritable() {
        return network.writableFrom(address) <= network.now();
    }

    @Override
    public int sourcePort(int qpNumber) {
        return sourcePorts == 1 ? PacketView.UDP_PORT : FIRST_SOURCE_PORT + qpNumber % sourcePorts;
    }

    @Override
    public int reserve(Route route, int length) {
        sendBuffer.fields().clear();
        return 0;
    }

    @Override
    public void commit(Route route, int length) {
        Objects.requireNonNull(departures).onSent(route, 0, sendBuffer, 0, length);
        network.send(
                address,
                route.sourcePort(),
                route.path(),
                Arrays.copyOf(sendBuffer.bytes().array(), length));
    }

    @Override
    public void flush() {}

    @Override
    public boolean receive(Consumer<Arrival> receiver) {
        if (!arrived) {
            return false;
        }
        arrived = false;
        receiver.accept(arrival);
        return true;
    }

    @Override
    public void reportTo(Departures listener) {
        departures = listener;
    }

    @Override
    public void join(InetAddress group) {
        network.membersOf(group).add(address);
    }

    @Override
    public void leave(InetAddress group) {
        network.membersOf(group).remove(address);
    }

    @Override
    public void close() {
        network.remove(address, this);
    }
}
