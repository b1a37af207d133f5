package io.roce4j.tools.internal;

import io.roce4j.transport.Completion;
import java.io.IOException;

/** Turns failed completions into errors that say what to check. */
public final class Completions {
    private Completions() {}

    /** Returns the completion if it is a success. */
    public static Completion require(Completion completion) throws IOException {
        if (completion.isSuccess()) {
            return completion;
        }
        String advice = switch (completion.status()) {
            case RETRY_EXCEEDED ->
                "the peer stopped answering; check that it still runs and that UDP port 4791 is open both ways";
            case RNR_RETRY_EXCEEDED -> "the peer posts no receives";
            case FLUSHED -> "the connection ended";
            case REMOTE_ACCESS_ERROR, REMOTE_INVALID_REQUEST, REMOTE_OPERATION_ERROR, LOCAL_LENGTH_ERROR ->
                "check that both sides use the same operation and size";
            default -> "record with --pcap and run roce analyze";
        };
        throw new IOException("a " + completion.opcode() + " failed with " + completion.status() + ": " + advice);
    }
}
