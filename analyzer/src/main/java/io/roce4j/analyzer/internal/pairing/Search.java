package io.roce4j.analyzer.internal.pairing;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One look among candidates for the requests that a flow's responses answer. */
final class Search {
    private static final int MOST_EXAMINED = 8192;

    /** With this many that fit, it is certain that the choice is a guess. */
    private static final int MOST_FITTING = 128;

    /** A candidate, with its evidence. */
    record Choice(Flow requester, PortEvidence ports, Fit fit) {
        boolean isBetterThan(Choice other) {
            if ((ports == PortEvidence.BOTH_NAME_THEIR_QP) != (other.ports == PortEvidence.BOTH_NAME_THEIR_QP)) {
                return ports == PortEvidence.BOTH_NAME_THEIR_QP;
            }
            if (fit.contradicted() != other.fit.contradicted()) {
                return other.fit.contradicted();
            }
            return ports != other.ports ? ports.compareTo(other.ports) > 0 : fit.score() > other.fit.score();
        }

        /** Among equals, the nearest in time; and then the first, since responders tend to answer in order. */
        boolean isPreferredTo(Choice other) {
            if (isBetterThan(other) || other.isBetterThan(this)) {
                return isBetterThan(other);
            }
            int nearer = Integer.compare(fit.delayClass(), other.fit.delayClass());
            return nearer != 0 ? nearer < 0 : requester.number() < other.requester.number();
        }
    }

    private final Flow responder;
    private final TentativePairing tentative;
    private final boolean portsDecide;
    private final List<Choice> fitting = new ArrayList<>();
    private @Nullable Choice best;

    Search(Flow responder, TentativePairing tentative) {
        this.responder = responder;
        this.tentative = tentative;
        portsDecide = responder
                .route()
                .qps()
                .followsPorts(responder.route().back().qps().requesters());
    }

    static Choice weigh(Flow responder, Flow requester) {
        PsnHistory responses = Objects.requireNonNull(responder.tentative()).history();
        PsnHistory requests = Objects.requireNonNull(requester.tentative()).history();
        return new Choice(requester, responder.portsWith(requester), responses.fit(requests));
    }

    /** Looks at the candidates that are {@code available} given their evidence. */
    Search among(List<Flow> candidates, Predicate<Choice> available) {
        int psn = tentative.history().latestResponsePsn();
        for (int i = candidates.size() - 1; i >= Math.max(0, candidates.size() - MOST_EXAMINED); i--) {
            Flow candidate = candidates.get(i);
            if (candidate != responder
                    && candidate != responder.peer()
                    && candidate.isNearRequests(psn, PsnHistory.NEAR)
                    && candidate.id().destinationQp() != tentative.refutedQp()
                    && isWorthWeighing(candidate)) {
                consider(weigh(responder, candidate), available);
            }
        }
        return this;
    }

    @Nullable
    Choice best() {
        return best;
    }

    /** Whether a candidate other than the chosen one explains the responses nearly as well. */
    boolean hasRivalTo(Choice chosen) {
        for (Choice other : fitting) {
            if (other.requester() != chosen.requester()
                    && other.ports().compareTo(chosen.ports()) >= 0
                    && 2 * other.fit().hits() >= chosen.fit().hits()) {
                return true;
            }
        }
        return false;
    }

    private boolean isWorthWeighing(Flow candidate) {
        PortEvidence ports = responder.portsWith(candidate);
        if (ports == PortEvidence.NONE && portsDecide) {
            return false;
        }
        return fitting.size() < MOST_FITTING || best == null || ports.compareTo(best.ports()) > 0;
    }

    private void consider(Choice choice, Predicate<Choice> available) {
        if (!choice.fit().contradicted() && choice.fit().hits() > 0) {
            fitting.add(choice);
        }
        if ((best == null || choice.isPreferredTo(best)) && available.test(choice)) {
            best = choice;
        }
    }
}
