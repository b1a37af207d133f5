package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.FlowId;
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
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Hands one flow's events to its subscribers. A subscriber is made when its first event comes, so a flow pays only for
 * what happens on it.
 */
public final class Subscribers implements Subscriber {
    /** One that is {@code dormant} hears of ordinary responses only after some other event has woken it. */
    private record Entry(Class<? extends Subscriber> type, Function<Side, Subscriber> maker, boolean dormant) {}

    private static final Entry[] ENTRIES = {
        new Entry(Traffic.class, Traffic::new, false),
        new Entry(Operations.class, Operations::new, false),
        new Entry(KeyUses.class, KeyUses::new, false),
        new Entry(PacketRules.class, PacketRules::new, false),
        new Entry(VantageNotes.class, VantageNotes::new, false),
        new Entry(MessageRules.class, MessageRules::new, false),
        new Entry(MtuRules.class, MtuRules::new, false),
        new Entry(ResponseRules.class, ResponseRules::new, false),
        new Entry(MsnRules.class, MsnRules::new, false),
        new Entry(CmAgreementRules.class, CmAgreementRules::new, false),
        new Entry(RetryRules.class, RetryRules::new, false),
        new Entry(RnrRules.class, RnrRules::new, true),
        new Entry(SequenceNakRules.class, SequenceNakRules::new, false),
        new Entry(FatalNakRules.class, FatalNakRules::new, true),
        new Entry(SilenceRules.class, SilenceRules::new, false),
        new Entry(CompleteCaptureRules.class, CompleteCaptureRules::new, false),
    };

    /** For each event, a bit for each entry that overrides it. */
    private static final Map<String, Integer> HEARERS = hearers();

    private static final int PACKET = hearersOf("onPacket");
    private static final int REQUEST = hearersOf("onRequest");
    private static final int RESPONSE = hearersOf("onResponse");
    private static final int EXECUTED = hearersOf("onExecuted");
    private static final int RETIRED = hearersOf("onRetired");
    private static final int SLOW_DOWN = hearersOf("onAskedToSlowDown");
    private static final int AWAKE_FROM_THE_START = IntStream.range(0, ENTRIES.length)
            .map(index -> ENTRIES[index].dormant() ? 0 : 1 << index)
            .sum();

    private final Side side;
    private final UpperLayerTap upperLayer;
    private final @Nullable Subscriber[] made = new Subscriber[ENTRIES.length];
    private int awake = AWAKE_FROM_THE_START;
    private @Nullable Subscribers peer;

    private Subscribers(Side side) {
        this.side = side;
        upperLayer = new UpperLayerTap(side);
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
        for (int hearers = PACKET; hearers != 0; hearers &= hearers - 1) {
            first(hearers).onPacket(packet);
        }
        upperLayer.onPacket(packet);
    }

    @Override
    public void onRequest(Packet request, Message message, @Nullable Opcode previous, long previousFrame) {
        for (int hearers = REQUEST; hearers != 0; hearers &= hearers - 1) {
            first(hearers).onRequest(request, message, previous, previousFrame);
        }
    }

    @Override
    public void onResponse(Packet response, Reply reply) {
        for (int hearers = RESPONSE & awake; hearers != 0; hearers &= hearers - 1) {
            first(hearers).onResponse(response, reply);
        }
    }

    @Override
    public void onExecuted(Message message) {
        for (int hearers = EXECUTED; hearers != 0; hearers &= hearers - 1) {
            first(hearers).onExecuted(message);
        }
    }

    @Override
    public void onRetired(Message message) {
        for (int hearers = RETIRED; hearers != 0; hearers &= hearers - 1) {
            first(hearers).onRetired(message);
        }
    }

    @Override
    public void onAskedToSlowDown(Packet cnp) {
        for (int hearers = SLOW_DOWN; hearers != 0; hearers &= hearers - 1) {
            first(hearers).onAskedToSlowDown(cnp);
        }
    }

    @Override
    public void onCopy(Packet copy, Sighting earlier, boolean certain) {
        tell("onCopy", each -> each.onCopy(copy, earlier, certain));
    }

    @Override
    public void onOtherStart(Packet request, Agreement agreement) {
        tell("onOtherStart", each -> each.onOtherStart(request, agreement));
    }

    @Override
    public void onOverlap(Packet request, Message read, int span) {
        tell("onOverlap", each -> each.onOverlap(request, read, span));
    }

    @Override
    public void onReadSpan(Message read, int impliedMtu, int seenMtu) {
        tell("onReadSpan", each -> each.onReadSpan(read, impliedMtu, seenMtu));
    }

    @Override
    public void onSegmentSize(Packet packet, Segmentation before) {
        tell("onSegmentSize", each -> each.onSegmentSize(packet, before));
    }

    @Override
    public void onOvertaken(Sighting late, int laterPsn, long laterFrame, boolean certain) {
        tell("onOvertaken", each -> each.onOvertaken(late, laterPsn, laterFrame, certain));
    }

    @Override
    public void onGap(Gap gap) {
        tell("onGap", each -> each.onGap(gap));
    }

    @Override
    public void onRetry(Retry retry) {
        tell("onRetry", each -> each.onRetry(retry));
    }

    @Override
    public void onResend(Packet request, Retry retry, @Nullable Original original) {
        tell("onResend", each -> each.onResend(request, retry, original));
    }

    @Override
    public void onRestart(Packet request) {
        tell("onRestart", each -> each.onRestart(request));
        upperLayer.onRestart();
    }

    @Override
    public void onNak(Packet nak, Reply reply) {
        tell("onNak", each -> each.onNak(nak, reply));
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
        tell("onEnding", each -> each.onEnding(ending));
    }

    @Override
    public void onClosed(Ending ending) {
        Summary.close(half(), peer == null ? null : peer.half(), ending);
    }

    private Summary.Half half() {
        return new Summary.Half(side, (Traffic) first(1), (Operations) first(2));
    }

    private void tell(String event, Consumer<Subscriber> call) {
        for (int hearers = hearersOf(event); hearers != 0; hearers &= hearers - 1) {
            call.accept(first(hearers));
        }
    }

    /** The subscriber of the lowest bit. */
    private Subscriber first(int hearers) {
        Subscriber subscriber = made[Integer.numberOfTrailingZeros(hearers)];
        return subscriber != null ? subscriber : make(Integer.numberOfTrailingZeros(hearers));
    }

    private Subscriber make(int index) {
        Subscriber subscriber = ENTRIES[index].maker().apply(side);
        made[index] = subscriber;
        awake |= 1 << index;
        return subscriber;
    }

    private static int hearersOf(String event) {
        return HEARERS.getOrDefault(event, 0);
    }

    private static Map<String, Integer> hearers() {
        Map<String, Integer> hearers = new HashMap<>();
        for (int index = 0; index < ENTRIES.length; index++) {
            for (Method method : ENTRIES[index].type().getDeclaredMethods()) {
                hearers.put(method.getName(), hearers.getOrDefault(method.getName(), 0) | (1 << index));
            }
        }
        return hearers;
    }
}
