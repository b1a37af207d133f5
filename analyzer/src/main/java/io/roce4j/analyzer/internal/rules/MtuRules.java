package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Segmentation;

/** Holds a sender to its own MTU, to the one that the CM agreed, and to its peer's. */
final class MtuRules extends Subscriber {

    @Override
    void onSegmentSize(Side side, Packet packet, Segmentation before) {
        Agreement agreed = side.sequencer().agreement();
        int payload = packet.payloadLength();
        boolean full = !packet.opcode().position().ends();
        if (agreed != null && Segmentation.misfits(packet, agreed.mtu())) {
            side.raise(
                            Rule.CM_MTU_IGNORED,
                            packet.frame(),
                            "%s carries %d bytes, but the CM agreed on an MTU of %d.",
                            packet.opcode(),
                            payload,
                            agreed.mtu())
                    .evidence(agreed.requestFrame());
        } else if (Segmentation.misfits(packet, before.provenMtu())) {
            side.raise(
                            full ? Rule.MTU_CHANGED : Rule.PAYLOAD_EXCEEDS_MTU,
                            packet.frame(),
                            "%s carries %d bytes, but the MTU is %d.",
                            packet.opcode(),
                            payload,
                            before.provenMtu())
                    .evidence(before.frame());
            return;
        }
        Side peer = side.peer();
        int peerMtu = peer == null ? 0 : peer.sequencer().mtu().own();
        if (Segmentation.misfits(packet, peerMtu)) {
            differ(side, packet.frame(), Integer.highestOneBit(payload - 1) * 2, peerMtu);
        }
    }

    @Override
    void onReadSpan(Side side, Message read, int impliedMtu, int seenMtu) {
        if (impliedMtu != seenMtu) {
            differ(side, read.frame(), impliedMtu, seenMtu);
        }
    }

    static void differ(Side side, long frame, int mtu, int peerMtu) {
        if (side.sequencer().agreement() == null) {
            side.acrossSides(
                            Rule.MTU_DIFFERS,
                            frame,
                            "%s segments at %d bytes, and %s at %d.",
                            side.flow().source(),
                            mtu,
                            side.flow().destination(),
                            peerMtu)
                    .cause(Cause.MTU_MISMATCH, "The two sides segment differently.");
        }
        side.noteDisagreement();
    }
}
