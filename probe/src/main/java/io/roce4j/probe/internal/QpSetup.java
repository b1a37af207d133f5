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
 * @param readDepth max_dest_rd_atomic, and max_rd_atomic if above 0
 * @param receives the most receives that are posted at once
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
        boolean stayInRtr,
        int receives,
        Retries retries) {
    public static final int QUEUE_KEY = 0x11111111;

    /** With a short timer and room for 64 receives. */
    public QpSetup(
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
        this(
                type,
                domain,
                sharedQueue,
                completions,
                mtu,
                probeQp,
                firstPsn,
                access,
                readDepth,
                rnrTimer,
                stayInRtr,
                64,
                new Retries(14, 3, 3));
    }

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
