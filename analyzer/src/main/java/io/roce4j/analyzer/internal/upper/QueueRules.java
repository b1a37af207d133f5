package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Vantage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Judges one queue. A breach is only suspected at first, since a message that the capture missed or recorded late could
 * explain it. It is raised once the other side's PSNs go on without a gap.
 */
final class QueueRules {
    private static final List<Rule> RULES = List.of(
            Rule.TRANSFER_OUTSIDE_COMMAND,
            Rule.TRANSFER_AFTER_COMPLETION,
            Rule.QUEUE_DEPTH_EXCEEDED,
            Rule.COMMAND_UNFINISHED,
            Rule.COMMAND_FAILED,
            Rule.COMMAND_SUSPECT,
            Rule.STILL_WAITING,
            Rule.RESULTS_UNSEEN);

    /** A disk that works answers sooner. Less than this before a capture's end, a command is merely in flight. */
    private static final long PATIENCE = 1000 * Vantage.MILLISECOND;

    private static final int MOST_SUSPECTS = 64;

    private final Findings findings;
    private final Evidence evidence;
    private final boolean complete;
    private final List<Stray> suspects = new ArrayList<>(0);

    /** Findings that wait until the layer is more than a guess, which takes only a few commands. */
    private final List<Runnable> unsaid = new ArrayList<>(0);

    /** The host's first SEND after a suspect. It may be the resend of one that the capture missed, as may the next ones. */
    private @Nullable Span witness;

    private long hostGaps;
    private long targetGaps;

    /** The open commands whose completions cannot have been missed. */
    private int surelyOpen;

    private int allowedDepth;
    private @Nullable TrackedCommand excess;
    private int depthAtExcess;
    private boolean refused;
    private boolean closed;
    private @Nullable Span firstUnseen;
    private long unseen;
    private long lastCompletionTime;

    /** There was a gap other than that of a late start. */
    private boolean missesMessages;

    /** {@code complete} is the user's word that the capture missed nothing. */
    QueueRules(Findings findings, Evidence evidence, boolean complete) {
        this.findings = findings;
        this.evidence = evidence;
        this.complete = complete;
    }

    Findings findings() {
        return findings;
    }

    TrackedCommand newCommand(long id, String kind, Span capsule) {
        return new TrackedCommand(id, kind, capsule, hostGaps, targetGaps);
    }

    int surelyOpen() {
        return surelyOpen;
    }

    int allowedDepth() {
        return allowedDepth;
    }

    void allow(int depth) {
        allowedDepth = Math.max(allowedDepth, depth);
    }

    /** Whether the capture has every command since the connection was made. */
    boolean hasAllCommands() {
        return hostGaps == 0;
    }

    boolean isSurelyOpen(TrackedCommand command) {
        return command.targetGaps == targetGaps;
    }

    /** Whether the capture has missed messages of both sides since it began. */
    boolean spansHole(TrackedCommand command) {
        return command.targetGaps != targetGaps && command.hostGaps != hostGaps;
    }

    boolean isClosed() {
        return closed;
    }

    /** Takes a command, or a completion, whose status the capture does not show. */
    void onResultUnseen(Span send) {
        firstUnseen = firstUnseen == null || send.frame < firstUnseen.frame ? send : firstUnseen;
        unseen++;
    }

    void onGap(boolean fromHost) {
        missesMessages |= (fromHost ? hostGaps : targetGaps) > 0 || lastCompletionTime != 0;
        if (fromHost) {
            hostGaps++;
            suspects.clear();
            witness = null;
        } else {
            targetGaps++;
            surelyOpen = 0;
            excess = null;
        }
    }

    void onBegun(TrackedCommand command) {
        suspects.removeIf(stray -> command.offers().stream().anyMatch(offer -> offer.covers(stray.transfer())));
        if (isSurelyOpen(command)
                && ++surelyOpen > allowedDepth
                && allowedDepth > 0
                && excess == null
                && !command.confusable) {
            excess = command;
            depthAtExcess = surelyOpen;
        }
    }

    /** After any SEND of the host. {@code acknowledged} is the host's last position that the target has got. */
    void onHostSend(Span send, long acknowledged) {
        if (send.first > acknowledged) {
            raiseWitnessed(acknowledged);
        }
        if (witness == null
                && !suspects.isEmpty()
                && isAfter(send, suspects.get(0).transfer())) {
            witness = send;
        }
        if (!unsaid.isEmpty() && evidence.isSettled()) {
            sayAll();
        }
    }

    void onClosed(TrackedCommand command) {
        surelyOpen -= isSurelyOpen(command) ? 1 : 0;
        Span completion = command.completion();
        lastCompletionTime = completion == null ? lastCompletionTime : completion.startTime;
        if (excess != null
                && completion != null
                && completion.follows >= excess.capsule.last
                && completion.stallTime == Long.MAX_VALUE) {
            // This is the first completion since. Only a late one can be the resend of one that the host already had.
            raiseExcess(
                    complete || command == excess || completion.startTime - command.capsule.endTime <= Vantage.SKEW);
        } else if (excess != null && --depthAtExcess <= allowedDepth) {
            excess = null;
        }
        if (completion != null && command.hasFailed()) {
            say(() -> findings.raise(
                            Rule.COMMAND_FAILED,
                            completion.frame,
                            "The target failed %s: %s.",
                            command,
                            command.status())
                    .evidence(command.frame())
                    .detail("status", command.status()));
        }
    }

    void onStray(Stray stray) {
        TrackedCommand command = stray.offer() == null ? null : stray.offer().command;
        if (command != null && command.confusable) {
            return;
        }
        boolean keyIsItsOwn = command != null && (command.hasOwnKeys() || stray.isInvalidated());
        if (keyIsItsOwn && command != null && command.isOpen() && isSurelyOpen(command)) {
            raise(stray, true);
        } else if ((hasAllCommands() || (keyIsItsOwn && command != null && command.hostGaps == hostGaps))
                && suspects.size() < MOST_SUSPECTS) {
            suspects.add(stray);
        }
    }

    /** The connection has failed, which explains the commands that stay open. */
    void onFatalNak() {
        refused = true;
    }

    /** A host does not refuse what it offered, so no missed command explains this transfer. */
    void onKeyRefused(Span transfer) {
        Stray stray = transfer.stray;
        TrackedCommand served = transfer.command;
        if (stray != null && suspects.remove(stray)) {
            raise(stray, true);
        }
        Draft refusal = findings.amend(Rule.NAK_REMOTE_ACCESS);
        Offer meant = stray == null ? null : stray.offer();
        if (stray != null && meant != null) {
            say(() -> refusal.onlyCause(stray.cause(), "It " + stray.describeFault())
                    .evidence(meant.command.frame()));
        } else if (served != null) {
            say(() -> refusal.onlyCause(
                            Cause.OFFER_NOT_HONOURED,
                            "It lies within what " + served + " offered, and that was still open.")
                    .evidence(served.frame()));
        }
    }

    /** For an acknowledged command that is open at the end. {@code slowest} is the longest that another one took. */
    void onLeftOpen(TrackedCommand command, long now, long slowest) {
        long waited = now - command.capsule.endTime;
        boolean overdue = complete || waited >= Math.max(PATIENCE, 2 * slowest);
        if (overdue && isSurelyOpen(command) && !command.isStanding() && !command.confusable && !refused) {
            // A completion at the very end, missed with its ACK, leaves no gap.
            boolean proven = complete || !missesMessages || lastCompletionTime - command.capsule.endTime >= PATIENCE;
            String message = "The target acknowledged " + command + ", and had not completed it "
                    + Words.duration((double) Math.max(0, waited)) + " later.";
            say(() -> raise(Rule.COMMAND_UNFINISHED, proven, command.frame(), message)
                    .at(command.capsule.startTime));
        } else if (waited > Math.max(Vantage.SKEW, 4 * slowest)
                && isSurelyOpen(command)
                && !command.isStanding()
                && !refused) {
            String message = "The host has waited " + Words.duration((double) waited) + " for the target to complete "
                    + command + ".";
            say(() ->
                    findings.raise(Rule.STILL_WAITING, command.frame(), message).at(command.capsule.startTime));
        }
    }

    /** Returns what takes back all that {@link #close} and the calls before it change, but the findings. */
    Runnable suppose() {
        List<Stray> realSuspects = List.copyOf(suspects);
        List<Runnable> realUnsaid = List.copyOf(unsaid);
        Span realWitness = witness;
        TrackedCommand realExcess = excess;
        Span realFirstUnseen = firstUnseen;
        long realUnseen = unseen;
        return () -> {
            suspects.clear();
            suspects.addAll(realSuspects);
            unsaid.clear();
            unsaid.addAll(realUnsaid);
            witness = realWitness;
            excess = realExcess;
            firstUnseen = realFirstUnseen;
            unseen = realUnseen;
            closed = false;
        };
    }

    void close(long acknowledged) {
        closed = true;
        Span first = firstUnseen;
        if (first != null) {
            unsaid.add(() -> findings.raise(
                            Rule.RESULTS_UNSEEN,
                            first.frame,
                            "The capture does not show the result of %s.",
                            Words.count(unseen, "command"))
                    .at(first.startTime)
                    .times(unseen));
        }
        raiseWitnessed(acknowledged);
        suspects.forEach(stray -> raise(stray, complete));
        if (excess != null && excess.capsule.last <= acknowledged) {
            raiseExcess(complete);
        }
        if (evidence.isBorneOut()) {
            sayAll();
        } else if (evidence.isSettled()) {
            RULES.forEach(findings::withdraw);
        }
    }

    /** Whether the host sent a message after the transfer, by its ACKs or by more than a sniffer's skew. */
    private static boolean isAfter(Span send, Span transfer) {
        return send.follows >= transfer.first || send.startTime - transfer.startTime > Vantage.SKEW;
    }

    private void raiseWitnessed(long acknowledged) {
        Span send = witness;
        if (send != null && send.last <= acknowledged) {
            witness = null;
            while (!suspects.isEmpty() && isAfter(send, suspects.get(0).transfer())) {
                raise(suspects.remove(0), true);
            }
        }
    }

    private void raise(Stray stray, boolean proven) {
        say(() -> raise(
                        stray.rule(),
                        proven,
                        stray.transfer().frame,
                        stray.describeTransfer() + " " + stray.describeFault())
                .evidence(stray.offer() == null ? 0 : stray.offer().command.frame())
                .evidence(stray.completion() == null ? 0 : stray.completion().frame));
    }

    private Draft raise(Rule rule, boolean proven, long frame, String message) {
        Draft finding = proven
                ? findings.raise(rule, frame, message)
                : findings.raise(
                                Rule.COMMAND_SUSPECT,
                                frame,
                                "%s A message that the capture missed could explain it.",
                                message)
                        .detail("suspected", rule.id());
        return finding.ifPairedRight();
    }

    private void raiseExcess(boolean proven) {
        TrackedCommand command = excess;
        int depth = depthAtExcess;
        int allowed = allowedDepth;
        excess = null;
        if (command != null && depth > allowed) {
            String message = "With " + command + ", the host has " + depth + " commands open where the target allows "
                    + allowed + ".";
            say(() -> raise(Rule.QUEUE_DEPTH_EXCEEDED, proven, command.frame(), message));
        }
    }

    private void say(Runnable finding) {
        if (unsaid.size() < MOST_SUSPECTS) {
            unsaid.add(finding);
        }
        if (evidence.isSettled()) {
            sayAll();
        }
    }

    private void sayAll() {
        unsaid.forEach(Runnable::run);
        unsaid.clear();
    }
}
