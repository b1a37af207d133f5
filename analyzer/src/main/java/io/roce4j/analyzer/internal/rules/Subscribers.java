package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** All subscribers of an analysis, by the events that they override. A new set of rules is one more line here. */
public final class Subscribers {
    private final Tallies tallies;
    private final Map<String, List<Subscriber>> byEvent = new HashMap<>();
    final Subscriber[] onCopy;
    final Subscriber[] onMisfit;
    final Subscriber[] onOtherStart;
    final Subscriber[] onOverlap;
    final Subscriber[] onReadSpan;
    final Subscriber[] onSegmentSize;
    final Subscriber[] onOvertaken;
    final Subscriber[] onGap;
    final Subscriber[] onRetry;
    final Subscriber[] onResend;
    final Subscriber[] onRestart;
    final Subscriber[] onResponse;
    final Subscriber[] onNak;
    final Subscriber[] onAskedToSlowDown;
    final Subscriber[] onExecuted;
    final Subscriber[] onRetired;
    final Subscriber[] onEnding;
    final Subscriber[] onOddPacket;
    final Subscriber[] onClosing;

    public Subscribers(Tallies tallies) {
        this.tallies = tallies;
        List<Subscriber> all = new ArrayList<>(List.of(
                new TrafficRules(),
                new Operations(),
                new TimeRules(),
                new KeyUses(),
                new PacketRules(),
                new MessageRules(),
                new ResponseRules(),
                new MsnRules(),
                new CmAgreementRules(),
                new VantageNotes(),
                new MtuRules(),
                new RetryRules(),
                new RnrRules(),
                new SequenceNakRules(),
                new FatalNakRules(),
                new SilenceRules(),
                new CompleteCaptureRules()));
        if (tallies.isWatched()) {
            all.add(tallies.reviewer());
        }
        // Whoever asks for the roles of frames needs the upper layers alone.
        for (Subscriber subscriber : tallies.layers().tellsRoles() ? List.<Subscriber>of() : all) {
            for (Method method : subscriber.getClass().getDeclaredMethods()) {
                byEvent.computeIfAbsent(method.getName(), unused -> new ArrayList<>())
                        .add(subscriber);
            }
        }
        onCopy = hearing("onCopy");
        onMisfit = hearing("onMisfit");
        onOtherStart = hearing("onOtherStart");
        onOverlap = hearing("onOverlap");
        onReadSpan = hearing("onReadSpan");
        onSegmentSize = hearing("onSegmentSize");
        onOvertaken = hearing("onOvertaken");
        onGap = hearing("onGap");
        onRetry = hearing("onRetry");
        onResend = hearing("onResend");
        onRestart = hearing("onRestart");
        onResponse = hearing("onResponse");
        onNak = hearing("onNak");
        onAskedToSlowDown = hearing("onAskedToSlowDown");
        onExecuted = hearing("onExecuted");
        onRetired = hearing("onRetired");
        onEnding = hearing("onEnding");
        onOddPacket = hearing("onOddPacket");
        onClosing = hearing("onClosing");
    }

    /** Makes the sequencer of a new flow. */
    public Sequencer sequencerFor(FlowId flow) {
        Allowance allowance = new Allowance(tallies.budget());
        return new Sequencer(
                allowance,
                tallies.settings().mtu,
                sequencer -> new SideListener(flow, sequencer, allowance, tallies, this));
    }

    private Subscriber[] hearing(String event) {
        return byEvent.getOrDefault(event, List.of()).stream().distinct().toArray(Subscriber[]::new);
    }
}
