package io.roce4j.run.internal.cm;

import io.roce4j.codec.cm.ServiceId;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.internal.cm.CmAgent;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which ids are bound to which of RDMA-CM's ports. */
final class Ports {

    private final Map<ServiceId, List<CmId>> bound = new HashMap<>();

    /** Binds {@code id} to a port, or to a free one if that is 0, and returns the port. */
    int claim(CmId id, InetAddress address, int port) {
        int chosen = port == 0 ? free(id.portSpace) : port;
        ServiceId service = ServiceId.of(id.portSpace, chosen);
        requireFree(service, id, address, id.reuseAddress);
        bound.computeIfAbsent(service, key -> new ArrayList<>()).add(id);
        return chosen;
    }

    /** Throws unless {@code id} has its address and port to itself, as a listener must. */
    void requireAlone(CmId id) {
        requireFree(serviceOf(id), id, id.source().getAddress(), false);
    }

    /** Returns the id that takes requests for {@code service} at a device's {@code address}. */
    @Nullable
    CmId listener(ServiceId service, InetAddress address) {
        return bound.getOrDefault(service, List.of()).stream()
                .filter(id -> id.listensAt(address))
                .findFirst()
                .orElse(null);
    }

    /** The rules and errnos of Linux's {@code cma_check_port}. */
    private void requireFree(ServiceId service, CmId id, InetAddress address, boolean reuse) {
        for (CmId other : bound.getOrDefault(service, List.of())) {
            InetAddress held = other.source().getAddress();
            if (other.equals(id)
                    || (reuse && other.reuseAddress && !other.isListening())
                    || (id.isFamilyOnly(address)
                            && other.isFamilyOnly(held)
                            && address.getClass() != held.getClass())) {
                continue;
            }
            boolean wildcard = address.isAnyLocalAddress() || held.isAnyLocalAddress();
            if (wildcard || address.equals(held)) {
                throw new Errno(
                        wildcard ? Libc.EADDRNOTAVAIL : Libc.EADDRINUSE, "port " + service.port() + " is in use");
            }
        }
    }

    void release(CmId id) {
        bound.computeIfPresent(
                serviceOf(id), (service, holders) -> holders.remove(id) && holders.isEmpty() ? null : holders);
    }

    private int free(int portSpace) {
        int start = ThreadLocalRandom.current().nextInt(CmAgent.EPHEMERAL_PORTS);
        return IntStream.range(start, start + CmAgent.EPHEMERAL_PORTS)
                .map(index -> CmAgent.FIRST_EPHEMERAL_PORT + index % CmAgent.EPHEMERAL_PORTS)
                .filter(port -> !bound.containsKey(ServiceId.of(portSpace, port)))
                .findFirst()
                .orElseThrow(() -> new Errno(Libc.EADDRNOTAVAIL, "no port is free"));
    }

    private static ServiceId serviceOf(CmId id) {
        return ServiceId.of(id.portSpace, id.source().getPort());
    }
}
