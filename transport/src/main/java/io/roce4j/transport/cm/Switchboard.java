package io.roce4j.transport.cm;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.transport.Device;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.ManagementPort;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device's tables of listeners and connections, and the routing of messages to them. Used under the device's lock. */
final class Switchboard implements ManagementPort.Listener {
    /** Linux's range of ephemeral ports. */
    private static final int FIRST_EPHEMERAL_PORT = 32_768;

    private static final int LAST_EPHEMERAL_PORT = 60_999;
    private static final int MAX_IN_TIME_WAIT = 16_384;

    /** The address is part of each key, so that one peer's messages never touch another's connection. */
    record RemoteQp(InetAddress address, long guid, int number) {}

    private record RemoteId(InetAddress address, int id) {}

    final Device device;
    final ManagementPort port;
    /** Random, so that a restarted program is not taken for a stale connection of the one before. */
    final long guid;

    final DatagramServices datagramServices = new DatagramServices(this);
    final Map<ServiceId, Listener> listeners = new LinkedHashMap<>();

    private final Map<Integer, Exchange> byLocalId = new LinkedHashMap<>();
    private final Map<RemoteId, Exchange> byRequestId = new HashMap<>();
    private final Map<RemoteQp, Exchange> byRemoteQp = new HashMap<>();
    private final IdentityHashMap<QueuePair, Exchange> byQueuePair = new IdentityHashMap<>();
    /** In order of age, each with the action that forgets it and cancels its timers. */
    private final Map<Exchange, Runnable> timeWait = new LinkedHashMap<>();

    private boolean closed;

    Switchboard(Device device, ManagementPort port) {
        this.device = device;
        this.port = port;
        this.guid = port.random().nextLong();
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
    public void onMad(InetAddress source, byte[] mad) {
        CmMessage.read(Unpooled.wrappedBuffer(mad), 0, mad.length).ifPresent(message -> route(source, message));
    }

    @Override
    public void onEstablished(QueuePair qp) {
        Exchange exchange = byQueuePair.get(qp);
        if (exchange != null) {
            exchange.onReadyToUse();
        }
    }

    @Override
    public void onEnded(QueuePair qp, @Nullable String failure, boolean peerSilent) {
        Exchange exchange = byQueuePair.get(qp);
        if (exchange != null) {
            exchange.onQueuePairEnded(failure, peerSilent);
        }
    }

    @Override
    public void onClosing() {
        datagramServices.close();
        close();
    }

    private void route(InetAddress source, CmMessage message) {
        CmType type = message.type();
        if (!message.hasStandardHeader()) {
            if (type == CmType.REQ && message.get(CmField.MAD_CLASS_VERSION) != CmMessage.CLASS_VERSION) {
                send(source, Messages.rejectionOf(message, RejectReason.INVALID_CLASS_VERSION));
            }
            return;
        }
        if (type == CmType.SIDR_REQ || type == CmType.SIDR_REP) {
            datagramServices.onMessage(source, message);
            return;
        }
        Exchange exchange = message.remoteId() == 0
                ? byRequestId.get(new RemoteId(source, message.localId()))
                : byLocalId.get(message.remoteId());
        if (exchange != null && exchange.peer.getAddress().equals(source)) {
            exchange.onMessage(message);
        } else if (type == CmType.REQ) {
            admit(source, message).ifPresent(reason -> send(source, Messages.rejectionOf(message, reason)));
        } else if (type == CmType.REP) {
            send(source, Messages.rejectionOf(message, RejectReason.INVALID_COMMUNICATION_ID));
        } else if (type == CmType.DREQ) {
            send(source, Messages.answerTo(message, CmType.DREP));
        }
    }

    /** Queues a new request, or says why not. Past the backlog it is dropped, as on Linux: its sender will try again. */
    private Optional<RejectReason> admit(InetAddress source, CmMessage request) {
        Listener listener = listeners.get(new ServiceId(request.get(CmField.REQ_SERVICE_ID)));
        Optional<AddressHeader> header = headerForUs(request);
        int mtuCode = request.getInt(CmField.REQ_MTU);
        RemoteQp qp = new RemoteQp(source, request.get(CmField.REQ_CA_GUID), request.getInt(CmField.REQ_QPN));
        if (listener == null || header.isEmpty()) {
            return Optional.of(RejectReason.INVALID_SERVICE_ID);
        } else if (request.get(CmField.REQ_TRANSPORT) != 0) {
            return Optional.of(RejectReason.INVALID_TRANSPORT_TYPE);
        } else if (!request.getGid(CmField.REQ_PRIMARY_LOCAL_GID).equals(source)
                || !request.getGid(CmField.REQ_PRIMARY_REMOTE_GID).equals(device.address())) {
            return Optional.of(RejectReason.INVALID_GID);
        } else if (mtuCode == 0 || mtuCode > Mtu.code(device.activeMtu())) {
            return Optional.of(RejectReason.INVALID_MTU);
        } else if (evictStale(qp)) {
            return Optional.of(RejectReason.STALE_CONNECTION);
        }
        if (listener.hasRoom()) {
            Exchange exchange = Exchange.receive(
                    this, new InetSocketAddress(source, header.get().sourcePort()), request, qp);
            remember(exchange);
            byRequestId.put(new RemoteId(source, request.localId()), exchange);
            claim(qp, exchange);
            listener.add(exchange);
        }
        return Optional.empty();
    }

    Optional<AddressHeader> headerForUs(CmMessage request) {
        return AddressHeader.from(request).filter(header -> header.destination().equals(device.address()));
    }

    /** Tells whether an earlier connection still uses a remote queue pair, and ends it: the peer has forgotten it. */
    boolean evictStale(RemoteQp qp) {
        Exchange earlier = byRemoteQp.get(qp);
        if (earlier != null) {
            earlier.disconnect();
        }
        return earlier != null;
    }

    void remember(Exchange exchange) {
        byLocalId.put(exchange.localId, exchange);
    }

    void claim(RemoteQp qp, Exchange exchange) {
        byRemoteQp.put(qp, exchange);
    }

    void hold(QueuePair qp, Exchange exchange) {
        byQueuePair.put(qp, exchange);
    }

    void release(QueuePair qp, Exchange exchange) {
        byQueuePair.remove(qp, exchange);
    }

    /** Starts time-wait: the remote queue pair is free once its packets have died, the IDs once its messages have. */
    void retire(Exchange exchange, @Nullable RemoteQp qp, long packetsLinger, long messagesLinger) {
        listeners.values().forEach(listener -> listener.remove(exchange));
        Runnable freeQp = () -> byRemoteQp.remove(qp, exchange);
        if (packetsLinger == 0) {
            freeQp.run();
        }
        Runnable cancelFreeQp = port.schedule(packetsLinger, freeQp);
        Runnable cancelForget = port.schedule(Math.max(packetsLinger, messagesLinger), () -> forget(exchange));
        timeWait.put(exchange, () -> {
            cancelFreeQp.run();
            cancelForget.run();
            freeQp.run();
        });
        if (timeWait.size() > MAX_IN_TIME_WAIT) {
            forget(timeWait.keySet().iterator().next());
        }
    }

    private void forget(Exchange exchange) {
        Runnable cleanUp = timeWait.remove(exchange);
        if (cleanUp != null) {
            cleanUp.run();
        }
        byLocalId.remove(exchange.localId);
        byRequestId.remove(
                new RemoteId(exchange.peer.getAddress(), exchange.request().localId()), exchange);
    }

    List<Exchange> exchanges() {
        return List.copyOf(byLocalId.values());
    }

    /** Stops every timer and lets go of QP 1. */
    void close() {
        if (!closed) {
            closed = true;
            for (Exchange exchange : exchanges()) {
                exchange.disconnect();
                exchange.enter(Exchange.Phase.TIME_WAIT);
                forget(exchange);
            }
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

    Terms termsFor(QueuePair qp, InetSocketAddress peer, ConnectOptions options) {
        requireOwn(qp, QpType.RC);
        Checks.state(!byQueuePair.containsKey(qp), "the queue pair already has a connection");
        Checks.state(
                qp.state().compareTo(QpState.INIT) <= 0,
                "the queue pair is in " + qp.state() + ", not in RESET or INIT");
        return new Terms(
                options, reachable(peer), device.activeMtu(), port.random().nextInt(Psn.MASK + 1));
    }

    /** Gives a REQ or SIDR_REQ its transaction, RDMA-CM's address header and the application's private data. */
    CmMessage addressRequest(CmMessage request, InetSocketAddress peer, ConnectOptions options) {
        return new AddressHeader(device.address(), ephemeralPort(), reachable(peer))
                .writeTo(request, Messages.fitting(options.privateData(), request.type(), AddressHeader.LENGTH))
                .set(CmField.MAD_TRANSACTION_ID, newTransactionId());
    }

    private InetAddress reachable(InetSocketAddress peer) {
        Checks.argument(!peer.isUnresolved(), "unknown host " + peer.getHostString());
        InetAddress address = peer.getAddress();
        Checks.argument(
                address.getClass() == device.address().getClass(),
                peer.getHostString() + " and the device's address "
                        + device.address().getHostAddress() + " are not both IPv4 or both IPv6");
        Checks.argument(
                !address.isMulticastAddress() && !address.isAnyLocalAddress(),
                peer.getHostString() + " is not the address of one peer");
        return address;
    }

    int ephemeralPort() {
        return port.random().nextInt(FIRST_EPHEMERAL_PORT, LAST_EPHEMERAL_PORT + 1);
    }

    int newId() {
        int id;
        do {
            id = port.random().nextInt();
        } while (id == 0 || byLocalId.containsKey(id));
        return id;
    }

    long newTransactionId() {
        return port.random().nextLong();
    }

    void send(InetAddress destination, CmMessage message) {
        port.send(destination, message.toBytes());
    }

    /** Runs an action under the device's lock. */
    void run(Runnable action) {
        port.locked(() -> {
            action.run();
            return this;
        });
    }
}
