package io.roce4j.transport.cm;

import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.codec.cm.SidrStatus;
import io.roce4j.transport.Device;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.ManagementPort;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.Lookup;
import io.roce4j.transport.internal.verbs.SoftEventLoop;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A device's connection manager, which talks to Linux's RDMA-CM and to others of its kind. Its ports are RDMA-CM's, apart
 * from those of TCP and UDP, and it is reached only at the device's address.
 *
 * <p>Any thread may call it and its objects. It has no thread of its own: on a simulated network its waits run in virtual
 * time, and one thread can play both sides with {@link #startConnect} and {@link ConnectionRequest#startAccept}. Misuse
 * throws {@link VerbsException} and changes nothing.
 */
public final class ConnectionManager implements Resource {
    /** The Q_Key of RDMA-CM's datagram services and multicast groups. */
    public static final int DATAGRAM_QKEY = 0x01234567;

    private static final int DEFAULT_BACKLOG = 128;
    private static final int MAX_BACKLOG = 1 << 16;
    private static final int MAX_PORT = 0xffff;
    private static final int MAX_LISTENERS = 4096;

    private final Switchboard board;

    private ConnectionManager(Switchboard board) {
        this.board = board;
    }

    /** Starts to answer on QP 1 of a device, which can have one manager at a time. */
    public static ConnectionManager open(Device device) {
        ManagementPort port = ManagementPort.of(device);
        return port.locked(() -> {
            Switchboard board = new Switchboard(device, port);
            port.listen(board);
            return new ConnectionManager(board);
        });
    }

    /**
     * Creates a queue pair that takes receives at once, as {@code rdma_create_qp} does: RC in INIT, or UD in RTS with
     * {@link #DATAGRAM_QKEY}.
     */
    public QueuePair createQueuePair(ProtectionDomain domain, QpConfig config) {
        Checks.argument(config.type() != QpType.UC, "RDMA-CM connects RC queue pairs only; connect UC by its endpoint");
        QueuePair qp = domain.createQueuePair(config);
        if (config.type() == QpType.UD) {
            qp.activate(DATAGRAM_QKEY);
        } else {
            qp.modify(QpState.INIT, new QpAttributes().access(Set.of()));
        }
        return qp;
    }

    /** Like {@link #listen(int, int)}, with a backlog of 128. */
    public Listener listen(int port) {
        return listen(port, DEFAULT_BACKLOG);
    }

    /** Listens on a port, or on a free one if it is 0. Requests beyond the backlog are dropped, for their senders to repeat. */
    public Listener listen(int port, int backlog) {
        Checks.inRange("the port", port, 0, MAX_PORT);
        Checks.inRange("the backlog", backlog, 1, MAX_BACKLOG);
        return board.port.locked(() -> {
            board.requireOpen();
            if (board.listeners.size() == MAX_LISTENERS) {
                throw new VerbsException(
                        VerbsException.Reason.FULL, "a device has at most " + MAX_LISTENERS + " listeners");
            }
            ServiceId service;
            do {
                service = ServiceId.of(ServiceId.CONNECTED, port == 0 ? board.ephemeralPort() : port);
            } while (port == 0 && board.listeners.containsKey(service));
            Listener listener = new Listener(board, service, backlog);
            if (board.listeners.putIfAbsent(service, listener) != null) {
                throw new VerbsException(VerbsException.Reason.BUSY, "port " + port + " already has a listener");
            }
            return listener;
        });
    }

    /** Like {@link #connect(QueuePair, InetSocketAddress, ConnectOptions)}, with the default options. */
    public Connection connect(QueuePair qp, InetSocketAddress peer) throws ConnectionException, InterruptedException {
        return connect(qp, peer, new ConnectOptions());
    }

    /** Connects an RC queue pair in RESET or INIT to a listener, and waits until it may send. After a refusal it is unchanged. */
    public Connection connect(QueuePair qp, InetSocketAddress peer, ConnectOptions options)
            throws ConnectionException, InterruptedException {
        return startConnect(qp, peer, options).establishedOrClosed();
    }

    /** Like {@link #connect(QueuePair, InetSocketAddress, ConnectOptions)}, but returns at once. */
    public Connection startConnect(QueuePair qp, InetSocketAddress peer, ConnectOptions options) {
        return board.port.locked(() -> new Connection(board, QpDriver.connect(board, qp, peer, options), qp));
    }

    /**
     * Like {@link #startConnect}, with the outcome as a future that {@code loop} completes, or fails with a {@link
     * ConnectionException}. Cancelling it gives up the attempt.
     */
    public CompletableFuture<Connection> connectAsync(
            EventLoop loop, QueuePair qp, InetSocketAddress peer, ConnectOptions options) {
        return board.port.locked(() -> {
            SoftEventLoop own = SoftEventLoop.of(board.device, loop);
            return startConnect(qp, peer, options).established(own);
        });
    }

    /**
     * Tells whoever resolves a port the number and Q_Key of an active UD queue pair, with up to 136 bytes of private data,
     * until the result is closed.
     */
    public Resource publish(int port, QueuePair qp, byte[] privateData) {
        Checks.inRange("the port", port, 1, MAX_PORT);
        return board.port.locked(() -> board.publish(port, qp, privateData));
    }

    /** Like {@link #resolve(InetSocketAddress, ConnectOptions)}, with the default options. */
    public DatagramService resolve(InetSocketAddress peer) throws ConnectionException, InterruptedException {
        return resolve(peer, new ConnectOptions());
    }

    /** Asks a peer for the UD queue pair behind a port (SIDR). Of the options, private data and patience apply. */
    public DatagramService resolve(InetSocketAddress peer, ConnectOptions options)
            throws ConnectionException, InterruptedException {
        Lookup lookup = board.port.locked(() ->
                board.agent.lookUp(board.call(ServiceId.DATAGRAM, peer, options), options.privateData(), ended -> {}));
        try {
            board.port.await(lookup::isOver, Connection.LONG_WAIT);
        } finally {
            board.run(lookup::abandon);
        }
        CmMessage answer = lookup.answer();
        if (answer == null) {
            throw lookup.waitedNanos() > 0
                    ? ConnectionException.unanswered(peer, lookup.waitedNanos())
                    : ConnectionException.aborted(peer, "the lookup was abandoned");
        }
        if (answer.get(CmField.SIDR_REP_STATUS) != SidrStatus.OK.code()) {
            throw ConnectionException.unresolved(peer, answer);
        }
        return new DatagramService(peer.getAddress(), answer);
    }

    /** Makes a UD queue pair with {@link #DATAGRAM_QKEY} a member of the group at an IP multicast address. */
    public MulticastGroup join(QueuePair qp, InetAddress group) {
        board.run(() -> board.requireOwn(qp, QpType.UD));
        return new MulticastGroup(qp, group);
    }

    /** Closes every listener and connection, and frees QP 1. */
    @Override
    public void close() {
        board.run(() -> List.copyOf(board.listeners.values()).forEach(Listener::close));
        List<Exchange> exchanges = board.port.locked(board.agent::exchanges);
        Connection.closeAll(board, exchanges, () -> exchanges.stream().allMatch(Exchange::isOver));
        board.run(board::close);
    }
}
