package io.roce4j.analyzer.upper;

import io.netty.buffer.ByteBuf;

/**
 * A protocol in which a host SENDs commands, and a target completes them after it has READ or WRITTEN the memory that
 * they offer. A layer only reads messages. The analyzer puts them in order, matches transfers to commands, times them
 * and applies the rules.
 *
 * <p>One instance serves all connections, on several threads. Every buffer starts at index 0, holds as many bytes as
 * {@link ByteBuf#readableBytes} says, and is lent until the call returns. {@code roce --plugin JAR} finds layers with
 * {@link java.util.ServiceLoader}.
 */
public interface UpperLayer {
    /** A layer is shown no more of a SEND than this, nor more than the capture has of it. */
    int MOST_BYTES = 4096;

    /** The name in reports and in {@code --decode-as}, such as "nvme". */
    String name();

    /**
     * Whether the first packet of a SEND looks like a command. This is only a guess: the layer is claimed once the
     * following messages bear it out.
     */
    boolean isCommand(ByteBuf bytes);

    /** Whether a CM REQ asks for this protocol, likewise as a guess. The port is -1 without RDMA-CM. */
    default boolean isRequestedBy(int port, ByteBuf privateData) {
        return false;
    }

    /** The reason in the private data of the REJ for such a REQ, or the empty string. */
    default String explainReject(ByteBuf privateData) {
        return "";
    }

    /** Starts to read one connection. */
    Conversation open(Queue queue);
}
