package io.roce4j.analyzer.internal.upper;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Budget;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.analyzer.upper.Command;
import io.roce4j.analyzer.upper.Conversation;
import io.roce4j.analyzer.upper.Queue;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.codec.Kind;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** Shows a connection's messages to its layer, and matches completions and transfers to the commands that it finds. */
final class Commands implements Queue, Reassembly.Listener {
    private static final int MOST_OPEN = 4096;
    private static final int MOST_ORPHANS = 256;
    private static final int FREE_COMMANDS = 8;

    private final Layers layers;
    private final Claim claim;
    private final QueueRules rules;
    private final Allowance allowance;
    private final Offers offers;
    private final QueueTotals totals;
    private final Conversation conversation;

    /** By id, the oldest first. */
    private final Map<Long, TrackedCommand> open = new LinkedHashMap<>();

    /** Completed, but the completion may yet turn out to be lost, and be sent again. */
    private final ArrayDeque<TrackedCommand> arriving = new ArrayDeque<>(2);

    /** The ids of completions without a command. */
    private final LongHashSet orphans = new LongHashSet();

    private int mostOpen = FREE_COMMANDS;
    private boolean forgotOpen;
    private @Nullable Span atHand;
    private @Nullable Span latestSend;
    private @Nullable String name;
    private long acknowledged = Direction.NONE;
    private int maxDepth;
    private long unmatched;
    private long unread;

    Commands(Layers layers, UpperLayer layer, Claim claim, QueueRules rules, Allowance allowance) {
        this.layers = layers;
        this.claim = claim;
        this.rules = rules;
        this.allowance = allowance;
        offers = new Offers(allowance);
        totals = new QueueTotals(allowance);
        conversation = layer.open(this);
    }

    Conversation conversation() {
        return conversation;
    }

    @Override
    public Command begin(long id, String kind) {
        Span capsule = take(true);
        TrackedCommand command = rules.newCommand(id, kind, capsule);
        capsule.command = command;
        claim.evidence.noteCommand();
        return command;
    }

    @Override
    public @Nullable Command complete(long id) {
        Span completion = take(false);
        TrackedCommand command = open.get(id);
        // A hole may hide its completion, and a later command with the same id.
        if (command != null
                && rules.spansHole(command)
                && completion.endTime - command.capsule.startTime > totals.slowest()) {
            abandon(open.remove(id));
            command = null;
        }
        if (command == null) {
            if (forgotOpen) {
                allowance.note(Budget.Loss.RESULTS);
            }
            unmatched++;
            if (orphans.size() >= MOST_ORPHANS) {
                orphans.clear();
            }
            orphans.add(id);
            return null;
        }
        // A sniffer may record a command just before the completion that freed its id.
        TrackedCommand elder = command.elder;
        command.elder = null;
        if (elder != null
                && rules.isSurelyOpen(elder)
                && completion.startTime - command.capsule.endTime <= Vantage.SKEW) {
            command = elder;
        } else {
            open.remove(id);
            abandon(elder);
        }
        command.confusable |= !rules.hasAllCommands() && completion.follows < command.capsule.last;
        completion.command = command;
        claim.evidence.noteAnswer();
        return command;
    }

    @Override
    public void resultUnseen() {
        rules.onResultUnseen(Objects.requireNonNull(latestSend));
    }

    @Override
    public void allow(int depth) {
        rules.allow(depth);
    }

    @Override
    public void name(String words) {
        name = words;
    }

    @Override
    public void onSend(Span send, ByteBuf bytes, boolean whole) {
        atHand = send;
        latestSend = send;
        send.startsMessage =
                send.fromHost ? conversation.fromHost(bytes, send.length) : conversation.fromTarget(bytes, send.length);
        atHand = null;
        if (send.startsMessage || whole) {
            claim.evidence.noteSend(send.startsMessage);
        }
        if (!send.startsMessage) {
            unread++;
            rules.onGap(send.fromHost);
            if (!send.fromHost) {
                rules.onResultUnseen(send);
            }
        }
        TrackedCommand command = send.command;
        if (command != null && send.fromHost) {
            admit(command);
        } else if (command != null) {
            close(command, send);
            arriving.add(command);
        }
        if (send.fromHost) {
            rules.onHostSend(send, acknowledged);
        }
    }

    @Override
    public void onTransfer(Span transfer) {
        if (transfer.fromHost || transfer.length == 0) {
            return;
        }
        Offer offer = offers.covering(transfer);
        if (offer == null) {
            unmatched++;
            transfer.stray = Stray.of(transfer, offers.nearest(transfer));
            rules.onStray(transfer.stray);
            return;
        }
        transfer.command = offer.command;
        transfer.offset = offer.offset + (transfer.address - offer.address);
        transfer.startsMessage = offer.holdsMessage && transfer.address == offer.address;
        if (!offer.command.isServed()) {
            claim.evidence.noteAnswer();
        }
        offer.command.serveWith(transfer);
    }

    @Override
    public void onFragment(Span span, Fragment packet) {
        TrackedCommand command = span.command;
        Kind kind = packet.opcode.kind();
        if (span.startsMessage
                && packet.position == span.first
                && command != null
                && command.isOpen()
                && (kind == Kind.WRITE || kind == Kind.READ_RESPONSE)) {
            conversation.onMessage(command, kind == Kind.READ_RESPONSE, packet.payload());
        }
        if (layers.tellsRoles()) {
            layers.tell(new PacketRole(claim, span, packet));
        }
    }

    @Override
    public void onGap(boolean fromHost) {
        rules.onGap(fromHost);
    }

    /** The host has acknowledged the target's requests up to a position. */
    void onArrived(long position) {
        while (!arriving.isEmpty()) {
            Span completion = arriving.element().completion();
            if (completion != null && completion.last > position && arriving.size() <= mostOpen) {
                return;
            }
            count(arriving.remove());
        }
    }

    /** Takes the depth once the target has got the commands, so that a capture of one direction shows none. */
    void onAcknowledged(long position) {
        acknowledged = position;
        maxDepth = Math.max(maxDepth, rules.surelyOpen());
    }

    void trim() {
        offers.trim();
    }

    void end(long now, FlowId host, String recognisedBy) {
        onArrived(Long.MAX_VALUE);
        judgeOpen(now);
        List.copyOf(open.values()).forEach(this::abandon);
        boolean shown = !rules.findings().isHidden() && !totals.isNarrowedAway();
        if (claim.evidence.isBorneOut() && shown) {
            layers.ledger().add(describe(totals, host, recognisedBy), totals);
        }
    }

    CommandReport.@Nullable Queue supposeEnd(long now, FlowId host, String recognisedBy) {
        Runnable restore = rules.suppose();
        judgeOpen(now);
        restore.run();
        QueueTotals unfinished = new QueueTotals(allowance);
        open.values().forEach(command -> unfinished.add(command, null, true));
        return claim.evidence.isBorneOut() ? describe(unfinished, host, recognisedBy) : null;
    }

    private void judgeOpen(long now) {
        for (TrackedCommand command : open.values()) {
            if (command.capsule.last <= acknowledged) {
                rules.onLeftOpen(command, now, totals.slowest());
            }
            if (!command.isStanding() && (acknowledged == Direction.NONE || !rules.isSurelyOpen(command))) {
                rules.onResultUnseen(command.capsule);
            }
        }
        rules.close(acknowledged);
    }

    private CommandReport.Queue describe(QueueTotals sums, FlowId host, String recognisedBy) {
        return new CommandReport.Queue(
                claim.connection,
                claim.layer,
                name,
                recognisedBy,
                host.source().toString(),
                host.destination().toString(),
                rules.allowedDepth() == 0 ? null : rules.allowedDepth(),
                acknowledged == Direction.NONE ? 0 : Math.max(1, maxDepth),
                unmatched,
                unread,
                sums.kinds(),
                sums.split());
    }

    private Span take(boolean fromHost) {
        Span send = atHand;
        if (send == null || send.fromHost != fromHost) {
            throw new IllegalStateException(
                    "a SEND of the host may begin one command, and one of the target may complete one");
        }
        atHand = null;
        return send;
    }

    private void admit(TrackedCommand command) {
        TrackedCommand elder = open.remove(command.id());
        if (elder != null) {
            abandon(elder.elder);
            elder.elder = null;
            elder.confusable = true;
            command.elder = elder;
        }
        // That completion may have been its own, if it was recorded early or this is a resend.
        boolean orphaned = orphans.remove(command.id());
        command.confusable = elder != null || orphaned;
        command.targetGaps = orphaned ? -1 : command.targetGaps;
        command.drawn = allowance.draw(TrackedCommand.BYTES) ? TrackedCommand.BYTES : 0;
        if (open.size() >= (command.drawn > 0 ? MOST_OPEN : FREE_COMMANDS)) {
            forgotOpen = true;
            abandon(open.remove(open.keySet().iterator().next()));
        }
        open.put(command.id(), command);
        mostOpen = Math.max(mostOpen, open.size());
        offers.open(command);
        rules.onBegun(command);
    }

    /** Gives up waiting for a completion. What the command offered is forgotten, as if the capture had missed it. */
    private void abandon(@Nullable TrackedCommand command) {
        if (command != null) {
            abandon(command.elder);
            command.elder = null;
            if (!command.isStanding() && !rules.isSurelyOpen(command) && !rules.isClosed()) {
                rules.onResultUnseen(command.capsule);
            }
            close(command, null);
            count(command);
            if (!command.offers().isEmpty()) {
                rules.onGap(true);
            }
        }
    }

    private void close(TrackedCommand command, @Nullable Span completion) {
        command.close(completion);
        offers.close(command);
        rules.onClosed(command);
    }

    private void count(TrackedCommand command) {
        allowance.giveBack(command.drawn);
        Timing timing = command.time();
        boolean shown = rules.findings().shows(command.frame());
        totals.add(command, timing, shown);
        if (timing != null && shown) {
            layers.ledger().add(claim, command, timing);
        }
    }
}
