package io.roce4j.transport.cm;

import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpAttributes.Name;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.QpDefaults;
import io.roce4j.transport.internal.cm.Resender;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one side offers when it connects or accepts. Each setter checks its value, then changes and returns this object. */
public final class ConnectOptions {
    private static final Set<Name> NEGOTIABLE = EnumSet.of(
            Name.ACCESS,
            Name.PATH_MTU,
            Name.READ_DEPTH,
            Name.RESPONDER_READ_DEPTH,
            Name.MIN_RNR_TIMER,
            Name.TIMEOUT,
            Name.RETRY_COUNT,
            Name.RNR_RETRY);
    private static final int MAX_CM_RETRIES = 15;
    private static final int DEFAULT_TIMEOUT = 17;

    private final QpAttributes attributes = QpDefaults.withTimeout(DEFAULT_TIMEOUT);
    private byte[] privateData = {};
    private int trafficClass;
    private int cmTimeout = 18;
    private int cmRetries = 7;
    private @Nullable Duration keepAlive;

    /**
     * Starts with every remote right, the device's active MTU, READ depths of 16, an ACK timeout of 0.54 s, 7 retries
     * and unlimited RNR retries 0.64 ms apart. A CM message is sent up to 8 times, 1.07 s apart.
     */
    public ConnectOptions() {}

    /** Sets bytes for the peer's application: at most 56 to connect, 196 to accept and 180 to resolve. */
    public ConnectOptions privateData(byte[] bytes) {
        privateData = bytes.clone();
        return this;
    }

    /**
     * Replaces defaults of the queue pair. The side that connects decides the path MTU, the ACK timeout and the retry
     * count for both. Each READ depth is lowered to what the peer offers, and the RNR retry count is for the peer to use.
     */
    public ConnectOptions attributes(QpAttributes overrides) {
        for (Name name : Name.values()) {
            Checks.argument(
                    !overrides.has(name) || NEGOTIABLE.contains(name),
                    "the connection manager sets " + name + " itself");
        }
        attributes.setAll(overrides);
        return this;
    }

    /** Sets the IP traffic class of both directions; only the side that connects has a say. */
    public ConnectOptions trafficClass(int value) {
        trafficClass = Checks.inRange("the traffic class", value, 0, 255);
        return this;
    }

    /** Waits 4.096 us times 2^{@code timeout} for the answer to a CM message, and resends it {@code retries} times. */
    public ConnectOptions patience(int timeout, int retries) {
        Checks.inRange("the CM timeout code", timeout, Resender.SHORTEST_TIMEOUT, Resender.LONGEST_TIMEOUT);
        cmRetries = Checks.inRange("the CM retry count", retries, 0, MAX_CM_RETRIES);
        cmTimeout = timeout;
        return this;
    }

    /**
     * Has this side send an empty WRITE after each {@code interval} in which the peer sent nothing, so that a dead peer ends
     * the connection once the retries are over. The peer's queue pair must allow WRITEs, as it does by default.
     */
    public ConnectOptions keepAlive(Duration interval) {
        Checks.argument(interval.compareTo(Duration.ofMillis(1)) >= 0, "the keep-alive interval must be at least 1 ms");
        keepAlive = interval;
        return this;
    }

    Optional<Duration> keepAlive() {
        return Optional.ofNullable(keepAlive);
    }

    byte[] privateData() {
        return privateData;
    }

    QpAttributes attributes() {
        return attributes.copy();
    }

    int trafficClass() {
        return trafficClass;
    }

    int cmTimeout() {
        return cmTimeout;
    }

    int cmRetries() {
        return cmRetries;
    }
}
