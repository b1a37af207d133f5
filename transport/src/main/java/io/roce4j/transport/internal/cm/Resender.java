package io.roce4j.transport.internal.cm;

import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.transport.internal.ManagementPort;
import java.net.InetAddress;
import java.util.function.LongConsumer;

/** Sends a message again and again until it is stopped or out of retries.  */
public final class Resender {
    /** Timeout codes that peers name are held to this range: from 4 ms to 69 s. */
    public static final int SHORTEST_TIMEOUT = 10;

    public static final int LONGEST_TIMEOUT = 24;

    private final ManagementPort port;
    private final InetAddress peer;
    private final byte[] mad;
    private final int timeout;
    private final LongConsumer onSilence;
    private int retriesLeft;
    private long waitedNanos;
    private boolean extended;
    private Runnable cancel = () -> {};

    /** Sends the message. {@code onSilence} gets the nanoseconds waited if the retries run out. */
    Resender(
            ManagementPort port,
            InetAddress peer,
            CmMessage message,
            int timeout,
            int retries,
            LongConsumer onSilence) {
        this.port = port;
        this.peer = peer;
        this.mad = message.toBytes();
        this.timeout = timeout;
        this.retriesLeft = retries;
        this.onSilence = onSilence;
        send();
    }

    /** Returns the time that a timeout code stands for. */
    public static long nanos(int timeout) {
        return Syndrome.timeoutNanos(Math.max(SHORTEST_TIMEOUT, Math.min(timeout, LONGEST_TIMEOUT)));
    }

    /** Heeds an MRA. Only the first counts, or a peer could keep this side waiting for ever. */
    void extend(int serviceTimeout) {
        if (!extended) {
            extended = true;
            stop();
            waitFor(nanos(serviceTimeout) + nanos(timeout));
        }
    }

    void stop() {
        cancel.run();
    }

    private void send() {
        port.send(peer, mad);
        waitFor(nanos(timeout));
    }

    private void waitFor(long nanos) {
        cancel = port.schedule(nanos, () -> {
            waitedNanos += nanos;
            if (retriesLeft-- > 0) {
                send();
            } else {
                onSilence.accept(waitedNanos);
            }
        });
    }
}
