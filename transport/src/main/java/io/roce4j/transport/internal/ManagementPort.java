package io.roce4j.transport.internal;

import io.roce4j.codec.cm.CmMessage;
import io.roce4j.transport.Device;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What the connection manager needs of a device: QP 1, timers and waiting, in real or virtual time alike.
 *
 * <p>Callbacks run under the device's lock on whichever thread drives the device. They may call any verb that neither
 * polls nor waits. Every method here takes the lock itself, which is reentrant.
 */
public interface ManagementPort {
    /** What the device tells the manager. */
    interface Listener {
        /** A CM message arrived on QP 1 with the management Q_Key. */
        void onMad(InetAddress source, CmMessage message);

        /** A connected queue pair got its first packet while in RTR. It is called before the packet is handled. */
        default void onEstablished(QueuePair qp) {}

        /**
         * A queue pair went to ERR, left a connection for RESET, or is being closed.
         *
         * @param failure why, or null if the application did it
         * @param peerSilent whether a request ran out of retries
         */
        default void onEnded(QueuePair qp, @Nullable String failure, boolean peerSilent) {}

        /** The device is about to close. What is sent now still leaves. */
        default void onClosing() {}
    }

    /** Returns the port of {@code device}. */
    static ManagementPort of(Device device) {
        return ((Provider) device).management();
    }

    /** Implemented by every device. */
    interface Provider {
        /** Returns the device's port. */
        ManagementPort management();
    }

    /** Sets the listener, or removes it. Throws a BUSY {@link VerbsException} if one is set already. */
    void listen(@Nullable Listener listener);

    /** Sends a MAD to QP 1 at {@code destination}. After the device is closed it does nothing. */
    void send(InetAddress destination, byte[] mad);

    /** Runs {@code task} once after {@code delayNanos}, and returns the action that cancels it. */
    Runnable schedule(long delayNanos, Runnable task);

    /** Has an RC queue pair in RTS send an empty WRITE after each interval in which its peer sent nothing. */
    void keepAlive(QueuePair qp, Duration interval);

    /** Returns the device's random numbers, seeded under simulation. Use them under the lock. */
    RandomGenerator random();

    /** Runs {@code action} under the device's lock, then has waiting threads test their conditions again. */
    <T> T locked(Supplier<T> action);

    /**
     * Waits until {@code done} holds, and tells whether it does. It is tested under the lock, after each callback and each
     * {@link #locked} call. Throws a CLOSED {@link VerbsException} if the device is closed meanwhile.
     */
    boolean await(BooleanSupplier done, Duration timeout) throws InterruptedException;
}
