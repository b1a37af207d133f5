package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Gap;

/** What is a verdict only where the user vouches that the capture missed nothing. */
final class CompleteCaptureRules extends Subscriber {

    @Override
    void onGap(Side side, Gap gap) {
        if (!side.tallies().settings().complete) {
            return;
        }
        switch (gap.of()) {
            case REQUESTS, REQUESTS_ASKED_FOR ->
                side.raise(
                        Rule.PSN_SKIPPED,
                        gap.frame(),
                        "The requester never sent the %s before PSN %d.",
                        Words.count(gap.missing(), "PSN"),
                        gap.psn());
            case LAST_REQUESTS ->
                side.acrossSides(
                        Rule.RESPONSE_TO_NOTHING,
                        gap.frame(),
                        "The responder answers PSN %d, which was not sent.",
                        gap.psn());
            case RESPONSES ->
                side.acrossSides(
                        Rule.RESPONSES_SKIPPED,
                        gap.frame(),
                        "Responses to the request with PSN %d were never sent, nor asked for again.",
                        gap.psn());
        }
    }
}
