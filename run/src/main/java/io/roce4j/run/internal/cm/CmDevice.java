package io.roce4j.run.internal.cm;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.SidrStatus;
import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.internal.host.Host;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** The device's connection manager: every id, and the routing of messages to them. */
public final class CmDevice {
    private static final int MOST_IDS = 1 << 18;

    /** With -R, perftest lets its client connect just before its server listens, and crashes if that is refused. */
    private static final long LATE_LISTENER_NANOS = 250_000_000;

    private static final int MOST_EARLY_REQUESTS = 1024;

    /** A peer's name for a conversation that it began. */
    record RemoteId(InetAddress address, int id) {}

    final Host host;
    final Port port;
    final Explainer explainer;
    final Ports ports = new Ports();
    final Random random = new SecureRandom();

    /** Random, so that a restarted program is not taken for a stale connection of the one before. */
    final long guid = random.nextLong();

    final Map<Integer, Conversation> byLocalId = new HashMap<>();
    final Map<RemoteId, Conversation> byRemoteId = new HashMap<>();
    private final Epoll epoll;
    private final Map<Integer, CmId> ids = new HashMap<>();
    private int lastHandle;
    private int earlyRequests;

    /** Starts to answer on QP 1. */
    public CmDevice(Host host, Port port, Epoll epoll, Explainer explainer) {
        this.epoll = epoll;
        this.host = host;
        this.port = port;
        this.explainer = explainer;
        host.listenForMads((source, mad) -> CmMessage.read(Unpooled.wrappedBuffer(mad), 0, mad.length)
                .filter(CmMessage::hasStandardHeader)
                .ifPresent(message -> receive(source, message)));
    }

    /** Opens {@code /dev/infiniband/rdma_cm}. */
    public DeviceFile open() {
        return new CmFile(this, epoll);
    }

    int newHandle() {
        do {
            lastHandle = (lastHandle + 1) & Integer.MAX_VALUE;
        } while (ids.containsKey(lastHandle));
        return lastHandle;
    }

    int add(CmId id) {
        if (ids.size() == MOST_IDS) {
            throw new Errno(Errno.ENOMEM, "the device holds at most " + MOST_IDS + " ids");
        }
        int handle = newHandle();
        ids.put(handle, id);
        return handle;
    }

    CmId find(int handle) {
        CmId id = ids.get(handle);
        if (id == null) {
            throw new Errno(Errno.ENOENT, "there is no such id");
        }
        return id;
    }

    void remove(CmId id) {
        ids.remove(id.handle);
    }

    /** As on Linux, the wildcard and loopback mean this device, unless they can be another one beside it. */
    InetAddress resolve(InetAddress address) {
        InetAddress own = port.address();
        boolean neighbour = own.isLoopbackAddress() && own.getClass() == address.getClass();
        return address.isAnyLocalAddress() || (address.isLoopbackAddress() && !neighbour) ? own : address;
    }

    /** Holds a request back for a moment if nobody listens for it yet. */
    private void receive(InetAddress source, CmMessage message) {
        boolean early = message.serviceId()
                .filter(service -> ports.listener(service).isEmpty())
                .isPresent();
        if (early && earlyRequests < MOST_EARLY_REQUESTS) {
            earlyRequests++;
            host.schedule(LATE_LISTENER_NANOS, () -> {
                earlyRequests--;
                route(source, message);
            });
        } else {
            route(source, message);
        }
    }

    private void route(InetAddress source, CmMessage message) {
        CmType type = message.type();
        Conversation conversation = type == CmType.SIDR_REP
                ? byLocalId.get(message.localId())
                : message.remoteId() == 0
                        ? byRemoteId.get(new RemoteId(source, message.localId()))
                        : byLocalId.get(message.remoteId());
        if (conversation != null && conversation.peer.equals(source)) {
            conversation.onMessage(message);
        } else if (type == CmType.REQ || type == CmType.SIDR_REQ) {
            admit(source, message);
        } else if (type == CmType.REP) {
            send(source, Handshake.rejectionOf(message, RejectReason.INVALID_COMMUNICATION_ID));
        } else if (type == CmType.DREQ) {
            send(source, Handshake.answerTo(message, CmType.DREP));
        }
    }

    /** Past the backlog a request is dropped, as on Linux: its sender will try again. */
    private void admit(InetAddress source, CmMessage request) {
        boolean datagram = request.type() == CmType.SIDR_REQ;
        Optional<AddressHeader> header =
                AddressHeader.from(request).filter(found -> found.destination().equals(port.address()));
        Optional<CmId> listener = request.serviceId().flatMap(ports::listener).filter(id -> id.datagram == datagram);
        if (header.isEmpty() || listener.isEmpty()) {
            send(
                    source,
                    datagram
                            ? Lookup.answerTo(request, SidrStatus.UNSUPPORTED)
                            : Handshake.rejectionOf(request, RejectReason.INVALID_SERVICE_ID));
            return;
        }
        Optional<RejectReason> objection = datagram ? Optional.empty() : Terms.objectionTo(request, port);
        if (objection.isPresent()) {
            send(source, Handshake.rejectionOf(request, objection.get()));
        } else if (listener.get().backlog > 0 && ids.size() < MOST_IDS) {
            listener.get().admit(new InetSocketAddress(source, header.get().sourcePort()), request);
        }
    }

    void send(InetAddress destination, CmMessage message) {
        host.sendMad(destination, message.toBytes());
    }
}
