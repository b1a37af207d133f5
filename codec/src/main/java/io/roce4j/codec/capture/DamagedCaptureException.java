package io.roce4j.codec.capture;

import java.io.IOException;

/** A capture is cut short or damaged. Every frame before {@link #offset()} has been delivered. */
public final class DamagedCaptureException extends IOException {
    private static final long serialVersionUID = 1;

    private final long offset;
    private final String reason;

    private final Doubt doubt;

    /** Which of the frames that were delivered may differ from what was captured. */
    public enum Doubt {
        /** The input merely ends early. */
        NONE,
        /** The damage may have begun inside it. */
        LAST_FRAME,
        /** The compressed data is corrupt, which shows only after it has been unpacked. */
        ALL_FRAMES
    }

    DamagedCaptureException(String name, long offset, String reason, Doubt doubt) {
        super(name + ": at byte " + offset + ", " + reason);
        this.offset = offset;
        this.reason = reason;
        this.doubt = doubt;
    }

    /** Returns the same damage with another name for the input. */
    public DamagedCaptureException named(String name) {
        return new DamagedCaptureException(name, offset, reason, doubt);
    }

    public Doubt doubt() {
        return doubt;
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
