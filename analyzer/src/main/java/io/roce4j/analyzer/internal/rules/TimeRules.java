package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Gap;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.spent.TimeSpent;
import org.jspecify.annotations.Nullable;

/** Books a requester's events in its account of time. */
final class TimeRules extends Subscriber {
    @Override
    void onRetry(Side side, Retry retry) {
        if (side.counts(retry.first().frame())) {
            side.account()
                    .noteRetry(
                            retry,
                            side.requests().retransmissions().replyTime(),
                            side.tallies().time());
        }
    }

    @Override
    void onResend(Side side, Packet request, Retry retry, @Nullable Original original) {
        if (side.counts(request.frame())) {
            side.account().noteResend(request.time(), side.tallies().time());
        }
    }

    @Override
    void onGap(Side side, Gap gap) {
        if (gap.of() == Gap.Of.REQUESTS && !side.isSupposed()) {
            side.account().noteGap(gap.time());
        }
    }

    /** {@link Operations} calls this, which spares each message the way to one more subscriber. */
    static void book(Side side, Message message, int mtu) {
        TimeSpent all = side.tallies().time();
        if (all.pauses().hasAnyBefore(message.lastTime() + Math.max(0, message.latency()))) {
            side.account()
                    .findPauses(
                            message, all.pauses(), side.link(), side.traffic().dscp());
        }
        side.account().add(message, mtu, all);
    }

    static @Nullable TimeSplit close(Side side, Ending ending) {
        Requests requests = side.sequencer().requests();
        if (side.isSupposed() || !side.hasAccount()) {
            return null;
        }
        boolean heard = requests != null && requests.retransmissions().replyFrame() != 0;
        boolean givenUp = side.givenUpAt() != Long.MAX_VALUE;
        boolean waits = !givenUp && side.findings().has(Rule.STILL_WAITING);
        TimeSplit split = side.account()
                .close(
                        heard || givenUp || waits,
                        waits ? ending.time() : 0,
                        side.tallies().time());
        return split == null || split.totalNanos() == 0 ? null : split;
    }
}
