package io.roce4j.probe.internal;

import io.roce4j.codec.Transport;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.EnumSet;
import java.util.Set;

/**
 * A QP on the target, connected to the probe.
 *
 * @param probeQp the QP number that the probe poses as
 * @param readDepth max_dest_rd_atomic
 */
public record QpSetup(
        QpType type,
        int domain,
        boolean sharedQueue,
        int completions,
        int mtu,
        int probeQp,
        int firstPsn,
        Set<Access> access,
        int readDepth,
        int rnrTimer,
        boolean stayInRtr) {
    public static final int QUEUE_KEY = 0x11111111;

    /** An RC QP with every remote right that all devices know. */
    public static QpSetup plain(int domain, int mtu, int probeQp, int firstPsn) {
        Set<Access> access = EnumSet.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
        return new QpSetup(QpType.RC, domain, false, 64, mtu, probeQp, firstPsn, access, 4, 1, false);
    }

    public static Transport transportOf(QpType type) {
        return switch (type) {
            case RC -> Transport.RC;
            case UC -> Transport.UC;
            case UD -> Transport.UD;
        };
    }
}
