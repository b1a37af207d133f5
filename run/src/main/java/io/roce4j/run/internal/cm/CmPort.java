package io.roce4j.run.internal.cm;

import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.run.internal.link.Adapter;
import io.roce4j.run.internal.link.Port;
import io.roce4j.transport.internal.cm.CmAgent;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.LookupRequest;
import io.roce4j.transport.internal.cm.Services;
import io.roce4j.transport.internal.host.Host;
import java.net.InetAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One device's connection manager, with the programs' ids as its listeners. */
final class CmPort implements Services {
    /** With -R, perftest lets its client connect just before its server listens, and crashes if that is refused. */
    private static final long LATE_LISTENER_NANOS = 250_000_000;

    private static final int MOST_EARLY_REQUESTS = 1024;

    final Port port;
    final CmAgent agent;
    private final Host host;
    private final Ports ports;
    private int earlyRequests;

    private record Backlog<R>(CmId listener, Consumer<R> sink) implements Service<R> {
        @Override
        public boolean hasRoom() {
            return listener.backlog > 0 && listener.device.hasRoom();
        }

        @Override
        public void add(R request) {
            sink.accept(request);
        }
    }

    /** Starts to answer on QP 1. */
    CmPort(Adapter adapter, Ports ports) {
        this.ports = ports;
        port = adapter.port();
        host = adapter.host();
        agent = new CmAgent(adapter.device(), this);
        host.listenForMads(this::receive);
    }

    @Override
    public @Nullable Service<Exchange> connections(ServiceId service) {
        CmId listener = ports.listener(service, port.address());
        return listener == null || listener.datagram
                ? null
                : new Backlog<>(listener, request -> listener.admit(this, request));
    }

    @Override
    public @Nullable Service<LookupRequest> lookups(ServiceId service) {
        CmId listener = ports.listener(service, port.address());
        return listener == null || !listener.datagram
                ? null
                : new Backlog<>(listener, request -> listener.admit(this, request));
    }

    /** Holds a request back for a moment if nobody listens for it yet. */
    private void receive(InetAddress source, CmMessage message) {
        boolean early = message.serviceId()
                .filter(service -> ports.listener(service, port.address()) == null)
                .isPresent();
        if (early && earlyRequests < MOST_EARLY_REQUESTS) {
            earlyRequests++;
            host.schedule(LATE_LISTENER_NANOS, () -> {
                earlyRequests--;
                agent.receive(source, message);
            });
        } else {
            agent.receive(source, message);
        }
    }
}
