package io.roce4j.run.internal.cm;

import io.netty.util.NetUtil;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.internal.cm.Call;
import io.roce4j.transport.internal.cm.CmAgent;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.LookupRequest;
import io.roce4j.transport.internal.cm.Offer;
import io.roce4j.transport.internal.os.Libc;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_cm_id}: its addresses, and what it listens for or talks to. */
final class CmId {
    /** 0.54 s. */
    private static final int DEFAULT_ACK_TIMEOUT = 17;

    // As on Linux, a message is sent up to 16 times, 4.3 s apart.
    private static final int CM_TIMEOUT = 20;
    private static final int CM_RETRIES = 15;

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

    Stack created = Stack.NONE;
    int eventsReported;
    int trafficClass;
    OptionalInt ackTimeout = OptionalInt.empty();
    boolean reuseAddress;

    /** How many more requests may wait unread. */
    int backlog;

    private State state = State.IDLE;
    private @Nullable Boolean familyOnly;
    private @Nullable CmPort boundTo;
    private boolean disconnected;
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

    boolean listensAt(InetAddress address) {
        InetAddress bound = source().getAddress();
        boolean fits = boundTo == null
                ? bound.getClass() == address.getClass() || !isFamilyOnly(bound)
                : boundTo.port.address().equals(address) && (bound.equals(address) || !Boolean.TRUE.equals(familyOnly));
        return isListening() && fits;
    }

    /** Unless the program says otherwise, an IPv6 address also stands for IPv4, but not the other way round. */
    boolean isFamilyOnly(InetAddress address) {
        return familyOnly != null ? familyOnly : address instanceof Inet4Address;
    }

    void setFamilyOnly(boolean only) {
        Errno.require(state == State.IDLE || state == State.BOUND, "the id is in use");
        familyOnly = only;
    }

    /** Returns the port of its device. An id on the wildcard uses the first. */
    Port port() {
        return (boundTo != null ? boundTo : device.first()).port;
    }

    Optional<Exchange> exchange() {
        return conversation instanceof Conversation.Connection connection
                ? Optional.of(connection.exchange())
                : Optional.empty();
    }

    InetSocketAddress source() {
        return Objects.requireNonNull(source);
    }

    InetSocketAddress destination() {
        return Objects.requireNonNull(destination);
    }

    Conversation conversation() {
        if (conversation == null) {
            throw new Errno(Libc.EINVAL, "the id has no connection");
        }
        return conversation;
    }

    void bind(InetSocketAddress address) {
        Errno.require(state == State.IDLE, "the id is bound already");
        InetAddress wanted = address.getAddress();
        CmPort owner = wanted.isAnyLocalAddress() ? null : device.at(wanted).orElseThrow(() -> notOurs(wanted));
        source = new InetSocketAddress(wanted, device.ports.claim(this, wanted, address.getPort()));
        boundTo = owner;
        state = State.BOUND;
    }

    private Errno notOurs(InetAddress wanted) {
        String reason = NetUtil.toAddressString(wanted) + " is not the device's address, which is "
                + NetUtil.toAddressString(port().address());
        // Libraries try every address of the machine, but loopback is what a person types.
        if (wanted.isLoopbackAddress()) {
            device.explainer.say("rdma_bind_addr failed: " + reason + " (see $ROCE_ADDRESS, and roce run --bind)");
        }
        return new Errno(Libc.ENODEV, reason);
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
            bind(
                    from != null
                            ? from
                            : new InetSocketAddress(
                                    device.towards(to.getAddress()).port.address(), 0));
        }
        Errno.require(state == State.BOUND, "the id has a peer already");
        CmPort near = boundTo != null ? boundTo : device.towards(to.getAddress());
        InetAddress peer = to.getAddress().isAnyLocalAddress()
                ? near.port.address()
                : device.at(to.getAddress()).map(own -> own.port.address()).orElse(to.getAddress());
        try {
            near.port.requireReachable(peer);
        } catch (Errno e) {
            device.explainer.say("rdma_resolve_addr failed: " + e.getMessage());
            raise(CmEvent.Type.ADDR_ERROR, -e.code(), out -> {});
            return;
        }
        boundTo = near;
        source = new InetSocketAddress(near.port.address(), source().getPort());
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
        CmAgent agent = Objects.requireNonNull(boundTo).agent;
        Call call = new Call(portSpace, source().getPort(), destination(), CM_TIMEOUT, CM_RETRIES);
        QpAttributes path = new QpAttributes()
                .path(new AddressVector(destination().getAddress(), trafficClass, CmAgent.HOP_LIMIT))
                .pathMtu(port().mtu())
                .timeout(ackTimeout.orElse(DEFAULT_ACK_TIMEOUT));
        conversation = datagram
                ? new Conversation.Asking(
                        agent.lookUp(call, offer.privateData(), lookup -> Conversation.Asking.onEnd(this, lookup)))
                : new Conversation.Connection(this, agent.connect(call, path, offer)).observed();
        state = State.IN_CONVERSATION;
    }

    void admit(CmPort at, Exchange request) {
        Offer offer = request.peerOffer();
        CmId child = admit(at, request.peer(), out -> Parameters.writeOffer(out, offer));
        child.trafficClass = request.agreed().path().trafficClass();
        child.conversation = new Conversation.Connection(child, request).observed();
    }

    void admit(CmPort at, LookupRequest request) {
        CmId child = admit(
                at,
                request.peer(),
                out -> Parameters.writeDatagramOffer(
                        out, Offer.of(request.privateData()), request.peer().getAddress(), trafficClass));
        child.trafficClass = trafficClass;
        child.conversation = new Conversation.Asked(request);
    }

    /** Makes the id for a request that came to this listener. */
    private CmId admit(CmPort at, InetSocketAddress peer, Consumer<Response> parameters) {
        CmId child = new CmId(file, portSpace, datagram, 0);
        child.boundTo = at;
        child.source = new InetSocketAddress(at.port.address(), source().getPort());
        child.destination = peer;
        child.state = State.IN_CONVERSATION;
        backlog--;
        file.add(new CmEvent(this, userId, child, null, CmEvent.Type.CONNECT_REQUEST, 0, parameters));
        return child;
    }

    /** Tells the program how to send to {@code group}. */
    void join(Membership membership, InetAddress group) {
        Errno.require(
                datagram && (state == State.BOUND || state == State.ADDRESS_RESOLVED), "joining needs a bound UD id");
        Errno.require(group.isMulticastAddress(), NetUtil.toAddressString(group) + " is not a multicast address");
        port().requireReachable(group);
        file.add(new CmEvent(
                this,
                membership.userId,
                this,
                membership,
                CmEvent.Type.MULTICAST_JOIN,
                0,
                out -> Parameters.writeDatagramOffer(
                        out,
                        Offer.ofDatagrams(QueuePair.MULTICAST_QP, ConnectionManager.DATAGRAM_QKEY, new byte[0]),
                        group,
                        trafficClass)));
    }

    /** Writes {@code struct rdma_ucm_query_route_resp}. An id on the wildcard has no device yet. */
    void describeRoute(Response out) {
        boolean onDevice = boundTo != null;
        out.bytes(onDevice ? port().guid() : new byte[Long.BYTES]);
        Addressing.writePaths(out, port(), destination, trafficClass, ackTimeout.orElse(DEFAULT_ACK_TIMEOUT));
        Addressing.writeSocketAddress(out, source);
        Addressing.writeSocketAddress(out, destination);
        out.u32(state.compareTo(State.ROUTE_RESOLVED) >= 0 ? 1 : 0)
                .u8(onDevice ? Port.NUMBER : 0)
                .skip(3)
                .u32(-1); // No netlink, so no ibdev_index.
    }

    /** The program hears once that the connection has ended, at the peer's DREQ or at the end of its own. */
    void raiseDisconnected(int status) {
        if (!disconnected) {
            disconnected = true;
            raise(CmEvent.Type.DISCONNECTED, status, out -> {});
        }
    }

    void raiseUnreachable() {
        device.explainer.say("no connection manager answers at "
                + NetUtil.toAddressString(destination().getAddress()));
        raise(CmEvent.Type.UNREACHABLE, -Libc.ETIMEDOUT, out -> {});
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
            conversation.abandon();
        }
        if (source != null) {
            device.ports.release(this);
        }
        device.remove(this);
        file.forget(this);
    }
}
