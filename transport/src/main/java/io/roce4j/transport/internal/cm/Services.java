package io.roce4j.transport.internal.cm;

import io.roce4j.codec.cm.ServiceId;
import org.jspecify.annotations.Nullable;

/** Who listens on a device's ports. */
public interface Services {
    /** A listener. Past its backlog a request is dropped, as on Linux: the sender will try again. */
    interface Service<R> {
        boolean hasRoom();

        void add(R request);
    }

    @Nullable
    Service<Exchange> connections(ServiceId service);

    @Nullable
    Service<LookupRequest> lookups(ServiceId service);
}
