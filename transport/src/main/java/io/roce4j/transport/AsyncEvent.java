package io.roce4j.transport;

/**
 * Something that happened to a queue pair, completion queue or shared receive queue outside any completion.
 *
 * @param type what happened
 * @param source the {@link QueuePair}, {@link CompletionQueue} or {@link SharedReceiveQueue} it happened to
 */
public record AsyncEvent(Type type, Resource source) {

    /** The kinds of event. */
    public enum Type {
        /** A completion queue overflowed. */
        CQ_ERROR(0),
        /** A queue pair failed for a local cause: a bad receive buffer, memory that cannot be accessed, or a full completion queue. */
        QP_FATAL(1),
        /** A queue pair failed on an invalid request from its peer. */
        QP_REQUEST_ERROR(2),
        /** A queue pair failed on a request that broke its access rights. */
        QP_ACCESS_ERROR(3),
        /** A connected queue pair got its first packet while in RTR. */
        COMMUNICATION_ESTABLISHED(4),
        /** A queue pair in SQD has finished the requests it had started. */
        SQ_DRAINED(5),
        /** A shared receive queue fell below its limit. */
        SRQ_LIMIT_REACHED(15),
        /** A queue pair in ERR will take nothing more from its shared receive queue. */
        QP_LAST_WQE_REACHED(16);

        private final int code;

        Type(int code) {
            this.code = code;
        }

        /** Returns the number that libibverbs gives this event. */
        public int code() {
            return code;
        }

        /** Returns the event type with libibverbs' number {@code code}. */
        public static Type of(int code) {
            return Codes.find(values(), Type::code, code, "event");
        }
    }
}
