package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.upper.Command;
import org.jspecify.annotations.Nullable;

/** What a frame is to an upper layer. Later frames change the answers, so ask late, on the thread that analyzes. */
public interface FrameRole {
    /** What the frame carries. */
    enum Part {
        CONNECT_REQUEST,
        CONNECT_REPLY,
        CONNECT_REJECT,
        /** Of a SEND. */
        FROM_HOST,
        FROM_TARGET,
        READ_REQUEST,
        READ_RESPONSE,
        WRITE
    }

    long frame();

    /** The layer's name. */
    String layer();

    /** Whether the messages so far bear out that the connection carries this layer. */
    boolean isBorneOut();

    Part part();

    /** -1 for a CM message. */
    default int psn() {
        return -1;
    }

    /** Where its payload lies within the SEND, or within all that the command offered. */
    default long offset() {
        return 0;
    }

    /** Whether its payload starts a SEND that the layer could read, or the message of {@link Command#offerMessage}. */
    default boolean startsMessage() {
        return false;
    }

    /** The command that it belongs to or serves. */
    default @Nullable Command command() {
        return null;
    }

    /** The time since that command's first packet, which is negative if it was recorded before that. */
    default long nanosSinceCommand() {
        return 0;
    }
}
