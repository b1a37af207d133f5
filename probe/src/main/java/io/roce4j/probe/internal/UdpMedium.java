package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.Opcode;
import io.roce4j.transport.RawPort;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Holds the sender to its rate, and hears the peer alone. */
final class UdpMedium implements Medium {
    private final RawPort port;
    private final Remote remote;
    private final Runnable roundTrip;
    private long nextSend = System.nanoTime();

    UdpMedium(RawPort port, Remote remote, Runnable roundTrip) {
        this.port = port;
        this.remote = remote;
        this.roundTrip = roundTrip;
    }

    @Override
    public void pace() {
        for (long early = nextSend - System.nanoTime(); early > 0; early = nextSend - System.nanoTime()) {
            LockSupport.parkNanos(early);
        }
        nextSend = System.nanoTime() + TimeUnit.SECONDS.toNanos(1) / remote.rate();
    }

    @Override
    public RawPort.@Nullable Datagram receive(Wait wait) {
        if (wait == Wait.QUIET) {
            roundTrip.run();
        }
        Duration patience = switch (wait) {
            case NONE -> Duration.ZERO;
            case QUIET -> remote.quiet();
            case PATIENT -> remote.timeout();
        };
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            do {
                long left = deadline - System.nanoTime();
                RawPort.Datagram datagram =
                        left > 0 ? port.await(Duration.ofNanos(left)).orElse(null) : port.poll();
                if (datagram != null && isAnswer(datagram)) {
                    return datagram;
                }
            } while (System.nanoTime() - deadline < 0);
            return null;
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }

    /** A congestion notification may come at any time, and answers nothing. */
    private boolean isAnswer(RawPort.Datagram datagram) {
        ByteBuf bytes = datagram.bytes();
        boolean notification = bytes.isReadable() && bytes.getUnsignedByte(bytes.readerIndex()) == Opcode.CNP.code();
        return datagram.source().equals(remote.peer()) && !notification;
    }

    @Override
    public long timestampNanos() {
        return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());
    }
}
