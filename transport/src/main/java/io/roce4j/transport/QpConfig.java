package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a queue pair is created with. Each setter checks its value, then changes and returns this object. */
public final class QpConfig {
    private static final int DEFAULT_DEPTH = 256;
    private static final int DEFAULT_SGE = 4;
    private static final int DEFAULT_INLINE = 512;

    private final QpType type;
    private final CompletionQueue sendCq;
    private final CompletionQueue receiveCq;
    private @Nullable SharedReceiveQueue sharedReceiveQueue;
    private int sendDepth = DEFAULT_DEPTH;
    private int receiveDepth = DEFAULT_DEPTH;
    private int maxSendSge = DEFAULT_SGE;
    private int maxReceiveSge = DEFAULT_SGE;
    private int maxInline = DEFAULT_INLINE;
    private boolean signalAll;
    private OptionalInt number = OptionalInt.empty();
    private EnumSet<SendOpcode> operations = EnumSet.allOf(SendOpcode.class);

    private QpConfig(QpType type, CompletionQueue sendCq, CompletionQueue receiveCq) {
        this.type = type;
        this.sendCq = sendCq;
        this.receiveCq = receiveCq;
        operations.removeIf(operation -> !operation.worksOn(type));
    }

    /** Starts with queues of 256 requests, 4 entries a request, 512 inline bytes and every operation of the type. */
    public static QpConfig of(QpType type, CompletionQueue sendCq, CompletionQueue receiveCq) {
        return new QpConfig(type, sendCq, receiveCq);
    }

    /** Like {@link #of(QpType, CompletionQueue, CompletionQueue)}, with one completion queue for both directions. */
    public static QpConfig of(QpType type, CompletionQueue cq) {
        return of(type, cq, cq);
    }

    /** Returns an independent copy. */
    public QpConfig copy() {
        QpConfig copy = new QpConfig(type, sendCq, receiveCq);
        copy.sharedReceiveQueue = sharedReceiveQueue;
        copy.number = number;
        return copy.sendDepth(sendDepth)
                .receiveDepth(receiveDepth)
                .maxSendSge(maxSendSge)
                .maxReceiveSge(maxReceiveSge)
                .maxInline(maxInline)
                .signalAll(signalAll)
                .operations(operations);
    }

    /** Returns the transport service. */
    public QpType type() {
        return type;
    }

    /** Returns where send requests complete. */
    public CompletionQueue sendCq() {
        return sendCq;
    }

    /** Returns where receives complete. */
    public CompletionQueue receiveCq() {
        return receiveCq;
    }

    /** Takes receives from {@code queue} in place of a receive queue of its own. */
    public QpConfig sharedReceiveQueue(SharedReceiveQueue queue) {
        sharedReceiveQueue = queue;
        return this;
    }

    /** Returns the shared receive queue. */
    public Optional<SharedReceiveQueue> sharedReceiveQueue() {
        return Optional.ofNullable(sharedReceiveQueue);
    }

    /** Chooses the queue pair's number, for a peer that has one wired in. It must be free on the device. */
    public QpConfig number(int chosen) {
        number = OptionalInt.of(Checks.inRange("the queue pair number", chosen, 2, QueuePair.MULTICAST_QP - 1));
        return this;
    }

    /** Returns the chosen number; if empty, the device picks one. */
    public OptionalInt number() {
        return number;
    }

    /** Sets how many send requests may be unfinished. */
    public QpConfig sendDepth(int count) {
        sendDepth = Checks.inRange("the send queue depth", count, 0, DeviceLimits.MAX_QUEUE_DEPTH);
        return this;
    }

    /** Returns how many send requests may be unfinished. */
    public int sendDepth() {
        return sendDepth;
    }

    /** Sets how many receives may wait. */
    public QpConfig receiveDepth(int count) {
        receiveDepth = Checks.inRange("the receive queue depth", count, 0, DeviceLimits.MAX_QUEUE_DEPTH);
        return this;
    }

    /** Returns how many receives may wait. */
    public int receiveDepth() {
        return receiveDepth;
    }

    /** Sets the most entries in a send request. */
    public QpConfig maxSendSge(int count) {
        maxSendSge = Checks.inRange("the entries of a send request", count, 0, DeviceLimits.MAX_SGE);
        return this;
    }

    /** Returns the most entries in a send request. */
    public int maxSendSge() {
        return maxSendSge;
    }

    /** Sets the most entries in a receive. */
    public QpConfig maxReceiveSge(int count) {
        maxReceiveSge = Checks.inRange("the entries of a receive", count, 0, DeviceLimits.MAX_SGE);
        return this;
    }

    /** Returns the most entries in a receive. */
    public int maxReceiveSge() {
        return maxReceiveSge;
    }

    /** Sets the most bytes of inline data. */
    public QpConfig maxInline(int count) {
        maxInline = Checks.inRange("the inline size", count, 0, DeviceLimits.MAX_INLINE);
        return this;
    }

    /** Returns the most bytes of inline data. */
    public int maxInline() {
        return maxInline;
    }

    /** Makes every send request complete, even one that is not signalled. */
    public QpConfig signalAll(boolean all) {
        signalAll = all;
        return this;
    }

    /** Tells whether every send request completes. */
    public boolean signalAll() {
        return signalAll;
    }

    /** Enables only these operations; posting another throws. */
    public QpConfig operations(Set<SendOpcode> enabled) {
        EnumSet<SendOpcode> checked = EnumSet.noneOf(SendOpcode.class);
        for (SendOpcode operation : enabled) {
            if (!operation.worksOn(type)) {
                throw new VerbsException(VerbsException.Reason.UNSUPPORTED, type + " queue pairs have no " + operation);
            }
            checked.add(operation);
        }
        operations = checked;
        return this;
    }

    /** Tells whether {@code operation} is enabled. */
    public boolean isEnabled(SendOpcode operation) {
        return operations.contains(operation);
    }

    /** Returns the enabled operations. */
    public Set<SendOpcode> operations() {
        return operations.clone();
    }
}
