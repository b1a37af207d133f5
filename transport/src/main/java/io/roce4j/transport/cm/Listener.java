package io.roce4j.transport.cm;

import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.Resender;
import io.roce4j.transport.internal.cm.Services;
import io.roce4j.transport.internal.engine.Watch;
import io.roce4j.transport.internal.verbs.SoftEventLoop;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A port on which requests for connections queue up. Closing it rejects those that were not taken. */
public final class Listener implements Resource {
    private final Switchboard board;
    private final ServiceId service;
    private final Set<Exchange> waiting = new LinkedHashSet<>();
    final Services.Service<Exchange> backlog;
    private final Watch<ConnectionRequest> watch = new Watch<>(() -> waiting.isEmpty() ? null : poll().orElse(null));
    private boolean closed;

    Listener(Switchboard board, ServiceId service, int depth) {
        this.board = board;
        this.service = service;
        backlog = new Services.Service<>() {
            @Override
            public boolean hasRoom() {
                return waiting.size() < depth;
            }

            @Override
            public void add(Exchange request) {
                queue(request);
            }
        };
    }

    /** Returns the port. */
    public int port() {
        return service.port();
    }

    /** Takes the oldest request, if one waits. It never blocks. */
    public Optional<ConnectionRequest> poll() {
        return board.port.locked(() -> {
            requireOpen();
            Iterator<Exchange> oldest = waiting.iterator();
            if (!oldest.hasNext()) {
                return Optional.empty();
            }
            ConnectionRequest request = new ConnectionRequest(board, oldest.next());
            oldest.remove();
            return Optional.of(request);
        });
    }

    /** Takes the oldest request, waiting up to {@code timeout} for one. */
    public Optional<ConnectionRequest> await(Duration timeout) throws InterruptedException {
        long start = board.device.nanoTime();
        Optional<ConnectionRequest> request = poll();
        for (Duration left = timeout;
                request.isEmpty() && !left.isNegative() && board.port.await(() -> closed || !waiting.isEmpty(), left);
                left = timeout.minusNanos(board.device.nanoTime() - start)) {
            request = poll();
        }
        return request;
    }

    /** Takes the oldest request, waiting for as long as it takes. Closing the listener ends the wait with an exception. */
    public ConnectionRequest take() throws InterruptedException {
        Optional<ConnectionRequest> request;
        do {
            if (Thread.interrupted()) { // a simulated wait never blocks, and so would not notice
                throw new InterruptedException();
            }
            request = await(Connection.LONG_WAIT);
        } while (request.isEmpty());
        return request.get();
    }

    /** Has {@code loop} give {@code handler} every request, those that wait included, in place of any earlier handler. */
    public void onRequest(EventLoop loop, Consumer<ConnectionRequest> handler) {
        board.run(() -> {
            requireOpen();
            watch.start(SoftEventLoop.of(board.device, loop), handler);
        });
    }

    @Override
    public void close() {
        board.run(() -> {
            closed = true;
            List.copyOf(waiting).forEach(Exchange::abandon);
            board.listeners.remove(service, this);
        });
    }

    private void queue(Exchange exchange) {
        Runnable cancelExpiry = board.port.schedule(
                Resender.nanos(Exchange.SERVICE_TIMEOUT),
                () -> exchange.reject(RejectReason.TIMEOUT.code(), new byte[0]));
        exchange.observe(phase -> {
            cancelExpiry.run();
            waiting.remove(exchange);
        });
        waiting.add(exchange);
        watch.signal();
    }

    private void requireOpen() {
        if (closed) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the listener is closed");
        }
    }
}
