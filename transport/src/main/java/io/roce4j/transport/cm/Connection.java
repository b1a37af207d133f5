package io.roce4j.transport.cm;

import io.roce4j.transport.EventLoop;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.verbs.SoftEventLoop;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A queue pair's connection to a peer. When either side ends it, the queue pair goes to ERR, which flushes its requests and its
 * own receives, but none of a shared receive queue. It also ends, and the peer is told, when the queue pair fails or is
 * closed, or the device is closed. The queue pair stays the application's to close.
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
    private final QpDriver driver;
    private final QueuePair qp;

    Connection(Switchboard board, QpDriver driver, QueuePair qp) {
        this.board = board;
        this.driver = driver;
        this.qp = qp;
    }

    /** Returns the queue pair. Its {@link QueuePair#query()} shows what was agreed. */
    public QueuePair queuePair() {
        return qp;
    }

    /** Returns the peer's address and port. */
    public InetSocketAddress peer() {
        return driver.exchange.peer();
    }

    /** Returns how far the connection has come. */
    public State state() {
        return board.port.locked(driver::state);
    }

    /** Returns the private data of the peer's request or acceptance, padded with zeros; empty until that has come. */
    public byte[] privateData() {
        return board.port.locked(() -> driver.exchange.peerOffer().privateData().clone());
    }

    /** Returns why the connection is closed, unless it is open or ended in an orderly disconnect. */
    public Optional<ConnectionException> failure() {
        return board.port.locked(() -> Optional.ofNullable(driver.failure()));
    }

    /** Waits until the connection has been made, even if it has ended since. */
    public void awaitEstablished() throws ConnectionException, InterruptedException {
        board.port.await(() -> driver.wasEstablished() || driver.failure() != null, LONG_WAIT);
        if (!board.port.locked(driver::wasEstablished)) {
            throw failure().orElseThrow();
        }
    }

    /** Waits up to {@code timeout} for the connection to be {@link State#CLOSED}, and tells whether it is. */
    public boolean awaitClosed(Duration timeout) throws InterruptedException {
        return state() == State.CLOSED || board.port.await(driver::isClosed, timeout);
    }

    /** Has {@code loop} tell {@code handler} the present state, unless that is CONNECTING, and then each new one. */
    public void onStateChange(EventLoop loop, Consumer<State> handler) {
        Objects.requireNonNull(handler);
        board.run(() -> observe(SoftEventLoop.of(board.device, loop), handler));
    }

    /** Ends the connection, or the attempt to make it, and returns at once. Unfinished requests are flushed. */
    public void disconnect() {
        board.run(driver.exchange::abandon);
    }

    /** Disconnects, and waits for the peer's confirmation for as long as two attempts take. */
    @Override
    public void close() {
        closeAll(board, List.of(driver.exchange), driver::isClosed);
    }

    @Override
    public String toString() {
        return "connection to " + ConnectionException.name(driver.exchange.peer()) + ", " + state();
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

    /** Returns what {@link #awaitEstablished} waits for. If the future ends in any other way, the connection is given up. */
    @SuppressWarnings("FutureReturnValueIgnored") // disconnecting cannot fail
    CompletableFuture<Connection> established(SoftEventLoop loop) {
        CompletableFuture<Connection> future = loop.track(new CompletableFuture<>());
        observe(loop, state -> {
            if (board.port.locked(driver::wasEstablished)) {
                future.complete(this);
            } else {
                future.completeExceptionally(failure().orElseThrow());
            }
        });
        future.whenComplete((connection, thrown) -> {
            if (thrown != null) {
                disconnect();
            }
        });
        return future;
    }

    private void observe(SoftEventLoop loop, Consumer<State> handler) {
        State[] told = {State.CONNECTING};
        driver.observe(() -> {
            State now = driver.state();
            if (now != told[0]) {
                told[0] = now;
                loop.offer(() -> handler.accept(now));
            }
        });
    }

    static void closeAll(Switchboard board, List<Exchange> exchanges, BooleanSupplier closed) {
        board.run(() -> exchanges.forEach(Exchange::abandon));
        long patience =
                exchanges.stream().mapToLong(Exchange::responseNanos).max().orElse(0);
        try {
            board.port.await(closed, Duration.ofNanos(2 * patience));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (VerbsException e) {
            if (e.reason() != VerbsException.Reason.CLOSED) {
                throw e;
            }
        }
    }
}
