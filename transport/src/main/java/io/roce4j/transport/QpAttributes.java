package io.roce4j.transport;

import io.roce4j.codec.Mtu;
import io.roce4j.transport.internal.Checks;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Attributes for {@link QueuePair#modify}, and the answer of {@link QueuePair#query}. Each setter checks its value, then
 * changes and returns this object. A getter throws if its attribute is not set.
 */
public final class QpAttributes {
    private static final int MAX_24_BITS = 0xFFFFFF;
    private static final int MAX_TIMER_CODE = 31;
    private static final int MAX_RETRIES = 7;

    /** The attributes, named after their setters. */
    public enum Name {
        /** See {@link QpAttributes#access()}. */
        ACCESS,
        /** See {@link QpAttributes#qkey()}. */
        QKEY,
        /** See {@link QpAttributes#path()}. */
        PATH,
        /** See {@link QpAttributes#pathMtu()}. */
        PATH_MTU,
        /** See {@link QpAttributes#destinationQp()}. */
        DESTINATION_QP,
        /** See {@link QpAttributes#receivePsn()}. */
        RECEIVE_PSN,
        /** See {@link QpAttributes#sendPsn()}. */
        SEND_PSN,
        /** See {@link QpAttributes#responderReadDepth()}. */
        RESPONDER_READ_DEPTH,
        /** See {@link QpAttributes#readDepth()}. */
        READ_DEPTH,
        /** See {@link QpAttributes#minRnrTimer()}. */
        MIN_RNR_TIMER,
        /** See {@link QpAttributes#timeout()}. */
        TIMEOUT,
        /** See {@link QpAttributes#retryCount()}. */
        RETRY_COUNT,
        /** See {@link QpAttributes#rnrRetry()}. */
        RNR_RETRY,
        /** See {@link QpAttributes#notifyDrained()}. */
        NOTIFY_DRAINED
    }

    private final Map<Name, Object> values = new EnumMap<>(Name.class);

    /** Starts with no attribute set. */
    public QpAttributes() {}

    /** Tells whether {@code name} is set. */
    public boolean has(Name name) {
        return values.containsKey(name);
    }

    /** Sets every attribute that {@code other} has. */
    public QpAttributes setAll(QpAttributes other) {
        values.putAll(other.values);
        return this;
    }

    /** Returns a copy with only the attributes that are {@code wanted}. */
    public QpAttributes only(Predicate<Name> wanted) {
        QpAttributes part = copy();
        part.values.keySet().removeIf(wanted.negate());
        return part;
    }

    /** Returns an independent copy. */
    public QpAttributes copy() {
        return new QpAttributes().setAll(this);
    }

    /** Sets the operations that the peer may ask for. */
    public QpAttributes access(Set<Access> value) {
        return set(Name.ACCESS, Set.copyOf(value));
    }

    /** Returns what {@link #access(Set)} set. */
    @SuppressWarnings("unchecked") // only the setter stores this attribute
    public Set<Access> access() {
        return (Set<Access>) get(Name.ACCESS);
    }

    /** Sets the Q_Key that arriving datagrams must carry. */
    public QpAttributes qkey(int value) {
        return set(Name.QKEY, value);
    }

    /** Returns what {@link #qkey(int)} set. */
    public int qkey() {
        return (int) get(Name.QKEY);
    }

    /** Sets the way to the peer. */
    public QpAttributes path(AddressVector value) {
        return set(Name.PATH, value);
    }

    /** Returns what {@link #path(AddressVector)} set. */
    public AddressVector path() {
        return (AddressVector) get(Name.PATH);
    }

    /** Sets the most payload bytes in a packet: 256, 512, 1024, 2048 or 4096. */
    public QpAttributes pathMtu(int value) {
        Checks.argument(Mtu.isValid(value), "a path MTU is 256, 512, 1024, 2048 or 4096, not " + value);
        return set(Name.PATH_MTU, value);
    }

    /** Returns what {@link #pathMtu(int)} set. */
    public int pathMtu() {
        return (int) get(Name.PATH_MTU);
    }

    /** Sets the peer's queue pair number. */
    public QpAttributes destinationQp(int value) {
        return set(Name.DESTINATION_QP, value, MAX_24_BITS);
    }

    /** Returns what {@link #destinationQp(int)} set. */
    public int destinationQp() {
        return (int) get(Name.DESTINATION_QP);
    }

    /** Sets the PSN of the next request expected. */
    public QpAttributes receivePsn(int value) {
        return set(Name.RECEIVE_PSN, value, MAX_24_BITS);
    }

    /** Returns what {@link #receivePsn(int)} set. */
    public int receivePsn() {
        return (int) get(Name.RECEIVE_PSN);
    }

    /** Sets the PSN of the next request sent. */
    public QpAttributes sendPsn(int value) {
        return set(Name.SEND_PSN, value, MAX_24_BITS);
    }

    /** Returns what {@link #sendPsn(int)} set. */
    public int sendPsn() {
        return (int) get(Name.SEND_PSN);
    }

    /** Sets how many READs and atomics the peer may have outstanding ({@code max_dest_rd_atomic}). */
    public QpAttributes responderReadDepth(int value) {
        return set(Name.RESPONDER_READ_DEPTH, value, DeviceLimits.MAX_READ_DEPTH);
    }

    /** Returns what {@link #responderReadDepth(int)} set. */
    public int responderReadDepth() {
        return (int) get(Name.RESPONDER_READ_DEPTH);
    }

    /** Sets how many READs and atomics this side may have outstanding ({@code max_rd_atomic}). */
    public QpAttributes readDepth(int value) {
        return set(Name.READ_DEPTH, value, DeviceLimits.MAX_READ_DEPTH);
    }

    /** Returns what {@link #readDepth(int)} set. */
    public int readDepth() {
        return (int) get(Name.READ_DEPTH);
    }

    /** Sets the code, 0 to 31, of the wait that an RNR NAK asks for. */
    public QpAttributes minRnrTimer(int value) {
        return set(Name.MIN_RNR_TIMER, value, MAX_TIMER_CODE);
    }

    /** Returns what {@link #minRnrTimer(int)} set. */
    public int minRnrTimer() {
        return (int) get(Name.MIN_RNR_TIMER);
    }

    /** Sets the ACK timeout code t, for 4.096 us times 2^t; 0 waits for ever. */
    public QpAttributes timeout(int value) {
        return set(Name.TIMEOUT, value, MAX_TIMER_CODE);
    }

    /** Returns what {@link #timeout(int)} set. */
    public int timeout() {
        return (int) get(Name.TIMEOUT);
    }

    /** Sets the resends, 0 to 7, allowed without progress. */
    public QpAttributes retryCount(int value) {
        return set(Name.RETRY_COUNT, value, MAX_RETRIES);
    }

    /** Returns what {@link #retryCount(int)} set. */
    public int retryCount() {
        return (int) get(Name.RETRY_COUNT);
    }

    /** Sets the resends allowed after RNR NAKs; 7 is unlimited. */
    public QpAttributes rnrRetry(int value) {
        return set(Name.RNR_RETRY, value, MAX_RETRIES);
    }

    /** Returns what {@link #rnrRetry(int)} set. */
    public int rnrRetry() {
        return (int) get(Name.RNR_RETRY);
    }

    /** Sets whether entering SQD leads to {@link AsyncEvent.Type#SQ_DRAINED}. */
    public QpAttributes notifyDrained(boolean value) {
        return set(Name.NOTIFY_DRAINED, value);
    }

    /** Returns what {@link #notifyDrained(boolean)} set. */
    public boolean notifyDrained() {
        return (boolean) get(Name.NOTIFY_DRAINED);
    }

    @Override
    public String toString() {
        return values.toString();
    }

    private QpAttributes set(Name name, int value, int max) {
        return set(name, Checks.inRange(name.toString(), value, 0, max));
    }

    private QpAttributes set(Name name, Object value) {
        values.put(name, value);
        return this;
    }

    private Object get(Name name) {
        Object value = values.get(name);
        if (value == null) {
            throw Checks.invalid(name + " is not set");
        }
        return value;
    }
}
