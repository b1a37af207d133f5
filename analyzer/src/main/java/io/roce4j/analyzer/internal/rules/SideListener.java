package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.FlowListener;
import io.roce4j.analyzer.internal.sequence.Gap;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Segmentation;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A side as its sequencer sees it: it counts the packets, and passes each event to the subscribers. */
final class SideListener extends Side implements FlowListener {
    private final Subscribers subscribers;
    private final UpperLayerTap upperLayer = new UpperLayerTap(this);
    /** The time of its latest packet outside the window. */
    private long lastPassed = Long.MIN_VALUE;

    SideListener(FlowId flow, Sequencer sequencer, Allowance allowance, Tallies tallies, Subscribers subscribers) {
        super(flow, sequencer, allowance, tallies);
        this.subscribers = subscribers;
    }

    @Override
    public void onPacket(Packet packet) {
        if (counts(packet.frame())) {
            count(packet);
        } else {
            pass(packet);
        }
        if (packet.isOdd()) {
            for (Subscriber each : subscribers.onOddPacket) {
                each.onOddPacket(this, packet);
            }
        }
        upperLayer.onPacket(packet);
    }

    private void pass(Packet packet) {
        if (lastPassed == Long.MIN_VALUE) {
            tallies().noteLive(sequencer(), true);
            tallies().surroundings().noteLive(packet.link().sourceMac());
        }
        lastPassed = packet.time();
    }

    private void count(Packet packet) {
        if (traffic().isEmpty()) {
            tallies().noteLive(sequencer(), true);
        }
        traffic().count(packet);
        if (traffic().packets() == 1) {
            tallies().surroundings().noteLive(link().sourceMac());
            tallies().time().noteFlow(link(), packet.time());
        }
        if (packet.is(Packet.ECN_MARKED) || packet.kind() == Kind.CNP) {
            TrafficRules.noteCongestion(this, packet);
        }
    }

    @Override
    public void onPairing(int connection, @Nullable FlowListener other, boolean sure) {
        SideListener peer = (SideListener) other;
        pair(connection, peer, sure);
        upperLayer.onPairing(peer == null ? null : peer.upperLayer);
    }

    @Override
    public void onTrim() {
        upperLayer.onTrim();
    }

    @Override
    public void onClosed(Ending ending) {
        for (Subscriber each : subscribers.onClosing) {
            each.onClosing(this);
        }
        if (recent != null) {
            tallies().reviewer().close(this, ending);
        }
        tallies().add(Summary.of(this, peer(), ending));
    }

    @Override
    public void onReview(Ending own, Ending peers) {
        tallies().reviewer().review(this, own, peers);
    }

    List<SideListener> withPeer() {
        return peer() instanceof SideListener other ? List.of(this, other) : List.of(this);
    }

    /** Returns its storage queue, if it is the host of one. */
    CommandReport.@Nullable Queue supposeEnding(Ending ending) {
        CommandReport.Queue queue = upperLayer.supposeEnding(ending);
        for (Subscriber each : subscribers.onEnding) {
            each.onEnding(this, ending);
        }
        return queue;
    }

    @Override
    public void onCopy(Packet copy, Sighting earlier, boolean certain) {
        for (Subscriber each : subscribers.onCopy) {
            each.onCopy(this, copy, earlier, certain);
        }
    }

    @Override
    public void onMisfit(Packet request, Message message, Opcode previous, long previousFrame) {
        for (Subscriber each : subscribers.onMisfit) {
            each.onMisfit(this, request, message, previous, previousFrame);
        }
    }

    @Override
    public void onOtherStart(Packet request, Agreement agreement) {
        for (Subscriber each : subscribers.onOtherStart) {
            each.onOtherStart(this, request, agreement);
        }
    }

    @Override
    public void onOverlap(Packet request, Message read, int span) {
        for (Subscriber each : subscribers.onOverlap) {
            each.onOverlap(this, request, read, span);
        }
    }

    @Override
    public void onReadSpan(Message read, int impliedMtu, int seenMtu) {
        for (Subscriber each : subscribers.onReadSpan) {
            each.onReadSpan(this, read, impliedMtu, seenMtu);
        }
    }

    @Override
    public void onSegmentSize(Packet packet, Segmentation before) {
        for (Subscriber each : subscribers.onSegmentSize) {
            each.onSegmentSize(this, packet, before);
        }
    }

    @Override
    public void onOvertaken(Sighting late, int laterPsn, long laterFrame, boolean certain) {
        for (Subscriber each : subscribers.onOvertaken) {
            each.onOvertaken(this, late, laterPsn, laterFrame, certain);
        }
    }

    @Override
    public void onGap(Gap gap) {
        for (Subscriber each : subscribers.onGap) {
            each.onGap(this, gap);
        }
    }

    @Override
    public void onRetry(Retry retry) {
        for (Subscriber each : subscribers.onRetry) {
            each.onRetry(this, retry);
        }
    }

    @Override
    public void onResend(Packet request, Retry retry, @Nullable Original original) {
        for (Subscriber each : subscribers.onResend) {
            each.onResend(this, request, retry, original);
        }
    }

    @Override
    public void onRestart(Packet request) {
        upperLayer.onRestart();
        for (Subscriber each : subscribers.onRestart) {
            each.onRestart(this, request);
        }
    }

    @Override
    public void onResponse(Packet response, Reply reply) {
        for (Subscriber each : subscribers.onResponse) {
            each.onResponse(this, response, reply);
        }
    }

    @Override
    public void onNak(Packet nak, Reply reply) {
        for (Subscriber each : subscribers.onNak) {
            each.onNak(this, nak, reply);
        }
    }

    @Override
    public void onAskedToSlowDown(Packet cnp) {
        for (Subscriber each : subscribers.onAskedToSlowDown) {
            each.onAskedToSlowDown(this, cnp);
        }
    }

    @Override
    public void onExecuted(Message message) {
        for (Subscriber each : subscribers.onExecuted) {
            each.onExecuted(this, message);
        }
    }

    @Override
    public void onRetired(Message message) {
        for (Subscriber each : subscribers.onRetired) {
            each.onRetired(this, message);
        }
    }

    @Override
    public void onEnding(Ending ending) {
        tallies().noteLive(sequencer(), false);
        if (lastPassed != Long.MIN_VALUE) {
            tallies().surroundings().noteHeard(flow().source(), lastPassed);
        }
        upperLayer.onEnding(ending);
        for (Subscriber each : subscribers.onEnding) {
            each.onEnding(this, ending);
        }
    }

    @Override
    public long load(int depth) {
        return depth == 1
                ? gaps() + connection() + subscribers.onResponse.length
                : loadCounts() + (upperLayer.isGuessing() ? 1 : 0);
    }
}
