package io.roce4j.run;

import io.roce4j.analyzer.Severity;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The mistakes that {@code roce run --check} names. */
public enum CheckRule {
    STALE_COMPLETIONS(
            Severity.ERROR,
            "A queue pair is used again while its flushed completions are still in the completion queue.",
            "Some adapters remove them at RESET, and so does this device. rxe leaves them, and the next poll then fails. Poll the queue until it is empty before you post again."),
    WINDOW_BIND_RIGHT(
            Severity.ERROR,
            "A window is bound to a region that lacks a right.",
            "The region needs IBV_ACCESS_MW_BIND, and IBV_ACCESS_LOCAL_WRITE too if the window lets a peer write. Add the right when you register it."),
    WINDOW_BIND_REFUSED(
            Severity.ERROR,
            "A window cannot be bound as asked.",
            "The range must lie in the region, and the queue pair, the window and the region in one protection domain. A type 2 window must be invalidated before it is bound again."),
    WINDOW_KEY_DERIVED(
            Severity.ERROR,
            "A window's next key is not made from its own.",
            "A bind changes only the lowest 8 bits of the window's key, so the key that the program hands out names something else. Use ibv_inc_rkey(mw->rkey)."),
    SEND_OP_NOT_ENABLED(
            Severity.ERROR,
            "An ibv_wr_ call is made on a queue pair that was created without it.",
            "The provider leaves that function unset, and the program crashes. Add its IBV_QP_EX_WITH_ flag to send_ops_flags."),
    SEND_BUFFER_CHANGED(
            Severity.ERROR,
            "A send buffer is changed before its completion is polled.",
            "An adapter may read the buffer at any time until then, also to resend. Wait for the completion, or use IBV_SEND_INLINE. A change after the program may have had the peer's answer is not reported."),
    DEREGISTERED_IN_USE(
            Severity.ERROR,
            "A region is deregistered while a send request uses it.",
            "The request fails if the adapter has yet to touch the buffer. Poll its completion first, or destroy the queue pair first."),
    DEREGISTERED_UNDER_RECEIVES(
            Severity.WARNING,
            "A region is deregistered while posted receives point into it.",
            "The next message to arrive ends the connection. Destroy the queue pair first, or move it to ERR."),
    KEY_AFTER_FREE(
            Severity.ERROR,
            "A key reaches memory that was freed or unmapped.",
            "An adapter uses the old pages, which now belong to another block or to nobody. Deregister a region before you free its memory."),
    SEND_QUEUE_OVERFLOW(
            Severity.ERROR,
            "More requests are posted than the send queue holds.",
            "On an adapter a request keeps its place until its completion, or a later one of that queue, has been polled. Signal at least one request in every max_send_wr, and poll."),
    CQ_OVERFLOW(
            Severity.ERROR,
            "A completion queue gets more completions than it holds.",
            "Its queue pairs then fail. Poll more often, or give it room for all the requests of all its queues."),
    KEY_UNKNOWN(
            Severity.ERROR,
            "A request has a key that names nothing.",
            "The key is mistyped, stale, or from another device. Its region may be deregistered, or its window rebound or invalidated."),
    KEY_RANGE(
            Severity.ERROR,
            "A request reaches outside what its key covers.",
            "Check the address and the length against the registration. A zero-based region or window starts at address 0."),
    KEY_RIGHT(
            Severity.ERROR,
            "A request needs a right that its key or the peer's queue pair lacks.",
            "Receives, READs and atomics need IBV_ACCESS_LOCAL_WRITE on their local buffers. A remote access needs its right both on the key and in the qp_access_flags of the peer."),
    KEY_DOMAIN(
            Severity.ERROR,
            "A request has a key of another protection domain.",
            "A key works only with queue pairs of its own domain, and that of a type 2 window only with the queue pair that bound it. A shared receive queue's own domain counts for its receives."),
    RECEIVE_TOO_SMALL(
            Severity.ERROR,
            "A message is longer than the receive that it takes.",
            "Receives are taken in the order in which they were posted, whatever their size. Each must hold the longest message."),
    PEER_QP_MISMATCH(
            Severity.ERROR,
            "Two queue pairs do not name each other.",
            "Each side's dest_qp_num and GID must be the other's qp_num and GID. Else packets are dropped without an answer."),
    PEER_PSN_MISMATCH(
            Severity.ERROR,
            "One side's first PSN is not the one that the other expects.",
            "Each side's sq_psn must be the other's rq_psn. Else its requests are refused, or acknowledged as duplicates and never carried out."),
    PEER_MTU_MISMATCH(
            Severity.ERROR,
            "The two sides have different path MTUs.",
            "Small messages pass, and the first one above the lower MTU ends the connection. Give both the lower active_mtu of the two ports."),
    PEER_READ_DEPTH_MISMATCH(
            Severity.ERROR,
            "One side may have more READs and atomics outstanding than the other serves.",
            "Each side's max_rd_atomic must not be above the other's max_dest_rd_atomic. Else the connection ends when enough are in flight."),
    PEER_NOT_READY(
            Severity.ERROR,
            "A request goes to a queue pair that has not reached RTR.",
            "Its packets are dropped without an answer. Have the peer say that it is ready before you post."),
    PEER_GONE(
            Severity.WARNING,
            "A request goes to a queue pair that was destroyed or is in ERR.",
            "It fails after its retries. That is usual when one side of a job ends first."),
    NO_RECEIVE(
            Severity.ERROR,
            "A message waits for a receive that the peer does not post.",
            "With an rnr_retry of 7 it waits for ever. Post receives before the peer may send. If the message gets through in the end, this is a warning."),
    UNACKNOWLEDGED_EVENTS(
            Severity.ERROR,
            "A destroy call waits for events that were never acknowledged.",
            "Acknowledge every event that you get, with ibv_ack_cq_events, ibv_ack_async_event or rdma_ack_cm_event. If the call returns in the end, this is a warning."),
    OBJECTS_LEFT(
            Severity.NOTE,
            "Objects are left when a program closes the device or ends.",
            "The kernel frees them, but a long-running program that leaks them runs out.");

    private final Severity severity;
    private final String summary;
    private final String explanation;

    CheckRule(Severity severity, String summary, String explanation) {
        this.severity = severity;
        this.summary = summary;
        this.explanation = explanation;
    }

    /** Finds a rule by the name that reports give it. */
    public static Optional<CheckRule> byId(String id) {
        return Arrays.stream(values())
                .filter(rule -> rule.id().equalsIgnoreCase(id.strip().replace('_', '-')))
                .findFirst();
    }

    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public Severity severity() {
        return severity;
    }

    public String summary() {
        return summary;
    }

    /** Returns why it matters, and what to change. */
    public String explanation() {
        return explanation;
    }
}
