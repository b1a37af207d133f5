package io.roce4j.probe.internal;

import io.roce4j.codec.capture.Frame;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;

/**
 * How to reach a peer outside this process.
 *
 * @param gidIndex the peer's GID index, or -1 for the agent's default
 * @param rate the most packets to send in a second
 * @param timeout how long to wait for an answer that is owed
 * @param quiet how long nothing must come to count as silence
 */
public record Remote(
        InetAddress local,
        InetAddress peer,
        int gidIndex,
        int rate,
        Duration timeout,
        Duration quiet,
        Set<Hazard> allowed,
        Function<Frame, String> icrcDiagnosis) {
    long nanos(Wait wait) {
        return switch (wait) {
            case NONE -> 0;
            case QUIET -> quiet.toNanos();
            case PATIENT -> timeout.toNanos();
        };
    }
}
