package io.roce4j.analyzer.dissect;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Times of day, as tshark prints them. */
final class Dates {
    private static final DateTimeFormatter PRINTED = DateTimeFormatter.ofPattern(
                    "MMM ppd, yyyy HH:mm:ss.SSSSSSSSS z", Locale.US)
            .withZone(ZoneId.systemDefault());

    private Dates() {}

    static String format(long nanos) {
        return PRINTED.format(Instant.ofEpochSecond(0, nanos));
    }
}
