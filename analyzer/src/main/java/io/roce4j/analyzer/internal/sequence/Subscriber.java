package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * Hears what happens on one flow: its own requests with their fate, and its responses to the peer's. A packet, message
 * or reply is lent until the call returns.
 */
public interface Subscriber {
    /** Any packet, once however often it was captured. */
    default void onPacket(Packet packet) {}

    /** A packet that was captured before; unless {@code certain}, it may be a very quick retransmission. */
    default void onCopy(Packet copy, Sighting earlier, boolean certain) {}

    /**
     * A request with a PSN higher than all before.
     *
     * @param previous the opcode of the request with the PSN just before, if that is certain and was read
     */
    default void onRequest(Packet request, Message message, @Nullable Opcode previous, long previousFrame) {}

    /** The first request is nowhere near the PSN that the CM agreed. Unless it has the peer's, the agreement is void. */
    default void onOtherStart(Packet request, Agreement agreement) {}

    /** A new request with a PSN that belongs to the READ before it, whose responses take at least {@code span}. */
    default void onOverlap(Packet request, Message read, int span) {}

    /** The request after a READ shows that the requester expects responses of another MTU than was seen. */
    default void onReadSpan(Message read, int impliedMtu, int seenMtu) {}

    /** A payload size that this stream of requests or responses had not shown. {@code before} does not know it yet. */
    default void onSegmentSize(Packet packet, Segmentation before) {}

    /** A request or READ response came after a later one; unless {@code certain}, it may have been resent instead. */
    default void onOvertaken(Sighting late, int laterPsn, long laterFrame, boolean certain) {}

    default void onGap(Gap gap) {}

    /** The requester went back. */
    default void onRetry(Retry retry) {}

    /** A request of a retry, with its original if that is remembered. */
    default void onResend(Packet request, Retry retry, @Nullable Original original) {}

    /** Other requests take PSNs that were used before, in a way that a reset of the QP explains. */
    default void onRestart(Packet request) {}

    /** An ACK, a READ response or an atomic acknowledgement. */
    default void onResponse(Packet response, Reply reply) {}

    default void onNak(Packet nak, Reply reply) {}

    /** The peer has sent a CNP. */
    default void onAskedToSlowDown(Packet cnp) {}

    /** The responder has carried out a message. */
    default void onExecuted(Message message) {}

    /** A message leaves the window, and its outcome is final. */
    default void onRetired(Message message) {}

    /** The flow was given a connection id, or gained or lost its peer. */
    default void onPairing(int connection, @Nullable Subscriber peer, boolean sure) {}

    /** No more packets will come. Both flows hear this before their last messages are retired. */
    default void onEnding(Ending ending) {}

    /** All is said on both flows. Only the one that spoke first hears this. */
    default void onClosed(Ending ending) {}
}
