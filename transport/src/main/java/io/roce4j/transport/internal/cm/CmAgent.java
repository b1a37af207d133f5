package io.roce4j.transport.internal.cm;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.codec.cm.SidrStatus;
import io.roce4j.transport.Device;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.internal.ManagementPort;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device's tables of connections and lookups, and the routing of messages to them. */
public final class CmAgent {
    public static final int HOP_LIMIT = 64;

    /** The code of the longest time that a device takes to acknowledge, as on rxe. */
    public static final int ACK_DELAY = 15;

    /** Linux's range of ephemeral ports. */
    public static final int FIRST_EPHEMERAL_PORT = 32_768;

    public static final int EPHEMERAL_PORTS = 28_232;

    private static final int MAX_IN_TIME_WAIT = 16_384;

    /** The address is part of each key, so that one peer's messages never touch another's connection. */
    record RemoteQp(InetAddress address, long guid, int number) {}

    record RemoteId(InetAddress address, int id) {}

    final ManagementPort port;
    final InetAddress address;
    /** Random, so that a restarted program is not taken for a stale connection of the one before. */
    final long guid;

    final Map<Integer, Lookup> lookups = new HashMap<>();
    final Set<RemoteId> unansweredLookups = new HashSet<>();

    private final int activeMtu;
    private final Services services;
    private final Map<Integer, Exchange> byLocalId = new LinkedHashMap<>();
    private final Map<RemoteId, Exchange> byRequestId = new HashMap<>();
    private final Map<RemoteQp, Exchange> byRemoteQp = new HashMap<>();
    /** In order of age, each with the action that cancels its timers. */
    private final Map<Exchange, Runnable> timeWait = new LinkedHashMap<>();

    /** Creates the agent of {@code device}. Its caller gives it what arrives on QP 1. */
    public CmAgent(Device device, Services services) {
        this.services = services;
        port = ManagementPort.of(device);
        address = device.address();
        activeMtu = device.activeMtu();
        guid = port.random().nextLong();
    }

    /** Sends a REQ. Of {@code path} it takes the address vector, the path MTU and the ACK timeout. */
    public Exchange connect(Call call, QpAttributes path, Offer offer) {
        Exchange exchange = Exchange.connect(this, call, path, offer);
        byLocalId.put(exchange.localId, exchange);
        return exchange;
    }

    /** Sends a SIDR_REQ, and tells {@code onEnd} of the answer or the silence. */
    public Lookup lookUp(Call call, byte[] privateData, Consumer<Lookup> onEnd) {
        Lookup lookup = new Lookup(this, call, privateData, onEnd);
        lookups.put(lookup.id, lookup);
        return lookup;
    }

    /** Handles what has arrived on QP 1. */
    public void receive(InetAddress source, CmMessage message) {
        CmType type = message.type();
        if (!message.hasStandardHeader()) {
            if (type == CmType.REQ && message.get(CmField.MAD_CLASS_VERSION) != CmMessage.CLASS_VERSION) {
                send(source, Messages.rejectionOf(message, RejectReason.INVALID_CLASS_VERSION));
            }
        } else if (type == CmType.SIDR_REQ) {
            admitLookup(source, message);
        } else if (type == CmType.SIDR_REP) {
            Lookup lookup = lookups.get(message.localId());
            if (lookup != null && lookup.peer.equals(source)) {
                lookup.onAnswer(message);
            }
        } else {
            route(source, message);
        }
    }

    /** Returns the connections, those in time-wait too. */
    public List<Exchange> exchanges() {
        return List.copyOf(byLocalId.values());
    }

    /** Says goodbye once to every peer, and stops every timer. */
    public void close() {
        List.copyOf(lookups.values()).forEach(Lookup::abandon);
        for (Exchange exchange : exchanges()) {
            exchange.abandon();
            exchange.enter(Exchange.Phase.IDLE);
            forget(exchange);
        }
    }

    private void route(InetAddress source, CmMessage message) {
        Exchange exchange = message.remoteId() == 0
                ? byRequestId.get(new RemoteId(source, message.localId()))
                : byLocalId.get(message.remoteId());
        if (exchange != null && exchange.peer().getAddress().equals(source)) {
            exchange.onMessage(message);
        } else if (message.type() == CmType.REQ) {
            admit(source, message).ifPresent(reason -> send(source, Messages.rejectionOf(message, reason)));
        } else if (message.type() == CmType.REP) {
            send(source, Messages.rejectionOf(message, RejectReason.INVALID_COMMUNICATION_ID));
        } else if (message.type() == CmType.DREQ) {
            send(source, Messages.answerTo(message, CmType.DREP));
        }
    }

    /** Gives a new request to its listener, or says why not. */
    private Optional<RejectReason> admit(InetAddress source, CmMessage request) {
        Services.Service<Exchange> listener = services.connections(new ServiceId(request.get(CmField.REQ_SERVICE_ID)));
        InetSocketAddress peer = senderOf(source, request);
        int mtuCode = request.getInt(CmField.REQ_MTU);
        RemoteQp qp = new RemoteQp(source, request.get(CmField.REQ_CA_GUID), request.getInt(CmField.REQ_QPN));
        if (listener == null || peer == null) {
            return Optional.of(RejectReason.INVALID_SERVICE_ID);
        } else if (request.get(CmField.REQ_TRANSPORT) != 0) {
            return Optional.of(RejectReason.INVALID_TRANSPORT_TYPE);
        } else if (!request.getGid(CmField.REQ_PRIMARY_LOCAL_GID).equals(source)
                || !request.getGid(CmField.REQ_PRIMARY_REMOTE_GID).equals(address)) {
            return Optional.of(RejectReason.INVALID_GID);
        } else if (mtuCode == 0 || mtuCode > Mtu.code(activeMtu)) {
            return Optional.of(RejectReason.INVALID_MTU);
        } else if (evictStale(qp)) {
            return Optional.of(RejectReason.STALE_CONNECTION);
        }
        if (listener.hasRoom()) {
            Exchange exchange = Exchange.receive(this, peer, request);
            byLocalId.put(exchange.localId, exchange);
            byRequestId.put(new RemoteId(source, request.localId()), exchange);
            claim(qp, exchange);
            listener.add(exchange);
        }
        return Optional.empty();
    }

    private void admitLookup(InetAddress source, CmMessage request) {
        Services.Service<LookupRequest> listener =
                services.lookups(new ServiceId(request.get(CmField.SIDR_REQ_SERVICE_ID)));
        InetSocketAddress peer = senderOf(source, request);
        if (listener == null || peer == null) {
            send(source, LookupRequest.answerTo(request, SidrStatus.UNSUPPORTED));
        } else if (listener.hasRoom() && unansweredLookups.add(new RemoteId(source, request.localId()))) {
            listener.add(new LookupRequest(this, peer, request));
        }
    }

    /** Returns null unless the request has RDMA-CM's address header, and that names this device. */
    private @Nullable InetSocketAddress senderOf(InetAddress source, CmMessage request) {
        return AddressHeader.from(request)
                .filter(header -> header.destination().equals(address))
                .map(header -> new InetSocketAddress(source, header.sourcePort()))
                .orElse(null);
    }

    /** Tells whether an earlier connection still uses a remote queue pair, and ends it: the peer has forgotten it. */
    boolean evictStale(RemoteQp qp) {
        Exchange earlier = byRemoteQp.get(qp);
        if (earlier != null) {
            earlier.abandon();
        }
        return earlier != null;
    }

    void claim(RemoteQp qp, Exchange exchange) {
        exchange.remoteQp = qp;
        byRemoteQp.put(qp, exchange);
    }

    /** Starts time-wait: the remote queue pair is free once its packets have died, the IDs once its messages have. */
    void retire(Exchange exchange, long packetsLinger, long messagesLinger) {
        Runnable cancelIdle = port.schedule(packetsLinger, () -> endTimeWait(exchange));
        Runnable cancelForget = port.schedule(Math.max(packetsLinger, messagesLinger), () -> forget(exchange));
        if (packetsLinger == 0) {
            endTimeWait(exchange);
        }
        timeWait.put(exchange, () -> {
            cancelIdle.run();
            cancelForget.run();
        });
        if (timeWait.size() > MAX_IN_TIME_WAIT) {
            forget(timeWait.keySet().iterator().next());
        }
    }

    private void endTimeWait(Exchange exchange) {
        byRemoteQp.remove(exchange.remoteQp, exchange);
        if (exchange.phase() == Exchange.Phase.TIME_WAIT) {
            exchange.enter(Exchange.Phase.IDLE);
        }
    }

    private void forget(Exchange exchange) {
        Runnable cancelTimers = timeWait.remove(exchange);
        if (cancelTimers != null) {
            cancelTimers.run();
        }
        endTimeWait(exchange);
        byLocalId.remove(exchange.localId);
        byRequestId.remove(new RemoteId(exchange.peer().getAddress(), exchange.request.localId()), exchange);
    }

    /** Starts a REQ or SIDR_REQ with its transaction, its service, RDMA-CM's address header and the private data. */
    CmMessage request(CmType type, CmField serviceField, Call call, byte[] privateData) {
        return new AddressHeader(address, call.sourcePort(), call.peer().getAddress())
                .writeTo(CmMessage.of(type), Messages.fitting(privateData, type, AddressHeader.LENGTH))
                .set(
                        serviceField,
                        ServiceId.of(call.portSpace(), call.peer().getPort()).value())
                .set(CmField.MAD_TRANSACTION_ID, port.random().nextLong());
    }

    int newId() {
        int id;
        do {
            id = port.random().nextInt();
        } while (id == 0 || byLocalId.containsKey(id) || lookups.containsKey(id));
        return id;
    }

    void send(InetAddress destination, CmMessage message) {
        port.send(destination, message.toBytes());
    }
}
