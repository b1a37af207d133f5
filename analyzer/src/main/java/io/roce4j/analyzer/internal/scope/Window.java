package io.roce4j.analyzer.internal.scope;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The frames from the first at one time to the last before a frame is past another. It learns their numbers as they
 * come, and no thread asks about a frame before it was noted.
 */
public final class Window {
    private final @Nullable LongUnaryOperator from;
    private final @Nullable LongUnaryOperator to;
    private long fromTime = Long.MIN_VALUE;
    private long toTime = Long.MAX_VALUE;
    private long first;
    private long last = Long.MAX_VALUE;

    Window(@Nullable LongUnaryOperator from, @Nullable LongUnaryOperator to) {
        this.from = from;
        this.to = to;
        first = from == null ? 0 : Long.MAX_VALUE;
    }

    public boolean isSet() {
        return from != null || to != null;
    }

    /** Takes each frame in order. */
    public void note(long frame, long time) {
        if (frame == 1) {
            fromTime = from == null ? fromTime : from.applyAsLong(time);
            toTime = to == null ? toTime : to.applyAsLong(time);
            if (fromTime > toTime) {
                throw new IllegalArgumentException(
                        "--from is " + format(fromTime) + ", which is after --to, " + format(toTime));
            }
        }
        if (time >= fromTime && frame < first) {
            first = frame;
        }
        if (time > toTime && frame <= last) {
            last = frame - 1;
        }
    }

    public boolean has(long frame) {
        return frame >= first && frame <= last;
    }

    /** Whether any of the frames from one to another is in it. */
    public boolean meets(long one, long other) {
        return other >= first && one <= last;
    }

    @Override
    public String toString() {
        return ((from == null ? "" : "from " + format(fromTime)) + (to == null ? "" : " to " + format(toTime))).strip();
    }

    /** In the local zone, which it names, as a wrong zone is the usual mistake. */
    public static String format(long nanos) {
        return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
                Instant.ofEpochSecond(0, nanos).atZone(ZoneId.systemDefault()));
    }
}
