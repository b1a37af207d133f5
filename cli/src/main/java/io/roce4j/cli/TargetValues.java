package io.roce4j.cli;

import io.roce4j.probe.Need;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values by which the probe's commands describe a device. */
final class TargetValues {
    private TargetValues() {}

    /** Milliseconds, unless a unit follows. */
    static final class Time implements ITypeConverter<Duration> {
        private static final Pattern FORM = Pattern.compile("(\\d{1,9}) *(|[num]?s)");
        private static final Map<String, Long> NANOS = Map.of("ns", 1L, "us", 1_000L, "s", 1_000_000_000L);

        @Override
        public Duration convert(String text) {
            Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
            if (!parts.matches()) {
                throw new TypeConversionException("'" + text + "' is not a time such as 25 (milliseconds) or 50us");
            }
            return Duration.ofNanos(Long.parseLong(parts.group(1)) * NANOS.getOrDefault(parts.group(2), 1_000_000L));
        }
    }

    static final class Mac implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            if (!text.strip().matches("\\p{XDigit}{2}([:-]?\\p{XDigit}{2}){5}")) {
                throw new TypeConversionException("'" + text + "' is not a MAC address such as 02:00:00:00:00:01");
            }
            return Long.parseLong(text.strip().replaceAll("[:-]", ""), 16);
        }
    }

    static final class NeedName implements ITypeConverter<Need> {
        @Override
        public Need convert(String text) {
            return Arrays.stream(Need.values())
                    .filter(need -> need.id().equalsIgnoreCase(text.strip()))
                    .findAny()
                    .orElseThrow(() -> new TypeConversionException("'" + text + "' is none of: "
                            + Arrays.stream(Need.values()).map(Need::id).collect(Collectors.joining(", "))));
        }
    }

    static int bits(String option, long value, int width) {
        if (value >>> width != 0) {
            throw new IllegalArgumentException(
                    option + " 0x" + Long.toHexString(value) + " does not fit in " + width + " bits");
        }
        return (int) value;
    }
}
