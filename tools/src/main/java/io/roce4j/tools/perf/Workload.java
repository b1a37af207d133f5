package io.roce4j.tools.perf;

/**
 * What the client asks for. A {@code roce perf} server is told; perftest must be started to match.
 *
 * @param operation what each message is
 * @param size the bytes in a message; 8 for atomics
 * @param queuePairs how many connections share the work
 * @param depth how many messages each of them keeps in flight
 * @param latency whether to send one message at a time and time each
 */
public record Workload(Operation operation, int size, int queuePairs, int depth, boolean latency) {
    /** The most bytes in a message, and in one message on every queue pair together. */
    public static final int MAX_BYTES = 256 << 20;

    private static final int MAX_QUEUE_PAIRS = 16_384;
    private static final int MAX_DEPTH = 8192;
    private static final int MAX_IN_FLIGHT = 1 << 18;

    /** The kinds of message. */
    public enum Operation {
        /** RDMA WRITE. */
        WRITE,
        /** RDMA READ. */
        READ,
        /** SEND. */
        SEND,
        /** Fetch-and-add. */
        ATOMIC
    }

    /** Checks the limits. */
    public Workload {
        requireUpTo(MAX_BYTES, size, "the size");
        requireUpTo(MAX_QUEUE_PAIRS, queuePairs, "the number of queue pairs");
        requireUpTo(MAX_DEPTH, depth, "the depth");
        requireUpTo(MAX_BYTES, (long) size * queuePairs, "the size times the queue pairs");
        requireUpTo(MAX_IN_FLIGHT, (long) depth * queuePairs, "the depth times the queue pairs");
        if (operation == Operation.ATOMIC && size != Long.BYTES) {
            throw new IllegalArgumentException("the size of an atomic is 8, not " + size);
        }
    }

    private static void requireUpTo(int max, long value, String what) {
        if (value < 1 || value > max) {
            throw new IllegalArgumentException(what + " must be from 1 to " + max + ", not " + value);
        }
    }
}
