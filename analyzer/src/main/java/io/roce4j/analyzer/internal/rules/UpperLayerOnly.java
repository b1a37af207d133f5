package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.internal.sequence.Subscriber;
import org.jspecify.annotations.Nullable;

/** Takes the place of {@link Subscribers} for the dissector, which needs a flow's upper layer and no rule. */
public final class UpperLayerOnly implements Subscriber {
    private final UpperLayerTap tap;

    private UpperLayerOnly(Side side) {
        tap = new UpperLayerTap(side);
    }

    public static Sequencer sequencerFor(FlowId flow, Tallies tallies) {
        Allowance allowance = tallies.newAllowance();
        return new Sequencer(
                allowance,
                tallies.settings().mtu,
                sequencer -> new UpperLayerOnly(new Side(flow, sequencer, allowance, tallies, tallies.newFindings())));
    }

    @Override
    public void onPacket(Packet packet) {
        tap.onPacket(packet);
    }

    @Override
    public void onRestart(Packet request) {
        tap.onRestart();
    }

    @Override
    public void onPairing(int connection, @Nullable Subscriber peer, boolean sure) {
        tap.onPairing(peer instanceof UpperLayerOnly other ? other.tap : null);
    }

    @Override
    public void onEnding(Ending ending) {
        tap.onEnding(ending);
    }
}
