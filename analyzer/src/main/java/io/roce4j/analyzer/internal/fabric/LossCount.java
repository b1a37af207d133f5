package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Connection;
import io.roce4j.codec.Mtu;
import java.util.Collection;
import java.util.Objects;

/**
 * The losses that some requesters met, and the packets that they could have lost.
 *
 * @param bouts the losses that are independent of each other, since one retry often sets off the next
 */
record LossCount(long losses, long bouts, double packets) {
    static final LossCount NONE = new LossCount(0, 0, 0);

    /** For events that are all independent. */
    LossCount(long losses, double packets) {
        this(losses, losses, packets);
    }

    static LossCount of(Leg leg) {
        double packets = 0;
        int mtu = Objects.requireNonNullElse(leg.of().mtu(), Mtu.MAX);
        for (Connection.Operations work : leg.side().operations()) {
            packets += (double) (work.completed() + work.failed() + work.unfinished())
                    * (1 + (double) Objects.requireNonNullElse(work.meanSize(), 0L) / mtu);
        }
        return new LossCount(leg.sent().retries(), leg.sent().bouts(), Math.max(packets, (double)
                (leg.sent().packets() - leg.side().resentPackets())));
    }

    LossCount plus(LossCount other) {
        return new LossCount(losses + other.losses, bouts + other.bouts, packets + other.packets);
    }

    LossCount minus(LossCount part) {
        return new LossCount(losses - part.losses, bouts - part.bouts, Math.max(0, packets - part.packets));
    }

    double rate() {
        return packets == 0 ? 0 : (double) losses / packets;
    }

    /** What one loss counts as evidence: a bout is worth two at most. */
    double weight() {
        return losses == 0 ? 1 : Math.min(1, 2.0 * (double) bouts / (double) losses);
    }

    /** How unlikely it is that some parts lose at one rate: the G statistic, which is then about one less than their number. */
    static double disparity(Collection<LossCount> parts) {
        double rate = parts.stream().reduce(NONE, LossCount::plus).rate();
        double sum = 0;
        for (LossCount part : parts) {
            sum += part.losses == 0 || part.packets == 0
                    ? 0
                    : 2.0 * (double) part.losses * Math.log(part.rate() / rate);
        }
        return sum;
    }

    /** Whether a disparity lies more than some standard deviations above what chance gives. */
    static boolean isBeyondChance(double disparity, int freedom, double deviations) {
        return freedom > 0 && disparity > freedom + deviations * (1 + Math.sqrt(2.0 * freedom));
    }
}
