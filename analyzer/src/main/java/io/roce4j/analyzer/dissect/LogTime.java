package io.roce4j.analyzer.dissect;

import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The time at the start of a line, as simulators, tcpdump and {@code tshark -V} print it. */
final class LogTime {
    private static final Pattern SIMULATED =
            Pattern.compile("[#@\\[(\\h]*+(\\d{1,18}(?:\\.\\d{1,9})?)\\h?([fpnum])s\\b");
    private static final Pattern OF_DAY = Pattern.compile("(\\d\\d):(\\d\\d):(\\d\\d\\.\\d{6,9})\\h");
    private static final Pattern EPOCH = Pattern.compile("(?:Epoch (?:Arrival )?Time: )?(\\d{10}\\.\\d{6,9})\\b");
    private static final String UNITS = "fpnum";

    private LogTime() {}

    static long nanos(String line, long otherwise) {
        Matcher time = SIMULATED.matcher(line);
        if (time.lookingAt()) {
            return scaled(time.group(1), 3 * (UNITS.indexOf(time.group(2)) - UNITS.indexOf('n')));
        }
        if (time.usePattern(OF_DAY).lookingAt()) {
            return 3600 * scaled(time.group(1), 9) + 60 * scaled(time.group(2), 9) + scaled(time.group(3), 9);
        }
        return time.usePattern(EPOCH).lookingAt() ? scaled(time.group(1), 9) : otherwise;
    }

    private static long scaled(String decimal, int powerOfTen) {
        return new BigDecimal(decimal).scaleByPowerOfTen(powerOfTen).longValue();
    }
}
