package io.roce4j.transport;

/** The limits of every device. */
public final class DeviceLimits {
    /** The longest message, in bytes. */
    public static final long MAX_MESSAGE_LENGTH = 1L << 31;
    /** The most objects of one kind, such as queue pairs or regions, on a device. */
    public static final int MAX_OBJECTS = 1 << 20;
    /** The most requests in a send, receive or shared receive queue. */
    public static final int MAX_QUEUE_DEPTH = 1 << 20;
    /** The most entries in a completion queue. */
    public static final int MAX_CQ_ENTRIES = 1 << 22;
    /** The most scatter/gather entries in a request. */
    public static final int MAX_SGE = 32;
    /** The most bytes of inline data in a request. */
    public static final int MAX_INLINE = 4096;
    /** The most READs and atomics outstanding on a queue pair, in each direction. */
    public static final int MAX_READ_DEPTH = 128;
    /** The most multicast groups that a device can be in. */
    public static final int MAX_MULTICAST_GROUPS = 256;
    /** The most async events that wait to be read; beyond it the oldest is lost. */
    public static final int MAX_PENDING_EVENTS = 1 << 16;

    private DeviceLimits() {}
}
