package io.roce4j.probe.internal;

import io.roce4j.transport.RawPort;
import org.jspecify.annotations.Nullable;

/** The passing of time around a raw port: virtual on the simulated network, real over UDP. */
interface Medium {
    /** Returns when the next packet may be sent. */
    void pace();

    RawPort.@Nullable Datagram receive(Wait wait);

    long timestampNanos();
}
