package io.roce4j.analyzer.diagnosis;

import java.util.SplittableRandom;

/**
 * The healthy fabric and the work that one seed stands for.
 *
 * @param qps between each two hosts that talk
 * @param packets in each message that carries data
 * @param thinkNanos between the steps of a collective, or before a server's reply
 * @param routed the hosts with odd numbers are beyond two routers, with four paths between them
 * @param acksQueue an ACK waits for its turn on the link, and does not go first
 */
record Setup(
        Work work,
        int hosts,
        int qps,
        int packets,
        int rounds,
        long thinkNanos,
        int gigabits,
        boolean routed,
        boolean ipv6,
        boolean vlan,
        boolean psnsFromZero,
        long jitterNanos,
        boolean background,
        AckRequests ackRequests,
        boolean acksQueue,
        long timeoutNanos) {
    static final int MTU = 4096;
    static final int PATHS = 4;

    enum Work {
        /** Each step starts when all have ended the last. */
        RING,
        /** Each host sends on when it has its data, and waits for no other. */
        RELAY,
        ALL_TO_ALL,
        READS,
        NVME,
        REQUEST_REPLY;

        boolean isCollective() {
            return ordinal() <= ALL_TO_ALL.ordinal();
        }
    }

    /** The packet after which a QP has nothing more to send always asks for an ACK. */
    enum AckRequests {
        EACH_MESSAGE,
        EACH_PACKET,
        EACH_EIGHTH_PACKET,
        EACH_FOURTH_MESSAGE
    }

    static Setup of(long seed, SplittableRandom random) {
        Work work = oneOf(random, Work.values());
        boolean large = seed % 64 == 63;
        int hosts = work == Work.ALL_TO_ALL
                ? large ? 24 : oneOf(random, 2, 4, 5, 6, 8)
                : large ? oneOf(random, 64, 256) : oneOf(random, 2, 3, 4, 6, 8, 8, 12, 16);
        int qps = large || work == Work.RELAY ? 1 : oneOf(random, 1, 1, 2, 4);
        int flows = qps * (work == Work.ALL_TO_ALL ? hosts * (hosts - 1) : hosts);
        int packets = flows > 48 ? oneOf(random, 1, 2, 4) : oneOf(random, 1, 2, 4, 8, 16);
        return new Setup(
                work,
                hosts,
                qps,
                packets,
                Math.max(12, Math.min(100, 2000 / flows / (packets + 2))),
                oneOf(random, 0, 20_000, 100_000, 1_000_000),
                oneOf(random, 10, 25, 100, 200, 400),
                random.nextBoolean(),
                random.nextInt(5) == 0,
                random.nextInt(3) == 0,
                random.nextInt(3) == 0,
                oneOf(random, 0, 200, 1000, 4000),
                random.nextInt(3) == 0,
                oneOf(random, AckRequests.values()),
                random.nextInt(4) == 0,
                4096L << oneOf(random, 12, 14, 14));
    }

    /** How many of the first hosts serve the others. */
    int servers() {
        return work.isCollective() ? 0 : hosts >= 12 ? 4 : hosts == 8 ? 2 : 1;
    }

    long wireNanos(int payload) {
        return (payload + 80) * 8L / gigabits + 1;
    }

    @SafeVarargs
    static <T> T oneOf(SplittableRandom random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
