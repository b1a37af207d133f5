package io.roce4j.analyzer.internal.pairing;

import org.agrona.collections.Int2IntHashMap;

/** How alike the live flows of one route are, which says how much a fit between two flows proves. */
final class QpsOnRoute {
    /** Flows that begin in neighbouring zones of this many bits could be taken for each other. */
    private static final int ZONE_BITS = 12;

    private static final int ZONES = 1 << (24 - ZONE_BITS);
    private static final int PORTS = 2 * ZONES;

    /** The dynamic ports, from which RoCE senders choose. */
    private static final double PORTS_IN_USE = 16_384;

    /** By zone of the first request, zone of the first response, and UDP source port. */
    private final Int2IntHashMap counts = new Int2IntHashMap(4, 0.65f, 0);

    private int requesters;
    private int responders;
    private int pairedResponders;
    private int pairedByPort;
    private int pairedByEqualPorts;

    void countRequester(int firstPsn, int change) {
        requesters += change;
        count(firstPsn >>> ZONE_BITS, change);
    }

    void countResponder(int firstPsn, int change) {
        responders += change;
        count(ZONES + (firstPsn >>> ZONE_BITS), change);
    }

    void countPort(int port, int change) {
        count(PORTS + 1 + port, change);
    }

    void countPaired(boolean byPort, boolean equalPorts, int change) {
        pairedByEqualPorts += equalPorts ? change : 0;
        pairedResponders += change;
        pairedByPort += byPort ? change : 0;
    }

    int requesters() {
        return requesters;
    }

    int responders() {
        return responders;
    }

    boolean hasUnpairedResponders() {
        return responders > pairedResponders;
    }

    int pairedByPort() {
        return pairedByPort;
    }

    boolean isOnlyUserOf(int port) {
        return counts.get(PORTS + 1 + port) == 1;
    }

    /** A port that is derived from a QP's number is then no habit of these hosts. */
    boolean usesEqualPorts() {
        return pairedByEqualPorts > 0 && 2 * pairedByEqualPorts >= pairedByPort;
    }

    boolean uses(int port) {
        return counts.get(PORTS + 1 + port) > 0;
    }

    /** Whether so many flows lack a peer with their port that two of them may well have the same. */
    boolean mayShareByChance(int candidates) {
        return (double) (candidates - pairedByPort) * (responders - pairedByPort) > PORTS_IN_USE / 1000;
    }

    /** Whether two flows may each have the port of the other's QP, though these hosts do not choose ports that way. */
    boolean mayNameEachOtherByChance(int candidates) {
        return (double) candidates * responders > PORTS_IN_USE && (usesEqualPorts() || !seemsToFollowPorts(candidates));
    }

    /** Whether another flow began its requests, or its responses, near the same PSN. */
    boolean hasLookAlike(int firstPsn, boolean responses) {
        int count = 0;
        for (int step = -1; step <= 1; step++) {
            count += counts.get((responses ? ZONES : 0) + (((firstPsn >>> ZONE_BITS) + step) & (ZONES - 1)));
        }
        return count > 1;
    }

    /** Whether more responders here share a port with their requesters, of which there are so many, than by chance. */
    boolean followsPorts(int candidates) {
        return pairedByPort >= 3 + 12.0 * candidates * responders / PORTS_IN_USE;
    }

    /** Whether that is so, or at least holds for most. */
    boolean seemsToFollowPorts(int candidates) {
        return 2 * pairedByPort > pairedResponders || followsPorts(candidates);
    }

    private void count(int key, int change) {
        int count = counts.get(key) + change;
        if (count == 0) {
            counts.remove(key);
        } else {
            counts.put(key, count);
        }
    }
}
