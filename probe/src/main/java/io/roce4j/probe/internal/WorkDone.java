package io.roce4j.probe.internal;

import io.roce4j.probe.internal.script.Value;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A completion in libibverbs' numbers, since a target may report any of them.
 *
 * @param extra the immediate or the invalidated key, or 0
 */
public record WorkDone(long id, int status, int opcode, long length, int extra) {
    /** The id of the first request. Receives, which share their completion queue, count from 0. */
    public static final long FIRST_REQUEST = 1L << 32;

    /** Reads {@code id:status:opcode:length:immediate}, or nothing. */
    static Optional<WorkDone> parse(String text) {
        return Optional.of(text)
                .filter(some -> !some.isEmpty())
                .map(some -> Stream.of(some.split(":"))
                        .mapToLong(Long::parseUnsignedLong)
                        .toArray())
                .map(fields -> new WorkDone(fields[0], (int) fields[1], (int) fields[2], fields[3], (int) fields[4]));
    }

    public static Violation unexpected(String expected, @Nullable WorkDone done) {
        return done == null
                ? Harm.MISSING_COMPLETION.of("expected " + expected + ", got no completion")
                : Harm.WRONG_COMPLETION.of("expected " + expected + ", got: " + done);
    }

    public static int receiveOpcode(boolean written) {
        return (written ? CompletionOpcode.RECEIVE_WRITE_IMMEDIATE : CompletionOpcode.RECEIVE).code();
    }

    public boolean succeeded() {
        return status == CompletionStatus.SUCCESS.code();
    }

    @Override
    public String toString() {
        String subject = id >= FIRST_REQUEST ? "request " + (id - FIRST_REQUEST) : "receive " + id;
        if (!succeeded()) {
            String name = Arrays.stream(CompletionStatus.values())
                    .filter(known -> known.code() == status)
                    .map(Value::nameOf)
                    .findAny()
                    .orElse("status " + status);
            return subject + " failed with " + name;
        }
        String kind = opcode == receiveOpcode(true) ? " written" : "";
        return subject + " done with " + length + " bytes" + kind
                + (extra == 0 ? "" : " and 0x" + Integer.toHexString(extra));
    }
}
