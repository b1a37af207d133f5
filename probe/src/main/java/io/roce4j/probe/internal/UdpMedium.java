package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.roce4j.transport.RawPort;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Holds the sender to its rate, and hears the peer alone. */
final class UdpMedium extends Medium {
    private final RawPort port;
    private final Settings settings;
    private final Runnable roundTrip;
    private long nextSend = System.nanoTime();

    UdpMedium(RawPort port, Settings settings, Runnable roundTrip) {
        super(settings.local, settings.peer);
        this.port = port;
        this.settings = settings;
        this.roundTrip = roundTrip;
    }

    @Override
    public void send(InetAddress peer, ByteBuf packet) {
        try {
            port.send(peer, packet);
        } catch (UncheckedIOException e) {
            // The silence that follows would be no fault of the peer's, and no merit.
            throw new Unavailable(
                    String.valueOf(Objects.requireNonNull(e.getCause()).getMessage()));
        }
    }

    @Override
    public void pause(long nanos) {
        sleepUntil(System.nanoTime() + nanos);
    }

    private static void sleepUntil(long time) {
        for (long early = time - System.nanoTime(); early > 0; early = time - System.nanoTime()) {
            LockSupport.parkNanos(early);
        }
    }

    @Override
    public void pace() {
        sleepUntil(nextSend);
        nextSend = System.nanoTime() + TimeUnit.SECONDS.toNanos(1) / settings.rate;
    }

    @Override
    public RawPort.@Nullable Datagram receive(Wait wait) {
        if (wait == Wait.QUIET) {
            roundTrip.run();
        }
        return receiveWithin(settings.nanos(wait));
    }

    @Override
    public RawPort.@Nullable Datagram receiveWithin(long nanos) {
        long deadline = System.nanoTime() + nanos;
        try {
            do {
                long left = deadline - System.nanoTime();
                RawPort.Datagram datagram =
                        left > 0 ? port.await(Duration.ofNanos(left)).orElse(null) : port.poll();
                if (datagram != null
                        && datagram.source().equals(settings.peer)
                        && !Wire.isNotification(datagram.bytes())) {
                    return datagram;
                }
            } while (System.nanoTime() - deadline < 0);
            return null;
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }

    @Override
    public long timestampNanos() {
        return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());
    }
}
