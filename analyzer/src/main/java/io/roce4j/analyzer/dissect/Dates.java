package io.roce4j.analyzer.dissect;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.OptionalLong;

/** Times of day, as tshark prints and reads them. Without a zone, they are local. */
final class Dates {
    private static final DateTimeFormatter PRINTED = DateTimeFormatter.ofPattern(
                    "MMM ppd, yyyy HH:mm:ss.SSSSSSSSS z", Locale.US)
            .withZone(ZoneId.systemDefault());
    private static final DateTimeFormatter TYPED = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("[uuuu-MM-dd][MMM d, uuuu][['T'][ ]HH:mm[:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .appendPattern("]][ ][XXX][XX][z]")
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .toFormatter(Locale.US)
            .withResolverStyle(ResolverStyle.STRICT)
            .withZone(ZoneId.systemDefault());

    private Dates() {}

    static String format(long nanos) {
        return PRINTED.format(Instant.ofEpochSecond(0, nanos));
    }

    /** Returns nanoseconds since 1970, or nothing if it is no such time. */
    static OptionalLong parse(String text) {
        try {
            return OptionalLong.of(ChronoUnit.NANOS.between(
                    Instant.EPOCH,
                    ZonedDateTime.parse(text.strip().replaceAll(" +", " "), TYPED)
                            .toInstant()));
        } catch (DateTimeException | ArithmeticException e) {
            return OptionalLong.empty();
        }
    }
}
