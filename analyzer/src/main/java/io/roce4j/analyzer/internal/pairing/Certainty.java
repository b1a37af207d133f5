package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.sequence.Ending;

/** Says whether the traffic proves a pairing. It asks again at the end, as flows that came later can raise doubts. */
final class Certainty {
    /** Among up to this many possible pairs, a response that lands on a random PSN does not do so by chance. */
    private static final int FEW_PAIRS = 16;

    private final boolean complete;

    /** With {@code complete}, no flow can be missing from the capture. */
    Certainty(boolean complete) {
        this.complete = complete;
    }

    Ending.Basis of(Flow one, Flow other, QpPairing pairing) {
        if (pairing.basis() != Ending.Basis.TRAFFIC) {
            return pairing.basis();
        }
        if (!isSureEitherWay(one, other, pairing, pairing.isContradicted())) {
            return Ending.Basis.AMBIGUOUS;
        }
        // Responses that run far ahead of the requests leave the evidence before they can be held against them.
        return pairing.wasOutrun() && !pairing.isContradicted() && !isSureEitherWay(one, other, pairing, true)
                ? Ending.Basis.FITTING_TRAFFIC
                : Ending.Basis.TRAFFIC;
    }

    private boolean isSureEitherWay(Flow one, Flow other, QpPairing pairing, boolean contradicted) {
        return (one.hasResponses() && other.hasRequests() && isSure(one, other, pairing, contradicted))
                || (other.hasResponses() && one.hasRequests() && isSure(other, one, pairing, contradicted));
    }

    /** Whether two flows belong together on grounds other than what they say, so that a misfit is their fault. */
    boolean outweighsMisfit(Flow responder, Flow requester, PortEvidence ports, boolean landed) {
        return areTiedByPorts(responder, requester, ports) || (landed && haveOwnPsns(responder, requester));
    }

    static boolean areTiedByPorts(Flow responder, Flow requester, PortEvidence ports) {
        return ports == PortEvidence.BOTH_NAME_THEIR_QP
                || (ports != PortEvidence.NONE
                        && responder.route().qps().isOnlyUserOf(responder.port())
                        && requester.route().qps().isOnlyUserOf(requester.port())
                        && (responder.port() == requester.port()
                                || !requester.route().qps().uses(responder.port())));
    }

    private boolean isSure(Flow responder, Flow requester, QpPairing pairing, boolean contradicted) {
        QpsInCapture all = responder.route().allQps();
        QpsOnRoute responders = responder.route().qps();
        int requesters = requester.route().qps().requesters();
        if (pairing.ports() == PortEvidence.BOTH_NAME_THEIR_QP) {
            return !responders.mayNameEachOtherByChance(requesters);
        }

        boolean portsCount = (pairing.ports() == PortEvidence.EQUAL
                        || (pairing.ports() == PortEvidence.ONE_NAMES_ITS_QP && !responders.usesEqualPorts()))
                && responders.seemsToFollowPorts(requesters)
                && !(all.haveOnePort() && all.lackDirections());
        if (portsCount && areTiedByPorts(responder, requester, pairing.ports())) {
            // Two flows whose own peers the capture lacks can share a port by chance.
            boolean byChance = contradicted
                    ? responders.pairedByPort() < Math.max(2, responders.responders())
                    : responders.mayShareByChance(requesters);
            // Responses that misfit and also outrun the requests point to a look-alike that the capture lacks.
            boolean outOfStep = contradicted
                    && (responder.answersBeyond(requester)
                            || requester.answersBeyond(responder)
                            || (all.haveOnePort() && (pairing.wasOutrun() || all.identificationsSkip())));
            return !byChance
                    || (outOfStep
                            ? haveOwnPsns(responder, requester)
                            : !(responder.hasLookAlike() || requester.hasLookAlike()));
        }
        // Between hosts that answer from the request's port, PSNs that fit across two ports lie close by chance.
        boolean againstPorts = pairing.ports() == PortEvidence.NONE
                && responders.usesEqualPorts()
                && responders.hasUnpairedResponders();
        if (pairing.hasLanded() && haveOwnPsns(responder, requester) && !againstPorts) {
            long pairs = (long) requesters * responders.responders();
            if (pairs <= FEW_PAIRS
                    ? !contradicted || !responders.hasUnpairedResponders()
                    : !contradicted && pairing.mostCompletions() >= 3) {
                return true;
            }
        }
        // What is left could be a QP's data and the ACKs of its twin, which ECMP took past this point without their
        // own.
        return pairing.isProven()
                && !responders.hasUnpairedResponders()
                // A port that fits by chance has kept the rivals on other ports from counting.
                && (pairing.ports() == PortEvidence.NONE
                        ? responders.pairedByPort() == 0
                        : responders.seemsToFollowPorts(requesters))
                && (portsCount
                        || !responder.mayCountFromZero(requester)
                        || (pairing.isIrregular() && responders.responders() > 1));
    }

    /** Equal PSNs prove something only if no other QP, seen or not, is likely to have them too. */
    private boolean haveOwnPsns(Flow responder, Flow requester) {
        return !responder.hasLookAlike()
                && !requester.hasLookAlike()
                && (complete || !responder.mayCountFromZero(requester));
    }
}
