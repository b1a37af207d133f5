package io.roce4j.run.internal.cm;

import io.roce4j.codec.cm.ServiceId;
import io.roce4j.run.internal.os.Errno;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Which ids are bound to which of RDMA-CM's ports. */
final class Ports {
    /** Linux's range of ephemeral ports. */
    private static final int FIRST_EPHEMERAL = 32_768;

    private static final int EPHEMERAL_COUNT = 28_232;

    private final Map<ServiceId, List<CmId>> bound = new HashMap<>();

    /** Binds {@code id} to a port, or to a free one if that is 0, and returns the port. */
    int claim(CmId id, int port) {
        int chosen = port == 0 ? free(id.portSpace) : port;
        List<CmId> holders = bound.computeIfAbsent(ServiceId.of(id.portSpace, chosen), service -> new ArrayList<>());
        if (!holders.stream().allMatch(other -> id.reuseAddress && other.reuseAddress && !other.isListening())) {
            throw new Errno(Errno.EADDRINUSE, "port " + chosen + " is in use");
        }
        holders.add(id);
        return chosen;
    }

    /** Throws unless {@code id} has its port to itself, as a listener must. */
    void requireAlone(CmId id) {
        if (bound.getOrDefault(serviceOf(id), List.of()).size() > 1) {
            throw new Errno(Errno.EADDRINUSE, "another id shares the port");
        }
    }

    Optional<CmId> listener(ServiceId service) {
        return bound.getOrDefault(service, List.of()).stream()
                .filter(CmId::isListening)
                .findFirst();
    }

    void release(CmId id) {
        bound.computeIfPresent(
                serviceOf(id), (service, holders) -> holders.remove(id) && holders.isEmpty() ? null : holders);
    }

    private int free(int portSpace) {
        int start = ThreadLocalRandom.current().nextInt(EPHEMERAL_COUNT);
        return IntStream.range(start, start + EPHEMERAL_COUNT)
                .map(index -> FIRST_EPHEMERAL + index % EPHEMERAL_COUNT)
                .filter(port -> !bound.containsKey(ServiceId.of(portSpace, port)))
                .findFirst()
                .orElseThrow(() -> new Errno(Errno.EADDRNOTAVAIL, "no port is free"));
    }

    private static ServiceId serviceOf(CmId id) {
        return ServiceId.of(id.portSpace, id.source().getPort());
    }
}
