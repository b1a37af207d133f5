package io.roce4j.probe.internal;

import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import java.util.Arrays;

/**
 * A completion in libibverbs' numbers, since a target may report any of them.
 *
 * @param extra the immediate or the invalidated key, or 0
 */
public record WorkDone(long id, int status, int opcode, long length, int extra) {
    public boolean succeeded() {
        return status == CompletionStatus.SUCCESS.code();
    }

    public boolean isRequest() {
        return id >= Work.FIRST_ID;
    }

    @Override
    public String toString() {
        String subject = isRequest() ? "request " + (id - Work.FIRST_ID) : "receive " + id;
        if (!succeeded()) {
            String name = Arrays.stream(CompletionStatus.values())
                    .filter(known -> known.code() == status)
                    .map(CompletionStatus::name)
                    .findAny()
                    .orElse("status " + status);
            return subject + " failed with " + name;
        }
        String kind = opcode == CompletionOpcode.RECEIVE_WRITE_IMMEDIATE.code() ? " written" : "";
        return subject + " done with " + length + " bytes" + kind
                + (extra == 0 ? "" : " and 0x" + Integer.toHexString(extra));
    }
}
