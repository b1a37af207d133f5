package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.time.Duration;

/**
 * What a simulated network does to each packet. The probabilities are independent.
 *
 * @param loss the probability that it is lost
 * @param duplication the probability that it arrives twice
 * @param reordering the probability that it is held back by up to {@code maxHold}, so that later ones overtake it
 * @param corruption the probability that one of its bits is flipped
 * @param delay the time that every packet takes
 * @param maxHold the longest extra delay of a reordered packet or a duplicate
 */
public record Faults(
        double loss, double duplication, double reordering, double corruption, Duration delay, Duration maxHold) {
    /** A perfect network with no delay, on which reordering, once turned on, holds packets for up to 100 us. */
    public static final Faults NONE = new Faults(0, 0, 0, 0, Duration.ZERO, Duration.ofNanos(100_000));

    /** Checks the ranges. */
    public Faults {
        Checks.probability("the loss", loss);
        Checks.probability("the duplication", duplication);
        Checks.probability("the reordering", reordering);
        Checks.probability("the corruption", corruption);
        Checks.argument(!delay.isNegative() && !maxHold.isNegative(), "a delay must not be negative");
    }

    /** Returns these faults with another probability of loss. */
    public Faults withLoss(double probability) {
        return new Faults(probability, duplication, reordering, corruption, delay, maxHold);
    }

    /** Returns these faults with another probability of duplication. */
    public Faults withDuplication(double probability) {
        return new Faults(loss, probability, reordering, corruption, delay, maxHold);
    }

    /** Returns these faults with another probability and extent of reordering. */
    public Faults withReordering(double probability, Duration longestHold) {
        return new Faults(loss, duplication, probability, corruption, delay, longestHold);
    }

    /** Returns these faults with another probability of corruption. */
    public Faults withCorruption(double probability) {
        return new Faults(loss, duplication, reordering, probability, delay, maxHold);
    }

    /** Returns these faults with another one-way delay. */
    public Faults withDelay(Duration oneWay) {
        return new Faults(loss, duplication, reordering, corruption, oneWay, maxHold);
    }
}
