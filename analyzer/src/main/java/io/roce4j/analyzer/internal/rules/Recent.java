package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Budget;
import io.roce4j.analyzer.internal.sequence.RetiredMessages;
import io.roce4j.analyzer.internal.watch.HostCounters;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a watched flow has done in this period. Its {@link Traffic} keeps the packets' part of that. */
final class Recent {
    /** How a finding of the connection stood when the period began. */
    record Earlier(Rule rule, long count, long timeLostMicros) {}

    final Allowance allowance;
    int connection;
    Operations.@Nullable Sums sums;
    List<Earlier> earlier = List.of();
    long earlierGaps;
    long earlierMissingPackets;

    /** For {@link RetiredMessages#add}. */
    int ticket;

    /** So many of its oldest messages were counted by a review, before they retired. */
    int countedAhead;

    /** It had packets in the period before, and a wait of its may yet become too long. */
    boolean wasActive;

    /** What the host's counts hold of it, and the latencies that they still lack. */
    HostCounters.Sent counted = HostCounters.Sent.NOTHING;

    HostCounters.@Nullable Histogram latencies;

    Recent(Budget budget) {
        allowance = new Allowance(budget);
    }

    void count(RetiredMessages<?> retired) {
        Operations.Sums ofPeriod = sums == null ? new Operations.Sums() : sums;
        sums = ofPeriod;
        if (ofPeriod.add(retired, connection, allowance)) {
            HostCounters.Histogram uncounted = latencies == null ? new HostCounters.Histogram() : latencies;
            latencies = uncounted;
            uncounted.add(retired.latency());
        }
    }
}
