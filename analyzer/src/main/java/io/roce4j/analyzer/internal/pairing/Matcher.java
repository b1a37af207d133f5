package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Deliveries;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.codec.Syndrome;
import java.util.List;
import java.util.Objects;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the flow of requests that a flow of responses answers, since a packet names only its destination QP. A choice
 * stays tentative, and is taken back if later responses contradict it or another flow has the better claim.
 */
final class Matcher {
    /** This many of the latest responses must complete their requests before a choice is settled. */
    private static final int CONVINCING = PsnHistory.RESPONSES - 2;

    private final Deliveries deliveries;
    private final Certainty certainty;
    private final IntSupplier numbers;
    private final Candidates unpaired = new Candidates();
    private final Candidates tentativelyPaired = new Candidates();

    Matcher(Deliveries deliveries, Certainty certainty, IntSupplier numbers) {
        this.deliveries = deliveries;

        this.certainty = certainty;
        this.numbers = numbers;
    }

    void onFirstRequest(Flow flow) {
        (flow.peer() == null ? unpaired : tentativelyPaired).add(flow);
    }

    void forget(Flow flow) {
        unpaired.remove(flow);
        tentativelyPaired.remove(flow);
    }

    /**
     * Looks for the peer of an unpaired responder, and returns whether its responses need wait no longer.
     *
     * @param now a guess is better than more waiting
     */
    boolean choose(Flow responder, TentativePairing tentative, boolean now) {
        if (!tentative.history().hasResponses()) {
            return now;
        }
        Route back = responder.route().back();
        Search search =
                new Search(responder, tentative).among(unpaired.on(back), choice -> isAcceptable(responder, choice));
        Search.Choice best = search.best();
        if (best == null || best.fit().hits() == 0 || best.ports() == PortEvidence.NONE) {
            search.among(
                    tentativelyPaired.on(back), choice -> isAcceptable(responder, choice) && hasBetterClaim(choice));
            best = search.best();
        }
        if (best == null) {
            return now && tentative.history().refusesFirstPsn() && pairByElimination(responder);
        }
        boolean clear = Certainty.areTiedByPorts(responder, best.requester(), best.ports())
                || (best.fit().landed() + best.fit().hits() > 0 && !search.hasRivalTo(best));
        if (clear || now) {
            take(responder, best);
        }
        return clear || now;
    }

    /** Holds a responder's evidence against its present peer. At the {@code end} of the capture, any miss counts. */
    void review(Flow responder, TentativePairing tentative, boolean end) {
        Flow requester = responder.peer();
        QpPairing pairing = responder.pairing();
        if (requester == null
                || pairing == null
                || !requester.hasRequests()
                || !tentative.history().hasResponses()) {
            return;
        }
        Search.Choice present = Search.weigh(responder, requester);
        Fit fit = present.fit();
        boolean far = !requester.isNearRequests(tentative.history().latestResponsePsn(), PsnHistory.NEAR);
        pairing.note(fit, responder.answersBeyond(requester));
        boolean tied = Certainty.areTiedByPorts(responder, requester, pairing.ports());
        if ((fit.contradicted() || (far && !tentative.history().refusesFirstPsn()))
                && !certainty.outweighsMisfit(responder, requester, pairing.ports(), pairing.hasLanded())) {
            part(responder);
            tentative.refute(requester.id().destinationQp());
            chooseAgain(responder);
            chooseAgain(requester);
        } else if (fit.completions() >= CONVINCING) {
            if (end || tentative.takeSearch() || fit.completions() == CONVINCING) {
                settleIfUnrivalled(responder, tentative, present, tied);
            }
        } else if (!tied && (fit.hits() == 0 || (end && fit.misses() > 0)) && (end || tentative.takeSearch())) {
            Search.Choice better = searchAll(responder, tentative).best();
            if (better != null && better.isBetterThan(present) && better.fit().hits() > 0) {
                part(responder);
                take(responder, better);
                reapplyResponses(responder);
            }
        }
    }

    /** For a responder whose responses have already been let through. */
    void chooseAgain(Flow responder) {
        TentativePairing tentative = responder.tentative();
        if (tentative != null && responder.peer() == null && choose(responder, tentative, true)) {
            reapplyResponses(responder);
        }
    }

    private void settleIfUnrivalled(Flow responder, TentativePairing tentative, Search.Choice present, boolean tied) {
        boolean rivalled = searchAll(responder, tentative).hasRivalTo(present);
        if (!rivalled) {
            Objects.requireNonNull(responder.pairing())
                    .prove(tentative.history().isIrregular());
        }
        if (!rivalled || tied) {
            settle(responder, present.requester());
        }
    }

    private Search searchAll(Flow responder, TentativePairing tentative) {
        Route back = responder.route().back();
        return new Search(responder, tentative)
                .among(unpaired.on(back), choice -> isAcceptable(responder, choice))
                .among(tentativelyPaired.on(back), choice -> isAcceptable(responder, choice) && hasBetterClaim(choice));
    }

    /** A response that does not fit its request must still be paired with it, to be reported. */
    private boolean isAcceptable(Flow responder, Search.Choice choice) {
        return !choice.fit().contradicted()
                || certainty.outweighsMisfit(
                        responder,
                        choice.requester(),
                        choice.ports(),
                        choice.fit().landed() > 0);
    }

    private static boolean hasBetterClaim(Search.Choice choice) {
        Flow holder = Objects.requireNonNull(choice.requester().peer());
        return holder.hasResponses()
                && Objects.requireNonNull(holder.tentative()).history().hasResponses()
                && choice.isBetterThan(Search.weigh(holder, choice.requester()));
    }

    private boolean pairByElimination(Flow responder) {
        Flow chosen = null;
        List<Flow> waiting = unpaired.on(responder.route().back());
        for (Flow flow : waiting.subList(Math.max(0, waiting.size() - 512), waiting.size())) {
            int ports = chosen == null ? 1 : responder.portsWith(flow).compareTo(responder.portsWith(chosen));
            if (flow != responder
                    && (chosen == null || ports > 0 || (ports == 0 && flow.lastFrame() > chosen.lastFrame()))) {
                chosen = flow;
            }
        }
        if (chosen != null) {
            join(chosen, responder, new QpPairing(responder.portsWith(chosen)), null, null);
        }
        return chosen != null;
    }

    private void take(Flow responder, Search.Choice choice) {
        Flow requester = choice.requester();
        Flow holder = requester.peer();
        if (holder != null) {
            part(holder);
        }
        QpPairing pairing = new QpPairing(choice.ports());
        pairing.note(choice.fit(), responder.answersBeyond(requester));
        join(requester, responder, pairing, null, null);
        requester.route().noteAnswered();
        reapplyResponses(requester);
        if (choice.ports() == PortEvidence.BOTH_NAME_THEIR_QP) {
            settle(responder, requester);
        }
        if (holder != null) {
            rehome(holder);
        }
    }

    /** Gives a responder that lost its requester one of those that are free, so that no chain of claims can start. */
    private void rehome(Flow responder) {
        Search.Choice best = new Search(responder, Objects.requireNonNull(responder.tentative()))
                .among(
                        unpaired.on(responder.route().back()),
                        choice -> !choice.fit().contradicted())
                .best();
        if (best != null) {
            take(responder, best);
            reapplyResponses(responder);
        }
    }

    private void reapplyResponses(Flow responder) {
        TentativePairing tentative = responder.tentative();
        if (tentative != null && responder.hasResponses()) {
            List<Packet> responses = tentative.latest().stream()
                    .filter(response -> response.isPositive() || Syndrome.isFatalNak(response.syndrome()))
                    .toList();
            deliveries.later(() -> responder.sequencer().reapply(responses));
        }
    }

    /** Makes two flows one connection. Each agreement is for the requests of one of them. */
    void join(Flow one, Flow other, QpPairing pairing, @Nullable Agreement ofOne, @Nullable Agreement ofOther) {

        forget(one);
        forget(other);
        one.setPeer(other, pairing);
        other.setPeer(one, pairing);
        boolean sure = certainty.of(one, other, pairing).isSure();
        deliveries.later(one.announce(ofOne, sure));
        deliveries.later(other.announce(ofOther, sure));
        tentativelyPaired.add(one);
        tentativelyPaired.add(other);
        if (pairing.basis() != Ending.Basis.TRAFFIC) {
            settle(one, other);
        }
    }

    private void part(Flow flow) {

        for (Flow side : List.of(flow, Objects.requireNonNull(flow.peer()))) {
            forget(side);
            side.setPeer(null, null);
            if (side.number() == 0) {
                side.takeNumber(numbers.getAsInt());
            }
            deliveries.later(side.announce(null, false));
            unpaired.add(side);
        }
    }

    private void settle(Flow one, Flow other) {
        forget(one);
        forget(other);
        one.settle();
        other.settle();
    }
}
