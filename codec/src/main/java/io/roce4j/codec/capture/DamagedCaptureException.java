package io.roce4j.codec.capture;

import java.io.IOException;

/** A capture is cut short or damaged. Every frame before {@link #offset()} has been delivered. */
public final class DamagedCaptureException extends IOException {
    private static final long serialVersionUID = 1;

    private final long offset;
    private final String reason;

    DamagedCaptureException(String name, long offset, String reason) {
        super(name + ": at byte " + offset + ", " + reason);
        this.offset = offset;
        this.reason = reason;
    }

    /** Returns where the first unreadable record starts, counted after decompression. */
    public long offset() {
        return offset;
    }

    /** Returns what is wrong, as a clause such as "the file ends inside a frame". */
    public String reason() {
        return reason;
    }
}
