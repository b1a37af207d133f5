package io.roce4j.transport.cm;

import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.transport.Device;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.ManagementPort;
import io.roce4j.transport.internal.cm.Call;
import io.roce4j.transport.internal.cm.CmAgent;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.LookupRequest;
import io.roce4j.transport.internal.cm.Messages;
import io.roce4j.transport.internal.cm.Offer;
import io.roce4j.transport.internal.cm.Services;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a {@link ConnectionManager} and its objects share: the listeners, and the connection of each queue pair. Used under the lock. */
final class Switchboard implements ManagementPort.Listener, Services {
    final Device device;
    final ManagementPort port;
    final CmAgent agent;
    final Map<ServiceId, Listener> listeners = new LinkedHashMap<>();
    final IdentityHashMap<QueuePair, QpDriver> drivers = new IdentityHashMap<>();

    private final Map<ServiceId, Published> published = new HashMap<>();
    private boolean closed;

    private record Published(Offer offer) implements Service<LookupRequest> {
        @Override
        public boolean hasRoom() {
            return true;
        }

        @Override
        public void add(LookupRequest request) {
            request.accept(offer);
        }
    }

    Switchboard(Device device, ManagementPort port) {
        this.device = device;
        this.port = port;
        agent = new CmAgent(device, this);
    }

    /** Applications may close a queue pair before its connection. */
    static void unlessClosed(QueuePair qp, Consumer<QueuePair> action) {
        try {
            action.accept(qp);
        } catch (VerbsException e) {
            if (e.reason() != VerbsException.Reason.CLOSED) {
                throw e;
            }
        }
    }

    @Override
    public void onMad(InetAddress source, CmMessage message) {
        agent.receive(source, message);
    }

    @Override
    public void onEstablished(QueuePair qp) {
        QpDriver driver = drivers.get(qp);
        if (driver != null) {
            driver.exchange.onReadyToUse();
        }
    }

    @Override
    public void onEnded(QueuePair qp, @Nullable String failure, boolean peerSilent) {
        QpDriver driver = drivers.get(qp);
        if (driver != null) {
            driver.onQueuePairEnded(failure, peerSilent);
        }
    }

    @Override
    public void onClosing() {
        close();
    }

    @Override
    public @Nullable Service<Exchange> connections(ServiceId service) {
        Listener listener = listeners.get(service);
        return listener == null ? null : listener.backlog;
    }

    @Override
    public @Nullable Service<LookupRequest> lookups(ServiceId service) {
        return published.get(service);
    }

    Resource publish(int servicePort, QueuePair qp, byte[] privateData) {
        requireOwn(qp, QpType.UD);
        ServiceId service = ServiceId.of(ServiceId.DATAGRAM, servicePort);
        Published answer = new Published(Offer.ofDatagrams(
                qp.number(),
                qp.query().qkey(),
                Messages.fitting(privateData, CmType.SIDR_REP, 0).clone()));
        if (published.putIfAbsent(service, answer) != null) {
            throw new VerbsException(
                    VerbsException.Reason.BUSY, "datagram port " + servicePort + " is already published");
        }
        return () -> run(() -> published.remove(service, answer));
    }

    /** Stops every timer and lets go of QP 1. */
    void close() {
        if (!closed) {
            closed = true;
            agent.close();
            port.listen(null);
        }
    }

    void requireOpen() {
        if (closed) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the connection manager is closed");
        }
    }

    void requireOwn(QueuePair qp, QpType type) {
        requireOpen();
        Checks.argument(qp.domain().device().equals(device), "the queue pair belongs to another device");
        Checks.argument(
                qp.config().type() == type,
                "this takes a queue pair of type " + type + ", not "
                        + qp.config().type());
    }

    void requireFittingMtu(int pathMtu) {
        Checks.argument(
                pathMtu <= device.activeMtu(),
                "a path MTU of " + pathMtu + " is above the " + device.activeMtu() + " that the link carries: ask for "
                        + device.activeMtu() + ", or raise the interface's MTU on the whole path");
    }

    void requireConnectable(QueuePair qp) {
        requireOwn(qp, QpType.RC);
        Checks.state(!drivers.containsKey(qp), "the queue pair already has a connection");
        Checks.state(
                qp.state().compareTo(QpState.INIT) <= 0,
                "the queue pair is in " + qp.state() + ", not in RESET or INIT");
    }

    Call call(int portSpace, InetSocketAddress peer, ConnectOptions options) {
        requireOpen();
        Checks.argument(!peer.isUnresolved(), "unknown host " + peer.getHostString());
        InetAddress address = peer.getAddress();
        Checks.argument(
                address.getClass() == device.address().getClass(),
                peer.getHostString() + " and the device's address "
                        + device.address().getHostAddress() + " are not both IPv4 or both IPv6");
        Checks.argument(
                !address.isMulticastAddress() && !address.isAnyLocalAddress(),
                peer.getHostString() + " is not the address of one peer");
        return new Call(portSpace, ephemeralPort(), peer, options.cmTimeout(), options.cmRetries());
    }

    int ephemeralPort() {
        return CmAgent.FIRST_EPHEMERAL_PORT + port.random().nextInt(CmAgent.EPHEMERAL_PORTS);
    }

    /** Runs an action under the device's lock. */
    void run(Runnable action) {
        port.locked(() -> {
            action.run();
            return this;
        });
    }
}
