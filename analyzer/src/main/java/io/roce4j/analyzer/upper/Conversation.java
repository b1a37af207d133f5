package io.roce4j.analyzer.upper;

import io.netty.buffer.ByteBuf;

/**
 * Reads the messages of one connection, and tells its {@link Queue} what they mean. It gets each message once, in the
 * order of cause and effect, however it was resent or recorded. Those that the capture lacks are left out.
 */
public interface Conversation {
    /** The private data of the CM's REQ and REP, if the capture has them. */
    default void onConnect(ByteBuf request, ByteBuf reply) {}

    /**
     * A SEND of the host, which has {@code length} bytes in all.
     *
     * @return false if it is not of this protocol, or may offer memory that was not told to the queue
     */
    boolean fromHost(ByteBuf bytes, long length);

    /**
     * A SEND of the target.
     *
     * @return false if it is not of this protocol
     */
    boolean fromTarget(ByteBuf bytes, long length);

    /** The first packet of data for {@link Command#offerMessage}. */
    default void onMessage(Command command, boolean fromHost, ByteBuf bytes) {}
}
