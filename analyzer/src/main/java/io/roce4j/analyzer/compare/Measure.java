package io.roce4j.analyzer.compare;

import io.roce4j.analyzer.internal.findings.Words;
import java.util.Locale;

/**
 * What is compared, and how much of a difference is noise. Those that show a cause come before those that show its
 * effects, and each may explain those after it.
 */
enum Measure {
    /** Among all frames, since a rate would depend on how long the capture idled. */
    PAUSES("pause frames", Unit.SHARE, 3, 1e-6, 0, 0),
    LOSS("resent packets", Unit.SHARE, 2, 1e-6, 0, 0),
    MARKS("ECN marks", Unit.SHARE, 3, 1e-3, 0, 0),
    SENDING_RATE("sending rate", Unit.BITS_PER_SECOND, 1.5, 1, 3, 4),
    REPLY_TIME("reply time", Unit.MICROSECONDS, 2, 20, 2, 0),
    REPLY_TAIL("p99 reply time", Unit.MICROSECONDS, 3, 50, 4, 4),
    TURNAROUND("time from receiving to sending", Unit.MICROSECONDS, 3, 30, 2, 8),
    SIZE("size", Unit.BYTES, 1.4, 64, 4, 0),
    LATENCY("latency", Unit.MICROSECONDS, 1.3, 3, 4, 12),
    /** An operation whose reply the capture missed seems to last until the next one. */
    LATENCY_TAIL("p99 latency", Unit.MICROSECONDS, 2, 20, 8, 400),
    GOODPUT("goodput", Unit.BITS_PER_SECOND, 1.1, 1, 4, 8);

    /** Fewer operations or events give no figure. */
    private static final int FEWEST_SAMPLES = 8;

    /** Counts of events have to differ by this many standard deviations. */
    private static final double DEVIATIONS = 3;

    enum Unit {
        SHARE,
        BITS_PER_SECOND,
        MICROSECONDS,
        BYTES
    }

    final String words;
    final Unit unit;

    /** A smaller factor is noise, however many the samples. */
    final double tolerance;

    /** Smaller values count as this one, and smaller differences as none. */
    private final double floor;

    /** The tolerance grows by this, over the root of the samples. Fewer samples than its square tell nothing. */
    private final double scatter;

    /** How far the logarithm of the figure strays with the share that a capture misses. */
    private final double frailty;

    Measure(String words, Unit unit, double tolerance, double floor, double scatter, double frailty) {
        this.words = words;
        this.unit = unit;
        this.tolerance = tolerance;
        this.floor = floor;
        this.scatter = scatter;
        this.frailty = frailty;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    boolean countsEvents() {
        return scatter == 0;
    }

    /** Above 1 if it got worse, or larger where neither is better. */
    double worsening(Reading good, Reading bad) {
        double factor = Math.max(floor, bad.value()) / Math.max(floor, good.value());
        return unit == Unit.BITS_PER_SECOND ? 1 / factor : factor;
    }

    /**
     * Whether two readings differ by more than noise.
     *
     * @param choices how many like them were looked at, since one of many is bound to stray
     * @param blindness the share of their traffic that the captures miss
     * @param unheardOf one run has no such event anywhere, so those of the other are no chance
     */
    boolean differs(Reading good, Reading bad, double choices, double blindness, boolean unheardOf) {
        double factor = Math.max(worsening(good, bad), worsening(bad, good));
        double straying = Math.sqrt(1 + Math.log(choices) / 2);
        if (Math.abs(bad.value() - good.value()) < floor) {
            return false;
        }
        if (countsEvents() && unheardOf) {
            return this != MARKS || good.samples() + bad.samples() >= FEWEST_SAMPLES;
        }
        if (countsEvents()) {
            double events = good.samples() + bad.samples();
            double share = bad.weight() / (good.weight() + bad.weight());
            return factor >= tolerance
                    && events >= FEWEST_SAMPLES
                    && Math.abs(bad.samples() - events * share)
                            >= DEVIATIONS * straying * Math.sqrt(events * share * (1 - share));
        }
        double samples = Math.min(good.samples(), bad.samples());
        double slack = (good.value() < bad.value() ? good : bad).slack() + blindness * frailty;
        return samples >= Math.max(FEWEST_SAMPLES, scatter * scatter)
                && factor >= tolerance * (1 + straying * scatter / Math.sqrt(samples)) * Math.exp(slack);
    }

    /** Goodputs add up. Times are averaged by their logarithms, so that one slow connection is not all that shows. */
    Reading sum(Reading one, Reading other) {
        double weight = one.weight() + other.weight();
        double share = other.weight() / weight;
        double value = this == GOODPUT
                ? one.value() + other.value()
                : unit == Unit.MICROSECONDS
                        ? Math.expm1((1 - share) * Math.log1p(one.value()) + share * Math.log1p(other.value()))
                        : (1 - share) * one.value() + share * other.value();
        return new Reading(
                value, one.samples() + other.samples(), weight, (1 - share) * one.slack() + share * other.slack());
    }

    String show(double value) {
        return switch (unit) {
            case SHARE -> Words.percent(Math.round(1e9 * value), 1_000_000_000);
            case BITS_PER_SECOND -> Words.rate(Math.round(value));
            case MICROSECONDS -> Words.duration(1000 * value);
            case BYTES -> Words.bytes(Math.round(value));
        };
    }
}
