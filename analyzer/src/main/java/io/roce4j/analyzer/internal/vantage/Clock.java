package io.roce4j.analyzer.internal.vantage;

/**
 * How a capture's clock stands to the reference.
 *
 * @param leadNanos how far it is ahead when it shows {@code epoch}
 * @param drift the share by which it runs fast
 */
public record Clock(long epoch, long leadNanos, double drift, boolean isReference) {
    static final Clock REFERENCE = new Clock(0, 0, 0, true);

    long toReference(long time) {
        return time - leadNanos - (long) (drift * (time - epoch));
    }
}
