package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Responses;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.internal.spent.Account;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What every subscriber of one flow may read, and where it raises its findings. */
class Side {
    private static final Object[] NO_STATES = {};

    private final FlowId flow;
    private final Address destination;
    private final Sequencer sequencer;
    private final Allowance allowance;
    private final Tallies tallies;
    private final Findings findings;
    private Traffic traffic = new Traffic();
    private MsnRules.@Nullable Count msn;
    private @Nullable Side peer;

    /** One for each bit of {@link #stateBits}, the lowest first. */
    private Object[] states = NO_STATES;

    private int stateBits;

    /** For {@link RetiredMessages#add}. */
    int ticket;

    private @Nullable Account account;

    Operations.@Nullable Sums sums;

    /** Only if the capture is watched. */
    final @Nullable Recent recent;

    private boolean supposed;

    private int connection;

    /** The two sides count PSNs differently, so that a response cannot be held against the request at its PSN. */
    private boolean disagrees;

    private long givenUpAt = Long.MAX_VALUE;
    private String givenUpAs = "";

    private boolean unheard;
    private long gaps;
    private long missingPsns;

    Side(FlowId flow, Sequencer sequencer, Allowance allowance, Tallies tallies) {
        this.flow = flow;
        destination = flow.destination();
        this.sequencer = sequencer;
        this.allowance = allowance;
        this.tallies = tallies;
        findings = tallies.newFindings();
        recent = tallies.isWatched() ? tallies.reviewer().newRecent() : null;
        narrow();
    }

    /** Lets a review draw conclusions, and returns what takes them back. */
    Runnable suppose() {
        Runnable restoreFindings = findings.setAside();
        Traffic whole = traffic;
        long at = givenUpAt;
        String as = givenUpAs;
        boolean wasUnheard = unheard;
        long realGaps = gaps;
        long realMissingPsns = missingPsns;
        supposed = true;
        return () -> {
            restoreFindings.run();
            traffic = whole;
            givenUpAt = at;
            givenUpAs = as;
            unheard = wasUnheard;
            gaps = realGaps;
            missingPsns = realMissingPsns;
            supposed = false;
        };
    }

    /** Whether its end is only supposed. A subscriber may then change nothing but findings and what they conclude. */
    boolean isSupposed() {
        return supposed;
    }

    /** While it is supposed. */
    void showOnlyThisPeriod() {
        traffic = traffic.recent();
    }

    private void narrow() {
        int qp = peer != null ? peer.flow.destinationQp() : flow.sourceQp();
        findings.hide(!tallies.settings().scope.has(flow.source(), destination, qp, flow.destinationQp()));
        if (account != null) {
            account.leaveOut(findings.isHidden());
        }
    }

    /** Whether a frame lies in the time that the report's figures are about. */
    boolean counts(long frame) {
        return tallies.settings().window.has(frame);
    }

    FlowId flow() {
        return flow;
    }

    /** That of its flow, at hand for each message. */
    Address destination() {
        return destination;
    }

    Sequencer sequencer() {
        return sequencer;
    }

    Allowance allowance() {
        return allowance;
    }

    Tallies tallies() {
        return tallies;
    }

    /** Only a side that responds has one. */
    MsnRules.Count msn() {
        if (msn == null) {
            msn = new MsnRules.Count();
        }
        return msn;
    }

    /** Only a side that requests has one. */
    Account account() {
        if (account == null) {
            account = new Account();
            account.leaveOut(findings.isHidden());
        }
        return account;
    }

    boolean hasAccount() {
        return account != null;
    }

    /** Brings what it counts into the cache. */
    long loadCounts() {
        return traffic.load() + (msn == null ? 0 : msn.last + msn.aheadNeeds) + (account == null ? 0 : account.load());
    }

    Traffic traffic() {
        return traffic;
    }

    @Nullable
    Object state(int bit) {
        return (stateBits & bit) == 0 ? null : states[Integer.bitCount(stateBits & (bit - 1))];
    }

    void addState(int bit, Object state) {
        int index = Integer.bitCount(stateBits & (bit - 1));
        states = Arrays.copyOf(states, states.length + 1);
        System.arraycopy(states, index, states, index + 1, states.length - 1 - index);
        states[index] = state;
        stateBits |= bit;
    }

    Findings findings() {
        return findings;
    }

    int connection() {
        return connection;
    }

    @Nullable
    Side peer() {
        return peer;
    }

    /** For the events of its own requests. */
    Requests requests() {
        return Objects.requireNonNull(sequencer.requests());
    }

    /** For the events of its own responses. */
    Responses responses() {
        return Objects.requireNonNull(sequencer.responses());
    }

    /** The requests that a response is near, if any. */
    @Nullable
    Requests askedBy(Reply reply) {
        return reply.isNearRequests() && peer != null ? peer.sequencer.requests() : null;
    }

    /** The message that a response names, if the capture has it. */
    @Nullable
    Message requestOf(Reply reply) {
        return reply.index() < 0 || peer == null
                ? null
                : peer.requests().messages().get(reply.index());
    }

    Draft raise(Rule rule, long frame, String message, Object... arguments) {
        return findings.raise(rule, frame, message, arguments);
    }

    /** Raises a finding that compares one side's packets with the other's. */
    Draft acrossSides(Rule rule, long frame, String message, Object... arguments) {
        return disagrees || (peer != null && peer.disagrees)
                ? Findings.none()
                : raise(rule, frame, message, arguments).ifPairedRight();
    }

    /** Of its first packet. */
    LinkData link() {
        return traffic.link();
    }

    /** Concludes that it waits for a reply that the capture does not show. */
    void noteUnheard() {
        unheard = true;
    }

    boolean isUnheard() {
        return unheard;
    }

    void noteGap(long missing) {
        gaps++;
        missingPsns += counts(tallies.findingListeners().atHand()) ? missing : 0;
    }

    long gaps() {
        return gaps;
    }

    long missingPsns() {
        return missingPsns;
    }

    void noteDisagreement() {
        disagrees = true;
    }

    /** Concludes that the request at a position failed without a NAK that says so. */
    void giveUp(long position, String result) {
        if (position < givenUpAt) {
            givenUpAt = position;
            givenUpAs = result;
        }
    }

    long givenUpAt() {
        return givenUpAt;
    }

    String givenUpAs() {
        return givenUpAs;
    }

    void pair(int id, @Nullable Side other, boolean sure) {
        if (peer != null) {
            findings.doubtPairing();
            disagrees = false;
        }
        connection = id;
        peer = other;
        findings.belongTo(id, sure);
        narrow();
    }
}
