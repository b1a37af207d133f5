package io.roce4j.analyzer.fabric;

import java.util.SplittableRandom;

/**
 * The fabric and the work that one seed stands for. Everything in it is legal.
 *
 * @param lockstep all connections do the same work at the same time, as the QPs of a collective do
 * @param ackDelayNanos how long a responder gathers requests into one ACK
 * @param countsIdentification the IPv4 Identification counts up for the whole port; otherwise it is 0
 * @param jitterNanos how much later than others a packet can arrive
 * @param refusals some connections end in a WRITE with a wrong R_Key
 */
record Scenario(
        int hosts,
        int connections,
        int messages,
        int mtu,
        boolean ipv6,
        boolean vlan,
        FirstPsn firstPsn,
        SourcePorts sourcePorts,
        Recovery recovery,
        boolean lockstep,
        boolean bothWays,
        boolean writesOnly,
        long ackDelayNanos,
        boolean countsIdentification,
        double lossRate,
        long jitterNanos,
        double markRate,
        double rnrRate,
        boolean refusals) {

    enum FirstPsn {
        ZERO,
        RANDOM,
        BEFORE_THE_WRAP
    }

    enum SourcePorts {
        /** As ConnectX chooses them. */
        EQUAL_BOTH_WAYS,
        /** As rxe chooses them. */
        UNRELATED,
        /** As simple FPGA stacks do. */
        ONE_FOR_ALL
    }

    enum Recovery {
        GO_BACK_N,
        /** The responder keeps what follows a gap and NAKs the gap; only that packet is sent again. */
        SELECTIVE_REPEAT,
        /** The responder keeps what follows a gap and says nothing; the requester's timer mends a loss. */
        OUT_OF_ORDER_PLACEMENT
    }

    static Scenario of(long seed, SplittableRandom random) {
        int connections =
                seed % 250 == 99 ? random.nextInt(1000, 3000) : oneOf(random, 1, 1, 2, 2, 3, 4, 4, 6, 8, 16, 40);
        Recovery recovery = oneOf(random, Recovery.values());
        boolean reorders = recovery == Recovery.OUT_OF_ORDER_PLACEMENT || random.nextInt(8) == 0;
        boolean bothWays = random.nextInt(4) == 0;
        return new Scenario(
                oneOf(random, 2, 2, 2, 3, 8),
                connections,
                random.nextInt(2, connections > 100 ? 5 : connections > 8 ? 10 : 25),
                oneOf(random, 256, 256, 256, 512, 1024, 1024, 4096),
                random.nextInt(5) == 0,
                random.nextInt(4) == 0,
                oneOf(random, FirstPsn.ZERO, FirstPsn.ZERO, FirstPsn.ZERO, FirstPsn.RANDOM, FirstPsn.BEFORE_THE_WRAP),
                random.nextInt(10) == 0
                        ? SourcePorts.ONE_FOR_ALL
                        : oneOf(random, SourcePorts.EQUAL_BOTH_WAYS, SourcePorts.UNRELATED),
                recovery,
                random.nextInt(3) == 0,
                bothWays,
                random.nextInt(3) == 0,
                oneOf(random, 0, 0, 1000, 4000),
                random.nextInt(6) != 0,
                oneOf(random, 0.0, 0.0, 0.005, 0.03),
                reorders ? oneOf(random, 500, 3000) : 0,
                oneOf(random, 0.0, 0.0, 0.0, 0.1),
                oneOf(random, 0.0, 0.0, 0.0, 0.1),
                !bothWays && random.nextInt(8) == 0);
    }

    /** The same fabric with nothing going wrong on it, and with ports that tell its connections apart. */
    Scenario untroubled() {
        return new Scenario(
                hosts,
                Math.min(connections, 40),
                messages,
                mtu,
                ipv6,
                vlan,
                firstPsn,
                SourcePorts.EQUAL_BOTH_WAYS,
                recovery,
                lockstep,
                bothWays,
                writesOnly,
                0,
                countsIdentification,
                0,
                0,
                0,
                0,
                false);
    }

    boolean isTroubled() {
        return lossRate > 0 || jitterNanos > 0 || markRate > 0 || rnrRate > 0 || refusals;
    }

    @SafeVarargs
    static <T> T oneOf(SplittableRandom random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
