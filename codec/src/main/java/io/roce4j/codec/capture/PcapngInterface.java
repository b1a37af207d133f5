package io.roce4j.codec.capture;

import java.math.BigInteger;

/** One interface of a pcapng section: its link type, its clock and its drop counters. */
final class PcapngInterface {
    private static final int MICROSECONDS = 6;
    private static final int POWER_OF_TWO = 0x80;
    private static final long NANOS_PER_SECOND = 1_000_000_000L;

    final LinkType linkType;
    final long snapLength;
    long offsetSeconds;

    /** Drops that packet blocks report one by one. */
    long dropsBetweenPackets;

    /** Drops in the latest statistics block, which counts from the start and so includes those above. */
    long dropsInStatistics;

    private long multiplier;
    private long divisor;
    private int shift;

    PcapngInterface(LinkType linkType, long snapLength) {
        this.linkType = linkType;
        this.snapLength = snapLength;
        setResolution(MICROSECONDS);
    }

    /** Takes the if_tsresol option; false if 64 bits of such ticks could not hold one second. */
    boolean setResolution(int option) {
        int exponent = option & ~POWER_OF_TWO;
        boolean binary = option >= POWER_OF_TWO;
        if (exponent > (binary ? 63 : 19)) {
            return false;
        }
        shift = binary ? exponent : 0;
        multiplier = binary ? NANOS_PER_SECOND : powerOfTen(9 - exponent);
        divisor = binary ? 1 : powerOfTen(exponent - 9);
        return true;
    }

    private static long powerOfTen(int exponent) {
        return BigInteger.TEN.pow(Math.max(exponent, 0)).longValue();
    }

    long toNanos(long ticks) {
        long nanos = ticks * multiplier;
        if (shift != 0) {
            long high = Math.multiplyHigh(ticks, multiplier) + (ticks < 0 ? multiplier : 0);
            nanos = (high << (Long.SIZE - shift)) | (nanos >>> shift);
        } else if (divisor != 1) {
            nanos = Long.divideUnsigned(ticks, divisor);
        }
        return nanos + offsetSeconds * NANOS_PER_SECOND;
    }

    long drops() {
        return Math.max(dropsBetweenPackets, dropsInStatistics);
    }
}
