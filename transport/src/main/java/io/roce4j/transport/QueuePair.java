package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.net.InetAddress;
import java.util.Optional;

/** A send queue and a receive queue. Closing it discards their requests without completions. */
public interface QueuePair extends Resource {
    /** The queue pair number that a send to a multicast group names. */
    int MULTICAST_QP = 0xFFFFFF;

    /** The bytes at the start of a UD receive buffer that take the network header. */
    int GRH_LENGTH = 40;

    /** Takes two RC or UC queue pairs from RESET or INIT to RTS, connected to each other with default attributes. */
    static void connect(QueuePair a, QueuePair b) {
        connect(a, b, new QpAttributes());
    }

    /** Like {@link #connect(QueuePair, QueuePair)}, with {@code overrides} in place of defaults on both sides. */
    static void connect(QueuePair a, QueuePair b, QpAttributes overrides) {
        Checks.argument(a.config().type() == b.config().type(), "the two queue pairs are of different types");
        Checks.state(
                b.state().compareTo(QpState.INIT) <= 0,
                "the second queue pair is in " + b.state() + ", not in RESET or INIT");
        QpAttributes both = overrides.copy();
        if (!both.has(QpAttributes.Name.PATH_MTU)) {
            both.pathMtu(Math.min(
                    a.domain().device().activeMtu(), b.domain().device().activeMtu()));
        }
        if (both.has(QpAttributes.Name.SEND_PSN) && !both.has(QpAttributes.Name.RECEIVE_PSN)) {
            both.receivePsn(both.sendPsn());
        }
        a.connect(b.endpoint(), both);
        b.connect(a.endpoint(), both);
    }

    /** Returns the queue pair's number. */
    int number();

    /** Returns the protection domain. */
    ProtectionDomain domain();

    /** Returns a copy of what the queue pair was created with. */
    QpConfig config();

    /** Returns the state. */
    QpState state();

    /** Says in words why the queue pair is in ERR; empty in other states, and if it was moved there on purpose. */
    default Optional<String> failure() {
        return Optional.empty();
    }

    /** Returns a copy of the attributes set since RESET, with the PSNs as they stand now. */
    QpAttributes query();

    /** Moves to {@code state}. Each transition requires some attributes, allows some and refuses the rest. */
    void modify(QpState state, QpAttributes attributes);

    /** Moves to {@code state} with no attributes, as to RESET or ERR. */
    default void modify(QpState state) {
        modify(state, new QpAttributes());
    }

    /** Returns what the peer passes to {@link #connect(Endpoint)}. The PSN is random, and new after each RESET. */
    Endpoint endpoint();

    /**
     * Takes an RC or UC queue pair from RESET or INIT to RTS. The defaults are every remote right (unless INIT set
     * them), the device's active MTU, an ACK timeout of 67 ms, 7 retries, unlimited RNR retries 0.64 ms apart and a READ
     * depth of 16.
     */
    void connect(Endpoint peer, QpAttributes overrides);

    /** Like {@link #connect(Endpoint, QpAttributes)} with only defaults. */
    default void connect(Endpoint peer) {
        connect(peer, new QpAttributes());
    }

    /** Takes a UD queue pair from RESET or INIT to RTS, accepting datagrams that carry {@code qkey}. */
    void activate(int qkey);

    /** Posts a request. It is copied, so the caller may change and reuse it. */
    void post(SendRequest request);

    /** Starts a batch of requests that are posted as one. */
    SendBatch startBatch();

    /** Posts a receive that scatters a message over {@code buffers}. */
    void postReceive(long id, Sge... buffers);

    /**
     * Posts a signalled bind of a type 1 window. If the bind fails, the window keeps its key.
     *
     * @return the key that the window has once the bind has succeeded
     */
    int bind(long id, MemoryWindow window, WindowBinding binding);

    /** Has a UD queue pair receive what is sent to {@code group}. It cannot be closed until it is detached. */
    void attachMulticast(InetAddress group);

    /** Undoes {@link #attachMulticast}. */
    void detachMulticast(InetAddress group);
}
