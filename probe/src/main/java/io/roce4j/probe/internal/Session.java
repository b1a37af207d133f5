package io.roce4j.probe.internal;

import io.netty.util.NetUtil;
import io.roce4j.codec.Operation;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.transport.Access;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.SimulatedNetwork;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An open target: its wire, and its verbs. */
public final class Session implements AutoCloseable {
    private static final InetAddress STRANGER = NetUtil.createInetAddressFromIpAddressString("192.0.2.3");

    public final Settings settings;
    public final Wire wire;
    public final Host host;
    private final @Nullable Wire stranger;
    private final Deque<Runnable> closers = new ArrayDeque<>();

    /** The seed is for our own device. An agent's device has answered one WRITE by the end, so a later silence means something. */
    public Session(Settings settings, long seed) throws IOException {
        this.settings = settings;
        int least = Settings.REGION_MTUS * settings.mtu;
        if (settings.keyLength > 0 && settings.keyLength < least) {
            throw new IllegalArgumentException(
                    "the key must cover four MTUs, which are " + least + " bytes, not " + settings.keyLength);
        }

        try {
            if (settings.isSelf()) {
                SimulatedNetwork network = SimulatedNetwork.create(seed);
                closers.push(network::close);
                host = SelfHost.open(settings, network);
                wire = new Wire(settings, new SimulatedMedium(network, settings.local, settings.peer));
                stranger = new Wire(settings, new SimulatedMedium(network, STRANGER, settings.peer));
                return;
            }
            stranger = null;
            if (settings.simulation != null) {
                Dialogue simulation = Dialogue.withSimulation(settings.simulation);
                closers.push(simulation::close);
                FrameStream stream = new FrameStream(simulation, settings);
                wire = new Wire(settings, stream);
                host = new FixedDevice(settings, wire, stream::call, stream.greet());
                return;
            }
            RawPort port = RawPort.open(settings.local);
            closers.push(port::close);
            if (settings.agent == null) {
                wire = new Wire(settings, new UdpMedium(port, settings, () -> {}));
                host = new FixedDevice(settings, wire, command -> "", List.of());
                return;
            }
            Dialogue agent = Dialogue.withAgent(settings.agent);
            closers.push(agent::close);
            // A round trip proves that the peer's machine has run since the last packet, however loaded it is.
            wire = new Wire(settings, new UdpMedium(port, settings, () -> agent.call("dump len=1")));
            host = new Host(settings, command -> agent.call(command.toString()));
            greet();
        } catch (Unavailable | TargetLost | IOException e) {
            close();
            String hint = e instanceof Unavailable && settings.agent != null
                    ? " (check the peer's device, --gid and --mtu)"
                    : "";
            throw new IOException(e.getMessage() + hint, e);
        }
    }

    private void greet() {
        host.fill(Long.BYTES, 0);
        int key = host.register(0, 0, 0, Long.BYTES, EnumSet.of(Access.LOCAL_WRITE, Access.REMOTE_WRITE));
        Connection connection = host.createQp(0, Host.plainQp(settings.mtu), 2);
        // The first packet may be lost to address resolution. A faulty answer is left for the cases to report.
        for (int attempt = 0; attempt < 3; attempt++) {
            wire.send(connection, Step.inject(Operation.WRITE_ONLY).set(Field.RKEY, key), new byte[Long.BYTES]);
            if (wire.medium.receive(Wait.PATIENT) != null) {
                cleanUp();
                return;
            }
        }
        throw new TargetLost(settings.peer.getHostAddress() + " does not answer a WRITE to the QP that the agent made:"
                + " check that the agent runs there, its GID index (--gid), and that UDP port 4791 is open both ways");
    }

    /** Takes back what a case or an episode that has failed leaves behind. */
    public void cleanUp() {
        wire.discardPending(Wait.QUIET);
        host.releaseAll();
    }

    public boolean isFixed() {
        return host instanceof FixedDevice;
    }

    public FixedDevice fixed() {
        return (FixedDevice) host;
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

    /** A wire from an address that no QP is connected to. */
    public Wire stranger() {
        if (stranger == null) {
            throw new Unavailable("a remote peer hears from one address only");
        }
        return stranger;
    }

    public long packetsSent() {
        return wire.sent + (stranger == null ? 0 : stranger.sent);
    }

    public void recordTo(@Nullable Recording recording) {
        wire.recording = recording;
        if (stranger != null) {
            stranger.recording = recording;
        }
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
    }
}
