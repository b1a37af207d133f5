package io.roce4j.analyzer.internal.scope;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Comparator;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Times as logs print them, in nanoseconds since 1970. Without a zone, they are local. */
public final class Times {
    private static final Pattern NUMBER =
            Pattern.compile("[+@]?(\\d{1,19}(?:\\.\\d*)?|\\.\\d+) ?(ns|[uµ]s|ms|s|m|min|h|)");
    /** No capture is this many seconds long, and every clock is past it. */
    private static final BigDecimal EPOCH_SECONDS = BigDecimal.valueOf(100_000_000);

    private static final DateTimeFormatter CLOCK = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("[EEE ][uuuu-MM-dd][uuuu/MM/dd][MMM d, uuuu][MMM d][MMdd ][['T'][ ]H:mm[:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .appendPattern("]][[ ]XXX][[ ]XX][[ ]X][ z][ uuuu]")
            .toFormatter(Locale.US)
            .withResolverStyle(ResolverStyle.STRICT);

    private Times() {}

    /** Returns what turns the time of a capture's first frame into the time that is meant. */
    public static LongUnaryOperator parse(String typed) {
        String text = clean(typed);
        try {
            Matcher number = NUMBER.matcher(text);
            if (number.matches()) {
                return counted(new BigDecimal(number.group(1)), number.group(2));
            }
            TemporalAccessor fields = CLOCK.parse(text);
            nearest(fields, 0);
            return start -> nearest(fields, start);
        } catch (DateTimeException | ArithmeticException e) {
            throw new IllegalArgumentException("'" + typed + "' is no time such as \"2023-11-14 22:13:20.7\", "
                    + "22:13:20Z, 1700000000.7, or 1.5s from the first frame");
        }
    }

    /** Returns nothing unless the text has a whole date. */
    public static OptionalLong parseDate(String typed) {
        try {
            TemporalAccessor fields = CLOCK.parse(clean(typed));
            return fields.query(TemporalQueries.localDate()) == null
                    ? OptionalLong.empty()
                    : OptionalLong.of(nearest(fields, 0));
        } catch (DateTimeException | ArithmeticException e) {
            return OptionalLong.empty();
        }
    }

    /** Drops a log's brackets and glog's severity letter, and takes Python's decimal comma. */
    private static String clean(String typed) {
        return typed.replaceAll("[\\[\\]\\h\\s]+", " ")
                .strip()
                .replaceFirst("^[IWEF](?=\\d{4} )", "")
                .replaceFirst("(?<=:\\d\\d),(?=\\d)", ".");
    }

    private static LongUnaryOperator counted(BigDecimal number, String unit) {
        if (unit.isEmpty() && number.compareTo(EPOCH_SECONDS) >= 0) {
            // Since 1970, in seconds or in a smaller unit by how many digits there are.
            int thousands = Math.max(0, number.precision() - number.scale() - 9) / 3;
            long nanos = number.movePointRight(9 - 3 * thousands).toBigInteger().longValueExact();
            return start -> nanos;
        }
        ChronoUnit step = switch (unit) {
            case "ns" -> ChronoUnit.NANOS;
            case "us", "µs" -> ChronoUnit.MICROS;
            case "ms" -> ChronoUnit.MILLIS;
            case "m", "min" -> ChronoUnit.MINUTES;
            case "h" -> ChronoUnit.HOURS;
            default -> ChronoUnit.SECONDS;
        };
        long nanos = number.multiply(BigDecimal.valueOf(step.getDuration().toNanos()))
                .toBigInteger()
                .longValueExact();
        return start -> Math.min(start, Long.MAX_VALUE - nanos) + nanos;
    }

    /** A date or a year that is left out is the one that comes nearest to the capture. */
    private static long nearest(TemporalAccessor fields, long startNanos) {
        ZoneId zone = Objects.requireNonNullElse(fields.query(TemporalQueries.zone()), ZoneId.systemDefault());
        ZonedDateTime start = Instant.ofEpochSecond(0, startNanos).atZone(zone);
        LocalDate date = fields.query(TemporalQueries.localDate());
        boolean hasDay = fields.isSupported(ChronoField.DAY_OF_MONTH);
        LocalTime time =
                hasDay && !fields.isSupported(ChronoField.HOUR_OF_DAY) ? LocalTime.MIN : LocalTime.from(fields);
        ZonedDateTime meant = IntStream.of(0, -1, 1)
                .mapToObj(step -> date != null
                        ? date
                        : hasDay
                                ? MonthDay.from(fields).atYear(start.getYear() + step)
                                : start.toLocalDate().plusDays(step))
                .map(day -> ZonedDateTime.of(day, time, zone))
                .min(Comparator.comparing(each -> Duration.between(start, each).abs()))
                .orElseThrow();
        return ChronoUnit.NANOS.between(Instant.EPOCH, meant.toInstant());
    }
}
