package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * Hears what happens on one flow: its own requests with their fate, and its responses to the peer's. A packet, message
 * or reply is lent until the call returns.
 */
public interface FlowListener {
    /** Any packet, once however often it was captured. */
    void onPacket(Packet packet);

    /** A packet that was captured before; unless {@code certain}, it may be a very quick retransmission. */
    void onCopy(Packet copy, Sighting earlier, boolean certain);

    /**
     * A new request that does not go with the one before it: by its opcode, or by the length of its WRITE.
     *
     * @param previous the opcode of the request with the PSN just before
     */
    void onMisfit(Packet request, Message message, Opcode previous, long previousFrame);

    /** The first request is nowhere near the PSN that the CM agreed. Unless it has the peer's, the agreement is void. */
    void onOtherStart(Packet request, Agreement agreement);

    /** A new request with a PSN that belongs to the READ before it, whose responses take at least {@code span}. */
    void onOverlap(Packet request, Message read, int span);

    /** The request after a READ shows that the requester expects responses of another MTU than was seen. */
    void onReadSpan(Message read, int impliedMtu, int seenMtu);

    /** A payload size that this stream of requests or responses had not shown. {@code before} does not know it yet. */
    void onSegmentSize(Packet packet, Segmentation before);

    /** A request or READ response came after a later one; unless {@code certain}, it may have been resent instead. */
    void onOvertaken(Sighting late, int laterPsn, long laterFrame, boolean certain);

    void onGap(Gap gap);

    /** The requester went back. */
    void onRetry(Retry retry);

    /** A request of a retry, with its original if that is remembered. */
    void onResend(Packet request, Retry retry, @Nullable Original original);

    /** Other requests take PSNs that were used before, in a way that a reset of the QP explains. */
    void onRestart(Packet request);

    /** An ACK, a READ response or an atomic acknowledgement. */
    void onResponse(Packet response, Reply reply);

    void onNak(Packet nak, Reply reply);

    /** The peer has sent a CNP. */
    void onAskedToSlowDown(Packet cnp);

    /** The responder has carried out a message. */
    void onExecuted(Message message);

    /** A message leaves the window, and its outcome is final. */
    void onRetired(Message message);

    /** The flow was given a connection id, or gained or lost its peer. */
    void onPairing(int connection, @Nullable FlowListener peer, boolean sure);

    /** No more packets will come. Both flows hear this before their last messages are retired. */
    void onEnding(Ending ending);

    /** All is said on both flows. Only the one that spoke first hears this. */
    void onClosed(Ending ending);

    /** The connection goes on, but is to be summed up as if it ended. Only the flow that spoke first hears this. */
    void onReview(Ending own, Ending peers);

    /** Memory is short, so what is answered should be forgotten. */
    void onTrim();

    /** As {@link Sequencer#load}, for what it keeps of the flow. */
    long load(int depth);
}
