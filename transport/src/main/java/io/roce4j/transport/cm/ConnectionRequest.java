package io.roce4j.transport.cm;

import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.Messages;
import io.roce4j.transport.internal.verbs.SoftEventLoop;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A peer's request for a connection. Accept or reject it once, within 68 seconds; the peer is asked to wait that long. */
public final class ConnectionRequest {
    private final Switchboard board;
    private final Exchange exchange;
    private final byte[] privateData;
    private boolean answered;

    ConnectionRequest(Switchboard board, Exchange exchange) {
        this.board = board;
        this.exchange = exchange;
        this.privateData = exchange.peerOffer().privateData();
    }

    /** Returns the peer's address and port. */
    public InetSocketAddress peer() {
        return exchange.peer();
    }

    /** Returns the peer's private data, padded with zeros to 56 bytes. */
    public byte[] privateData() {
        return privateData.clone();
    }

    /** Returns how many READs and atomics the peer would like to have outstanding. */
    public int peerReadDepth() {
        return exchange.peerOffer().responderResources();
    }

    /** Returns how many READs and atomics the peer can serve at once. */
    public int peerResponderReadDepth() {
        return exchange.peerOffer().initiatorDepth();
    }

    /** Like {@link #accept(QueuePair, ConnectOptions)}, with the default options. */
    public Connection accept(QueuePair qp) throws ConnectionException, InterruptedException {
        return accept(qp, new ConnectOptions());
    }

    /** Connects an RC queue pair in RESET or INIT to the peer, and waits until it may send. */
    public Connection accept(QueuePair qp, ConnectOptions options) throws ConnectionException, InterruptedException {
        return startAccept(qp, options).establishedOrClosed();
    }

    /** Like {@link #accept(QueuePair, ConnectOptions)}, but returns at once. If the peer has given up, it is closed. */
    public Connection startAccept(QueuePair qp, ConnectOptions options) {
        return new Connection(board, answer(() -> QpDriver.accept(board, exchange, qp, options)), qp);
    }

    /** Like {@link #startAccept}, with the outcome as a future. See {@link ConnectionManager#connectAsync}. */
    public CompletableFuture<Connection> acceptAsync(EventLoop loop, QueuePair qp, ConnectOptions options) {
        return board.port.locked(() -> {
            SoftEventLoop own = SoftEventLoop.of(board.device, loop);
            return startAccept(qp, options).established(own);
        });
    }

    /** Refuses, with up to 148 bytes for the peer's application. */
    public void reject(byte[] reason) {
        Messages.fitting(reason, CmType.REJ, 0);
        answer(() -> {
            if (!exchange.isOver()) {
                exchange.reject(RejectReason.CONSUMER_DEFINED.code(), reason);
            }
            return exchange;
        });
    }

    private <T> T answer(Supplier<T> action) {
        return board.port.locked(() -> {
            Checks.state(!answered, "the request was already accepted or rejected");
            T result = action.get();
            answered = true;
            return result;
        });
    }
}
