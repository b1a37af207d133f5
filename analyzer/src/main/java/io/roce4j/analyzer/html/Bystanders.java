package io.roce4j.analyzer.html;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Frames of no connection that may explain a silence: ARP, ICMP, CM messages and replies that went astray. */
final class Bystanders {
    private static final int MOST_KEPT = 4000;
    private static final int MOST_OF_A_KIND = 8;
    private static final int MOST_IN_A_LADDER = 16;

    private final List<KeptPacket> kept = new ArrayList<>();
    private final Map<List<String>, Integer> counts = new HashMap<>();

    /** Of each kind between two hosts it takes the first few. The finding's own evidence is kept elsewhere. */
    void offer(String source, String destination, String kind, Supplier<KeptPacket> packet) {
        if (kept.size() < MOST_KEPT
                && counts.merge(List.of(source, destination, kind), 1, Integer::sum) <= MOST_OF_A_KIND) {
            kept.add(packet.get());
        }
    }

    /** Those nearest to a packet that got no answer, and first those between its own two hosts. */
    List<KeptPacket> around(KeptPacket unanswered) {
        String host = unanswered.source();
        String peer = unanswered.destination();
        return kept.stream()
                .filter(packet -> packet.isBetween(host, peer) || mayConcern(packet, unanswered))
                .sorted(Comparator.comparing((KeptPacket packet) -> !packet.isBetween(host, peer))
                        .thenComparingLong(packet -> Math.abs(packet.number() - unanswered.number())))
                .limit(MOST_IN_A_LADDER)
                .toList();
    }

    /** A router's ICMP, a reply from another address, or a question for the gateway. */
    private static boolean mayConcern(KeptPacket packet, KeptPacket unanswered) {
        boolean toSender = packet.destination().equals(unanswered.source());
        return packet.bth() == null
                ? toSender || packet.source().equals(unanswered.source())
                : toSender && packet.bth().kind().isResponse();
    }
}
