package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.rules.Surroundings;
import io.roce4j.codec.Mtu;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** What the other connections show against the cause that one connection gave for its silence. */
final class Refutations {
    private static final int RETRY_COUNT = 7;

    private Refutations() {}

    static void apply(Hosts hosts, Surroundings surroundings) {
        for (Leg leg : hosts.silent()) {
            Draft finding = leg.silence();
            if (finding == null || finding.suspects().isEmpty()) {
                continue;
            }

            boolean missedTries = hosts.missesAny()
                    && finding.detailOf("resends") instanceof Integer resends
                    && resends < RETRY_COUNT;
            finding.suspect(finding.suspects().stream()
                    .map(clue ->
                            clue.or() != null && isRefuted(clue.or(), leg, hosts, surroundings) ? clue.alone() : clue)
                    .filter(clue -> !isRefuted(clue, leg, hosts, surroundings))
                    // The claim of another MAC address may be among what a capture has missed.
                    .map(clue -> clue.cause() == Cause.WRONG_MAC && clue.frame() != 0 && missedTries
                            ? clue.against(null)
                            : clue)
                    .toList());
        }
    }

    private static boolean isRefuted(Clue clue, Leg leg, Hosts hosts, Surroundings surroundings) {
        LinkData link = leg.sent().link();
        Surroundings.Neighbour claim = surroundings.neighbour(leg.destination());
        // An address that has moved since is wrong now, whatever it carried before.
        long since = claim != null && claim.frame() == clue.frame() ? claim.time() : Long.MIN_VALUE;
        Predicate<Leg> refutes = switch (clue.cause()) {
            case WRONG_MAC, DUPLICATE_ADDRESS ->
                other -> other.sent().link().destinationMac() == link.destinationMac()
                        && other.wasAnswered()
                        && other.back().active().to() > since;
            case VLAN_MISMATCH -> other -> other.sent().link().vlan() == link.vlan() && other.wasAnswered();
            case FRAME_TOO_LARGE ->
                other -> clue.frame() == 0
                        && (lostSmallPackets(other)
                                || (other.source().equals(leg.source()) && carriedAsLarge(other, leg)));
            case LINK_LOCAL_GID -> other -> clue.frame() == 0 && other.wasAnswered();
            // Requests that nobody was seen to answer may be this very QP's, which was ready then.
            case QP_NOT_READY ->
                other -> other.hasRequests()
                        && (other.connection() == leg.connection() || !other.wasAnswered() || !other.surelyPaired());
            default -> other -> false;
        };
        List<Leg> witnesses = switch (clue.cause()) {
            case QP_NOT_READY -> hosts.between(/* source= */ leg.destination(), /* destination= */ leg.source());
            case FRAME_TOO_LARGE -> hosts.of(leg.destination()).inbound;
            default -> hosts.between(leg.source(), leg.destination());
        };
        // Where the capture lacks the requests of many, such a reply may be a lookalike's.
        if (clue.cause() == Cause.REPLY_FROM_OTHER_ADDRESS) {
            return hosts.onlyReplies() > hosts.silent().size();
        }
        // That cause rests on there being no sign of another, which a capture that misses much cannot vouch for.
        return (clue.cause() == Cause.QP_NOT_READY && hosts.missesMuch())
                || witnesses.stream().limit(Thresholds.WITNESSES).anyMatch(refutes);
    }

    private static boolean lostSmallPackets(Leg other) {
        return OutageRules.isGivenUp(other.silence())
                && other.sent().bytes() < Mtu.MIN * (long) other.side().resentPackets();
    }

    private static boolean carriedAsLarge(Leg other, Leg silent) {
        Integer mtu = other.of().mtu();
        return mtu != null
                && mtu >= Objects.requireNonNullElse(silent.of().mtu(), Mtu.MAX)
                && other.back().packets() > 0
                && other.side().operations().stream()
                        .anyMatch(work -> !work.kind().equals("READ")
                                && work.completed() > 0
                                && work.bytes() / work.completed() >= mtu);
    }
}
