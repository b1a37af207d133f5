package io.roce4j.analyzer.internal.vantage;

import static io.roce4j.analyzer.internal.decode.Address.mix;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.Frame;

/** Hashes of what no path may change in a packet. One instance serves frame after frame. */
final class Fingerprint {
    private final FrameView view;
    private final PacketView transport = new PacketView();

    long source;
    long destination;
    /** The packets from one host to one queue pair. */
    long flow;

    long packet;
    int psn;

    Fingerprint(int[] rocePorts) {
        view = new FrameView().alsoRoceOn(rocePorts);
    }

    /** Returns false for a frame with no BTH. */
    boolean take(Frame frame) {
        int captured = view.wrap(frame).hasBth() ? view.capturedTransportLength() : 0;
        if (captured < PacketView.BTH_LENGTH) {
            return false;
        }
        int at = view.transportOffset();
        transport.wrap(view.buffer(), at, view.transportLength());
        source = mix(view.sourceHigh(), view.sourceLow());
        destination = mix(view.destinationHigh(), view.destinationLow());
        flow = mix(mix(mix(0, source), destination), transport.destinationQp());
        psn = transport.psn();
        // The word after the BTH tells an ACK from a NAK.
        int word = captured < PacketView.BTH_LENGTH + Integer.BYTES
                ? 0
                : view.buffer().getInt(at + PacketView.BTH_LENGTH);
        packet = mix(
                mix(mix(mix(mix(flow, view.buffer().getByte(at)), psn), view.transportLength()), view.identification()),
                word);
        return true;
    }
}
