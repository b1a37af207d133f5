package io.roce4j.probe.internal;

import io.netty.util.NetUtil;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Transport;
import io.roce4j.transport.Access;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.SimulatedNetwork;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An open target: its wire, and its verbs if it has any. */
public final class Session implements AutoCloseable {
    private static final InetAddress SELF = NetUtil.createInetAddressFromIpAddressString("192.0.2.2");
    private static final InetAddress PROBE = NetUtil.createInetAddressFromIpAddressString("192.0.2.1");
    private static final InetAddress STRANGER = NetUtil.createInetAddressFromIpAddressString("192.0.2.3");

    private final Wire wire;
    private final @Nullable Wire stranger;
    private final @Nullable Host host;
    private final List<Runnable> closers;
    private @Nullable FixedDevice fixed;

    private Session(Wire wire, @Nullable Wire stranger, @Nullable Host host, Runnable... closers) {
        this.wire = wire;
        this.stranger = stranger;
        this.host = host;
        this.closers = List.of(closers);
    }

    /** A device of our own on a simulated network, where nothing is dangerous. */
    public static Session self(long seed) {
        SimulatedNetwork network = SimulatedNetwork.create(seed);
        SelfHost host = new SelfHost(network, network.openDevice(SELF), PROBE);
        return new Session(simulated(network, PROBE), simulated(network, STRANGER), host, network::close);
    }

    private static Wire simulated(SimulatedNetwork network, InetAddress address) {
        RawPort port = network.openRawPort(address);
        return new Wire(SELF, new SimulatedMedium(network, port), EnumSet.allOf(Hazard.class), frame -> "");
    }

    /** A peer whose QP the user has set up. */
    public static Session withoutAgent(Remote remote, Wiring wiring) throws IOException {
        RawPort port = RawPort.open(remote.local());
        Session session = new Session(wireTo(remote, new UdpMedium(port, remote, () -> {})), null, null, port::close);
        session.fixed = new FixedDevice(session.wire, wiring, Controls.of(wiring, null));
        return session;
    }

    /** A device in an HDL simulation, which listens on {@code socket}. A {@code mac} of 0 is found by ARP. */
    public static Session simulation(Remote remote, Wiring wiring, Path socket, long mac) throws IOException {
        Dialogue simulation = Dialogue.withSimulation(socket);
        FrameStream stream = new FrameStream(simulation, remote, mac);
        Session session = new Session(wireTo(remote, stream), null, null, simulation::close);
        try {
            session.fixed = new FixedDevice(session.wire, wiring, Controls.of(wiring, stream));
            return session;
        } catch (Unavailable | TargetLost e) {
            session.close();
            throw new IOException(e.getMessage(), e);
        }
    }

    private static Wire wireTo(Remote remote, Medium medium) {
        return new Wire(remote.peer(), medium, remote.allowed(), remote.icrcDiagnosis());
    }

    /** A peer with an agent. It has answered one WRITE when this returns, so a later silence means something. */
    public static Session withAgent(Remote remote, String command, int mtu) throws IOException {
        RawPort port = RawPort.open(remote.local());
        Dialogue agent;
        try {
            agent = Dialogue.withAgent(command);
        } catch (IOException e) {
            port.close();
            throw e;
        }
        AgentHost host = new AgentHost(agent, remote);
        Wire wire = wireTo(remote, new UdpMedium(port, remote, host::roundTrip));
        Session session = new Session(wire, null, host, agent::close, port::close);
        try {
            session.greet(mtu);
            return session;
        } catch (Unavailable | Violation | TargetLost e) {
            session.close();
            String hint = e instanceof Unavailable ? " (check the peer's device, --gid and --mtu)" : "";
            throw new IOException(e.getMessage() + hint, e);
        }
    }

    private void greet(int mtu) {
        host().fill(Long.BYTES);
        int key = host().register(0, 0, 0, Long.BYTES, EnumSet.of(Access.LOCAL_WRITE, Access.REMOTE_WRITE));
        PacketBuilder write = PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                .destinationQp(host().createQp(0, QpSetup.plain(0, mtu, 2, 0)))
                .ackRequest(true)
                .reth(Host.BASE, key, 0);
        // The first packet may be lost to address resolution.
        for (int attempt = 0; attempt < 3; attempt++) {
            wire.send(write);
            if (hearsAnything()) {
                wire.discardPending(Wait.QUIET);
                host().releaseAll();
                return;
            }
        }
        throw new TargetLost(wire.peer().getHostAddress() + " does not answer a WRITE to the QP that the agent made:"
                + " check that the agent runs there, its GID index (--gid), and that UDP port 4791 is open both ways");
    }

    /** A faulty answer is left for the cases to report, each with its capture. */
    private boolean hearsAnything() {
        try {
            return wire.receive(Wait.PATIENT) != null;
        } catch (Violation e) {
            return true;
        }
    }

    public boolean isFixed() {
        return fixed != null;
    }

    public FixedDevice fixed() {
        return Objects.requireNonNull(fixed);
    }

    public Wire wire() {
        return wire;
    }

    /** A wire from an address that no QP is connected to. */
    public Wire stranger() {
        if (stranger == null) {
            throw new Unavailable("a remote peer hears from one address only");
        }
        return stranger;
    }

    public long packetsSent() {
        return wire.packetsSent() + (stranger == null ? 0 : stranger.packetsSent());
    }

    public void recordTo(@Nullable Recording recording) {
        wire.recordTo(recording);
        if (stranger != null) {
            stranger.recordTo(recording);
        }
    }

    public boolean hasHost() {
        return host != null;
    }

    public Host host() {
        if (host == null) {
            throw new Unavailable("needs an agent");
        }
        return host;
    }

    public boolean isSelf() {
        return host instanceof SelfHost;
    }

    public SelfHost self() {
        if (host instanceof SelfHost self) {
            return self;
        }
        throw new Unavailable("needs --self");
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
    }
}
