package io.roce4j.transport.cm;

import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A queue pair's connection to a peer. When either side ends it, the queue pair goes to ERR, so that whoever waits for a
 * completion gets a flushed one. The queue pair stays the application's to close.
 */
public final class Connection implements Resource {
    /** Longer than any exchange of CM messages can last. */
    static final Duration LONG_WAIT = Duration.ofHours(1);

    /** How far a connection has come. */
    public enum State {
        /** Waiting for the peer. Receives may be posted, but no sends. */
        CONNECTING,
        /** The queue pair is in RTS. */
        ESTABLISHED,
        /** This side has disconnected, and the peer has not confirmed yet. */
        DISCONNECTING,
        /** Over: see {@link Connection#failure()}. */
        CLOSED
    }

    private final Switchboard board;
    private final Exchange exchange;
    private final QueuePair qp;

    Connection(Switchboard board, Exchange exchange, QueuePair qp) {
        this.board = board;
        this.exchange = exchange;
        this.qp = qp;
    }

    /** Returns the queue pair. Its {@link QueuePair#query()} shows what was agreed. */
    public QueuePair queuePair() {
        return qp;
    }

    /** Returns the peer's address and port. */
    public InetSocketAddress peer() {
        return exchange.peer;
    }

    /** Returns how far the connection has come. */
    public State state() {
        return switch (board.port.locked(exchange::phase)) {
            case REQ_SENT, REQ_RECEIVED, REP_SENT -> State.CONNECTING;
            case ESTABLISHED -> State.ESTABLISHED;
            case DREQ_SENT -> State.DISCONNECTING;
            case TIME_WAIT -> State.CLOSED;
        };
    }

    /** Returns the private data of the peer's request or acceptance, padded with zeros; empty until that has come. */
    public byte[] privateData() {
        return board.port.locked(exchange::peerData);
    }

    /** Returns why the connection is closed, unless it is open or ended in an orderly disconnect. */
    public Optional<ConnectionException> failure() {
        return board.port.locked(() -> Optional.ofNullable(exchange.failure()));
    }

    /** Waits until the connection has been made, even if it has ended since. */
    public void awaitEstablished() throws ConnectionException, InterruptedException {
        board.port.await(() -> exchange.wasEstablished() || exchange.failure() != null, LONG_WAIT);
        if (!board.port.locked(exchange::wasEstablished)) {
            throw failure().orElseThrow();
        }
    }

    /** Waits up to {@code timeout} for the connection to be {@link State#CLOSED}, and tells whether it is. */
    public boolean awaitClosed(Duration timeout) throws InterruptedException {
        return board.port.await(() -> exchange.phase() == Exchange.Phase.TIME_WAIT, timeout);
    }

    /** Ends the connection, or the attempt to make it, and returns at once. Unfinished requests are flushed. */
    public void disconnect() {
        board.run(exchange::disconnect);
    }

    /** Disconnects, and waits for the peer's confirmation for as long as two attempts take. */
    @Override
    public void close() {
        closeAll(board, List.of(exchange));
    }

    @Override
    public String toString() {
        return "connection to " + ConnectionException.name(exchange.peer) + ", " + state();
    }

    /** Waits for the connection on behalf of a caller who has no handle yet with which to give it up. */
    Connection establishedOrClosed() throws ConnectionException, InterruptedException {
        try {
            awaitEstablished();
            return this;
        } catch (InterruptedException e) {
            disconnect();
            throw e;
        }
    }

    static void closeAll(Switchboard board, List<Exchange> exchanges) {
        board.run(() -> exchanges.forEach(Exchange::disconnect));
        long patience =
                exchanges.stream().mapToLong(Exchange::responseNanos).max().orElse(0);
        try {
            board.port.await(
                    () -> exchanges.stream().allMatch(exchange -> exchange.phase() == Exchange.Phase.TIME_WAIT),
                    Duration.ofNanos(2 * patience));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (VerbsException e) {
            if (e.reason() != VerbsException.Reason.CLOSED) {
                throw e;
            }
        }
    }
}
