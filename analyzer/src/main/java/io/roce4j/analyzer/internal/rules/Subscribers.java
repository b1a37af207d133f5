package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Footprint;
import io.roce4j.analyzer.internal.sequence.Gap;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Segmentation;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.analyzer.internal.sequence.Subscriber;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Syndrome;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Hands one flow's events to its subscribers. The events that come with every packet go to them by name, which lets
 * the compiler inline the calls. All subscribers hear all other events.
 */
public final class Subscribers implements Subscriber {
    private final Side side;
    private final Traffic traffic;
    private final PacketRules packetRules;
    private final UpperLayerTap upperLayer;
    private final MessageRules messageRules;
    private final Operations operations;
    private final KeyUses keyUses;
    private final ResponseRules responseRules;
    private final MsnRules msnRules;
    private final CmAgreementRules agreementRules;
    private Subscriber @Nullable [] occasional;

    /** Since its first RNR NAK or fatal NAK, the occasional subscribers hear its responses too. */
    private boolean refusing;

    private @Nullable Subscribers peer;

    private Subscribers(Side side) {
        Footprint footprint = side.allowance().footprint();
        this.side = footprint.add(side);
        traffic = footprint.add(new Traffic(side));
        packetRules = new PacketRules(side);
        upperLayer = footprint.add(new UpperLayerTap(side));
        messageRules = new MessageRules(side);
        operations = new Operations(side);
        keyUses = new KeyUses(side);
        responseRules = new ResponseRules(side);
        msnRules = footprint.add(new MsnRules(side));
        agreementRules = new CmAgreementRules(side);
    }

    /** Those that a clean flow does without. A new rule about loss, NAKs or a flow's end is one more of them. */
    private Subscriber[] newOccasional() {
        return new Subscriber[] {
            new VantageNotes(side),
            new MtuRules(side),
            new RetryRules(side),
            new RnrRules(side),
            new SequenceNakRules(side),
            new FatalNakRules(side),
            new SilenceRules(side),
            new CompleteCaptureRules(side)
        };
    }

    private Subscriber[] occasional() {
        occasional = occasional == null ? newOccasional() : occasional;
        return occasional;
    }

    /** Makes the sequencer of a new flow, with its subscribers. */
    public static Sequencer sequencerFor(FlowId flow, Tallies tallies) {
        Allowance allowance = tallies.newAllowance();
        return new Sequencer(
                allowance,
                tallies.settings().mtu,
                sequencer -> new Subscribers(new Side(flow, sequencer, allowance, tallies, tallies.newFindings())));
    }

    @Override
    public void onPacket(Packet packet) {
        traffic.onPacket(packet);
        packetRules.onPacket(packet);
        upperLayer.onPacket(packet);
    }

    @Override
    public void onRequest(Packet request, Message message, @Nullable Opcode previous, long previousFrame) {
        messageRules.onRequest(request, message, previous, previousFrame);
    }

    @Override
    public void onResponse(Packet response, Reply reply) {
        responseRules.onResponse(response, reply);
        msnRules.onResponse(response, reply);
        agreementRules.onResponse(response, reply);
        if (refusing) {
            for (Subscriber each : occasional()) {
                each.onResponse(response, reply);
            }
        }
    }

    @Override
    public void onExecuted(Message message) {
        keyUses.onExecuted(message);
    }

    @Override
    public void onRetired(Message message) {
        operations.onRetired(message);
    }

    @Override
    public void onAskedToSlowDown(Packet cnp) {
        traffic.onAskedToSlowDown(cnp);
    }

    @Override
    public void onCopy(Packet copy, Sighting earlier, boolean certain) {
        tell(each -> each.onCopy(copy, earlier, certain));
    }

    @Override
    public void onOtherStart(Packet request, Agreement agreement) {
        tell(each -> each.onOtherStart(request, agreement));
    }

    @Override
    public void onOverlap(Packet request, Message read, int span) {
        tell(each -> each.onOverlap(request, read, span));
    }

    @Override
    public void onReadSpan(Message read, int impliedMtu, int seenMtu) {
        tell(each -> each.onReadSpan(read, impliedMtu, seenMtu));
    }

    @Override
    public void onSegmentSize(Packet packet, Segmentation before) {
        tell(each -> each.onSegmentSize(packet, before));
    }

    @Override
    public void onOvertaken(Sighting late, int laterPsn, long laterFrame, boolean certain) {
        tell(each -> each.onOvertaken(late, laterPsn, laterFrame, certain));
    }

    @Override
    public void onGap(Gap gap) {
        tell(each -> each.onGap(gap));
    }

    @Override
    public void onRetry(Retry retry) {
        tell(each -> each.onRetry(retry));
    }

    @Override
    public void onResend(Packet request, Retry retry, @Nullable Original original) {
        tell(each -> each.onResend(request, retry, original));
    }

    @Override
    public void onRestart(Packet request) {
        tell(each -> each.onRestart(request));
        upperLayer.onRestart();
    }

    @Override
    public void onNak(Packet nak, Reply reply) {
        refusing |= nak.syndrome() != Syndrome.NAK_SEQUENCE;
        tell(each -> each.onNak(nak, reply));
    }

    @Override
    public void onPairing(int connection, @Nullable Subscriber other, boolean sure) {
        peer = (Subscribers) other;
        side.pair(connection, peer == null ? null : peer.side, sure);
        upperLayer.onPairing(peer == null ? null : peer.upperLayer);
    }

    @Override
    public void onEnding(Ending ending) {
        upperLayer.onEnding(ending);
        tell(each -> each.onEnding(ending));
        occasional = null;
    }

    @Override
    public void onClosed(Ending ending) {
        Summary.close(half(), peer == null ? null : peer.half(), ending);
    }

    private Summary.Half half() {
        return new Summary.Half(side, traffic, operations);
    }

    private void tell(Consumer<Subscriber> event) {
        for (Subscriber each : new Subscriber[] {
            traffic, operations, keyUses, packetRules, messageRules, responseRules, msnRules, agreementRules
        }) {
            event.accept(each);
        }
        for (Subscriber each : occasional()) {
            event.accept(each);
        }
    }
}
