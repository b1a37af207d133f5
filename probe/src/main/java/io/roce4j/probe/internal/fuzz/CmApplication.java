package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.CmType;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.ConnectionRequest;
import io.roce4j.transport.cm.Listener;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A program on top of our own connection manager. It keeps one healthy connection to a second address. */
final class CmApplication {
    static final int PORT = 7471;

    private static final int BACKLOG = 3;
    private static final int MOST_CONNECTIONS = 6;

    /** Longer than sixteen tries at the longest timeout that a message can ask for. */
    private static final Duration EVERY_TIMEOUT = Duration.ofDays(4);

    /** In the order of {@link Field#ACTION}. */
    enum Action {
        ACCEPT,
        REJECT,
        /** Takes a request, and decides later. */
        HOLD,
        CONNECT,
        DISCONNECT,
        CLOSE_QP,
        LISTEN_AGAIN
    }

    private final Session session;
    private final ConnectionManager manager;
    private final ProtectionDomain domain;
    private final CompletionQueue completions;
    private final List<QueuePair> queuePairs = new ArrayList<>();
    private final List<Connection> connections = new ArrayList<>();
    private final Connection healthy;
    private final Conversation healthyConversation;
    private Listener listener;
    private @Nullable ConnectionRequest held;

    CmApplication(Session session) {
        this.session = session;
        Device device = session.self().device;
        manager = ConnectionManager.open(device);
        domain = device.allocateDomain();
        completions = device.createCompletionQueue(1);
        listener = manager.listen(PORT, BACKLOG);
        manager.publish(PORT, newQueuePair(QpType.UD), new byte[0]);
        healthyConversation = new Conversation(session.stranger(), PORT, 0xFFFF);
        healthy = establish(healthyConversation);
    }

    /** The IDs of the healthy connection, for the fuzzer to use from the wrong address. */
    void leakInto(Conversation impostor) {
        impostor.localId = healthyConversation.localId;
        impostor.remoteId = healthyConversation.remoteId;
        impostor.remoteQp = healthyConversation.remoteQp;
    }

    private Connection establish(Conversation conversation) {
        Wire wire = session.stranger();
        wire.send(Conversation.packet(conversation.message(CmType.REQ).toBytes()));
        session.self().network.settle();
        Connection connection = listener.poll()
                .orElseThrow(() -> Harm.BYSTANDER_HARMED.of("a good request did not reach the listener"))
                .startAccept(newQueuePair(QpType.RC), new ConnectOptions());
        for (PacketView packet = wire.receiveAny(Wait.NONE); packet != null; packet = wire.receiveAny(Wait.NONE)) {
            conversation.hear(Conversation.read(packet));
        }
        wire.send(Conversation.packet(conversation.message(CmType.RTU).toBytes()));
        session.self().network.settle();
        if (connection.state() != Connection.State.ESTABLISHED) {
            throw Harm.BYSTANDER_HARMED.of("a good handshake ended in " + connection.state());
        }
        return connection;
    }

    void act(Action action, int choice) {
        Connection chosen = connections.isEmpty() ? null : connections.get(Math.floorMod(choice, connections.size()));
        boolean room = connections.size() < MOST_CONNECTIONS;
        if (held == null && action.compareTo(Action.HOLD) <= 0) {
            held = listener.poll().orElse(null);
        }
        ConnectionRequest request = held;
        if (action == Action.ACCEPT && request != null && room) {
            held = null;
            connections.add(request.startAccept(newQueuePair(QpType.RC), new ConnectOptions()));
        } else if (action == Action.REJECT && request != null) {
            held = null;
            request.reject(new byte[0]);
        } else if (action == Action.CONNECT && room) {
            connections.add(manager.startConnect(
                    newQueuePair(QpType.RC),
                    new InetSocketAddress(session.wire.local, PORT),
                    new ConnectOptions().patience(16, 2)));
        } else if (action == Action.DISCONNECT && chosen != null) {
            chosen.disconnect();
        } else if (action == Action.CLOSE_QP && chosen != null) {
            chosen.queuePair().close();
            queuePairs.remove(chosen.queuePair());
            connections.remove(chosen);
            if (choice % 2 == 0) {
                chosen.disconnect();
            }
        } else if (action == Action.LISTEN_AGAIN) {
            listener.close();
            listener = manager.listen(PORT, BACKLOG);
        }
    }

    private QueuePair newQueuePair(QpType type) {
        QueuePair qp = manager.createQueuePair(
                domain, QpConfig.of(type, completions).sendDepth(1).receiveDepth(1));
        queuePairs.add(qp);
        return qp;
    }

    void check() {
        Harm.BYSTANDER_HARMED.raiseIf(
                healthy.state() != Connection.State.ESTABLISHED
                        || session.stranger().receiveAny(Wait.NONE) != null,
                "messages from one address disturbed the connection of another");
        for (Connection connection : connections) {
            if ((connection.state() == Connection.State.ESTABLISHED)
                    != (connection.queuePair().state() == QpState.RTS)) {
                throw Harm.WRONG_STATE.of("a connection is " + connection.state() + " with its QP in "
                        + connection.queuePair().state());
            }
        }
    }

    /** Lets every timer run out. No handshake may be left open, and the listener must still serve. */
    void outwait() {
        int waiting = 0;
        for (Optional<ConnectionRequest> request = listener.poll(); request.isPresent(); request = listener.poll()) {
            request.get().reject(new byte[0]);
            waiting++;
        }
        if (waiting > BACKLOG) {
            throw Harm.UNBOUNDED_MEMORY.of(waiting + " requests wait in a backlog of " + BACKLOG);
        }
        session.self().network.advance(EVERY_TIMEOUT);
        check();
        for (Connection connection : connections) {
            if (connection.state() != Connection.State.ESTABLISHED && connection.state() != Connection.State.CLOSED) {
                throw Harm.HANG.of("a connection is still " + connection.state() + " after every timeout");
            }
        }
        establish(new Conversation(session.stranger(), PORT, 0xFFFE));
    }

    void close() {
        manager.close();
        queuePairs.forEach(QueuePair::close);
        completions.close();
        domain.close();
        session.stranger().discardPending(Wait.NONE);
        session.wire.discardPending(Wait.NONE);
    }
}
