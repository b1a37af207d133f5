package io.roce4j.run.internal.cm;

import io.netty.util.NetUtil;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.QueuePair;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_cm_id}: its addresses, and what it listens for or talks to. */
final class CmId {
    /** 0.54 s. */
    static final int DEFAULT_ACK_TIMEOUT = 17;

    private static final int DEFAULT_BACKLOG = 1024;

    enum State {
        IDLE,
        BOUND,
        LISTENING,
        ADDRESS_RESOLVED,
        ROUTE_RESOLVED,
        IN_CONVERSATION
    }

    /** One join of a multicast group. The program attaches its queue pair itself. */
    static final class Membership {
        final int handle;
        final long userId;
        int eventsReported;

        Membership(int handle, long userId) {
            this.handle = handle;
            this.userId = userId;
        }
    }

    final CmDevice device;
    final int handle;
    final int portSpace;
    final boolean datagram;

    CmFile file;

    /** The program's name for it; 0 while a request has not been accepted. */
    long userId;

    int eventsReported;
    int trafficClass;
    int ackTimeout = DEFAULT_ACK_TIMEOUT;
    boolean reuseAddress;

    /** How many more requests may wait unread. */
    int backlog;

    private State state = State.IDLE;
    private @Nullable InetSocketAddress source;
    private @Nullable InetSocketAddress destination;
    private @Nullable Conversation conversation;

    CmId(CmFile file, int portSpace, boolean datagram, long userId) {
        this.device = file.device;
        this.file = file;
        this.portSpace = portSpace;
        this.datagram = datagram;
        this.userId = userId;
        handle = device.add(this);
    }

    boolean isListening() {
        return state == State.LISTENING;
    }

    InetSocketAddress source() {
        return Objects.requireNonNull(source);
    }

    InetSocketAddress destination() {
        return Objects.requireNonNull(destination);
    }

    Conversation conversation() {
        if (conversation == null) {
            throw new Errno(Errno.EINVAL, "the id has no connection");
        }
        return conversation;
    }

    void bind(InetSocketAddress address) {
        Errno.require(state == State.IDLE, "the id is bound already");
        InetAddress own = device.port.address();
        InetAddress wanted = address.getAddress();
        if (!wanted.isAnyLocalAddress() && !device.resolve(wanted).equals(own)) {
            String reason = NetUtil.toAddressString(wanted) + " is not the device's address, which is "
                    + NetUtil.toAddressString(own);
            // Libraries try every address of the machine, but loopback is what a person types.
            if (wanted.isLoopbackAddress()) {
                device.explainer.say("rdma_bind_addr failed: " + reason + " (see $ROCE_ADDRESS, and roce run --bind)");
            }
            throw new Errno(Errno.ENODEV, reason);
        }
        source = new InetSocketAddress(
                wanted.isAnyLocalAddress() ? wanted : own, device.ports.claim(this, address.getPort()));
        state = State.BOUND;
    }

    void listen(int wantedBacklog) {
        if (state == State.IDLE) {
            bind(new InetSocketAddress(Port.address(new byte[Integer.BYTES]), 0));
        }
        Errno.require(state == State.BOUND || state == State.LISTENING, "the id is in use for a peer");
        device.ports.requireAlone(this);
        backlog = wantedBacklog > 0 ? Math.min(wantedBacklog, DEFAULT_BACKLOG) : DEFAULT_BACKLOG;
        state = State.LISTENING;
    }

    void resolveAddress(@Nullable InetSocketAddress from, InetSocketAddress to) {
        if (state == State.IDLE) {
            bind(from != null ? from : new InetSocketAddress(device.port.address(), 0));
        }
        Errno.require(state == State.BOUND, "the id has a peer already");
        InetAddress peer = device.resolve(to.getAddress());
        try {
            device.port.requireReachable(peer);
        } catch (Errno e) {
            device.explainer.say("rdma_resolve_addr failed: " + e.getMessage());
            raise(CmEvent.Type.ADDR_ERROR, -e.code(), out -> {});
            return;
        }
        source = new InetSocketAddress(device.port.address(), source().getPort());
        destination = new InetSocketAddress(peer, to.getPort());
        state = State.ADDRESS_RESOLVED;
        raise(CmEvent.Type.ADDR_RESOLVED);
    }

    void resolveRoute() {
        Errno.require(state == State.ADDRESS_RESOLVED, "the address is not resolved");
        state = State.ROUTE_RESOLVED;
        raise(CmEvent.Type.ROUTE_RESOLVED);
    }

    void connect(Offer offer) {
        Errno.require(state == State.ROUTE_RESOLVED, "the route is not resolved");
        conversation = datagram ? Lookup.ask(this, offer) : Handshake.connect(this, offer);
        state = State.IN_CONVERSATION;
    }

    /** Makes the id for a request that came to this listener. */
    void admit(InetSocketAddress peer, CmMessage request) {
        CmId child = new CmId(file, portSpace, datagram, 0);
        child.source = new InetSocketAddress(device.port.address(), source().getPort());
        child.destination = peer;
        child.state = State.IN_CONVERSATION;
        child.trafficClass = datagram ? trafficClass : request.getInt(CmField.REQ_PRIMARY_TRAFFIC_CLASS);
        child.ackTimeout = datagram ? ackTimeout : request.getInt(CmField.REQ_PRIMARY_ACK_TIMEOUT);
        Conversation started = datagram ? new Lookup(child, request, false) : new Handshake(child, request, false);
        child.conversation = started;
        backlog--;
        file.add(new CmEvent(this, userId, child, null, CmEvent.Type.CONNECT_REQUEST, 0, started::describeRequest));
    }

    /** Tells the program how to send to {@code group}. */
    void join(Membership membership, InetAddress group) {
        Errno.require(
                datagram && (state == State.BOUND || state == State.ADDRESS_RESOLVED), "joining needs a bound UD id");
        Errno.require(group.isMulticastAddress(), NetUtil.toAddressString(group) + " is not a multicast address");
        device.port.requireReachable(group);
        file.add(new CmEvent(
                this,
                membership.userId,
                this,
                membership,
                CmEvent.Type.MULTICAST_JOIN,
                0,
                out -> Lookup.describe(out, QueuePair.MULTICAST_QP, Lookup.QKEY, group, trafficClass, new byte[0])));
    }

    /** Writes {@code struct rdma_ucm_query_route_resp}. An id on the wildcard has no device yet. */
    void describeRoute(Response out) {
        boolean onDevice = source != null && !source.getAddress().isAnyLocalAddress();
        out.bytes(onDevice ? device.port.guid() : new byte[Long.BYTES]);
        Addressing.writePaths(out, device.port, destination, trafficClass);
        Addressing.writeSocketAddress(out, source);
        Addressing.writeSocketAddress(out, destination);
        out.u32(state.compareTo(State.ROUTE_RESOLVED) >= 0 ? 1 : 0)
                .u8(onDevice ? Port.NUMBER : 0)
                .skip(3)
                .u32(-1); // No netlink, so no ibdev_index.
    }

    /** Returns the connection's terms, or null before there is one. */
    @Nullable
    Terms terms() {
        return conversation instanceof Handshake handshake ? handshake.terms : null;
    }

    void raise(CmEvent.Type type) {
        raise(type, 0, out -> {});
    }

    void raise(CmEvent.Type type, int status, Consumer<Response> parameters) {
        if (userId != 0) {
            file.add(new CmEvent(this, userId, this, null, type, status, parameters));
        }
    }

    void close() {
        userId = 0;
        if (conversation != null) {
            conversation.close();
        }
        if (source != null) {
            device.ports.release(this);
        }
        device.remove(this);
        file.forget(this);
    }
}
