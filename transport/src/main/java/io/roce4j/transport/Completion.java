package io.roce4j.transport;

import java.net.InetAddress;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The result of one work request. After a failure only the id, status, opcode, queue pair and timestamp mean anything.
 *
 * @param id the id of the request
 * @param status how it ended
 * @param opcode what it was
 * @param length the bytes moved; a UD receive counts its 40 bytes of network header
 * @param qpNumber the local queue pair
 * @param extra what {@code extraValue} holds
 * @param extraValue the immediate data or the invalidated key, or 0
 * @param sourceQp the sender's queue pair, for a receive
 * @param source the sender's address, for a receive
 * @param timestamp when it completed, on the clock of {@link Device#nanoTime()}; 0 unless the queue takes timestamps
 */
public record Completion(
        long id,
        CompletionStatus status,
        CompletionOpcode opcode,
        long length,
        int qpNumber,
        Extra extra,
        int extraValue,
        int sourceQp,
        @Nullable InetAddress source,
        long timestamp) {

    /** What a received message carried beside its data. */
    public enum Extra {
        /** Nothing. */
        NONE,
        /** Four bytes of immediate data, read as a big-endian number. */
        IMMEDIATE,
        /** The key of the window that it invalidated. */
        INVALIDATED_KEY
    }

    /** Tells whether the request succeeded. */
    public boolean isSuccess() {
        return status == CompletionStatus.SUCCESS;
    }

    /** Returns the immediate data, if the message had any. */
    public OptionalInt immediate() {
        return extra == Extra.IMMEDIATE ? OptionalInt.of(extraValue) : OptionalInt.empty();
    }

    /** Returns the key that the message invalidated, if any. */
    public OptionalInt invalidatedKey() {
        return extra == Extra.INVALIDATED_KEY ? OptionalInt.of(extraValue) : OptionalInt.empty();
    }
}
