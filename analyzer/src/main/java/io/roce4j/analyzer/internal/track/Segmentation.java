package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;

/** The size into which a sender cuts its requests or its responses, and the rules about keeping to it. */
final class Segmentation {
    private final Flow flow;
    private final int statedMtu;
    private int mtu;
    private long mtuFrame;

    /** No PSN has gone missing since the MTU showed, so the QP cannot have been given another. */
    private boolean certain;

    private int largestPayload;

    Segmentation(Flow flow, int statedMtu) {
        this.flow = flow;
        this.statedMtu = statedMtu;
    }

    /** As seen on the wire; 0 before any First or Middle packet. */
    int mtu() {
        return mtu;
    }

    int largestPayload() {
        return largestPayload;
    }

    /** The MTU that a violation may rest on, or 0. */
    int provenMtu() {
        return statedMtu != 0 ? statedMtu : certain ? mtu : 0;
    }

    /** The one payload of a First or Middle packet that {@link #check} passes over, or 0. */
    int settledMtu() {
        return certain ? mtu : 0;
    }

    /** Up to this payload, a Last or Only packet breaks no rule and tells nothing new. */
    int settledPayload() {
        int proven = provenMtu();
        int agreed = flow.connection.agreedMtu;
        int limit = Math.min(proven != 0 ? proven : Mtu.MAX, agreed != 0 ? agreed : Mtu.MAX);
        return Math.max(Math.max(mtu, Mtu.MIN), Math.min(largestPayload, limit));
    }

    void interrupt() {
        certain = false;
    }

    void check(Headers packet) {
        int payload = packet.payloadLength;
        Opcode opcode = packet.opcode();
        if (!packet.isSound() || !opcode.isSegmented()) {
            return;
        }
        boolean full = !opcode.position().ends();
        if (full ? payload != mtu || !certain : payload > Math.max(mtu, Mtu.MIN)) {
            judge(packet, full, flow.connection);
        }
    }

    private void judge(Headers packet, boolean full, TrackedConnection connection) {
        int payload = packet.payloadLength;
        int proven = provenMtu();
        int agreed = connection.agreedMtu;
        // A frame that the snap length cut may be two short packets that offloading merged.
        boolean oneProvenPacket = full || packet.isIcrcChecked();
        if (agreed != 0 && oneProvenPacket && (full ? payload != agreed : payload > agreed)) {
            connection
                    .sheet
                    .raise(
                            Rule.CM_MTU_IGNORED,
                            packet.frame,
                            "%s carries %d bytes, but the CM agreed on an MTU of %d.",
                            packet.opcode(),
                            payload,
                            agreed)
                    .evidence(connection.requestFrame);
        } else if (proven != 0 && oneProvenPacket && (full ? payload != proven : payload > proven)) {
            connection
                    .sheet
                    .raise(
                            full ? Rule.MTU_CHANGED : Rule.PAYLOAD_EXCEEDS_MTU,
                            packet.frame,
                            "%s carries %d bytes, but the MTU is %d.",
                            packet.opcode(),
                            payload,
                            proven)
                    .evidence(mtuFrame);
            return;
        }
        if (full) {
            mtu = payload;
            mtuFrame = packet.frame;
            certain = true;
        }
        if (oneProvenPacket && (full || payload > largestPayload)) {
            largestPayload = Math.max(largestPayload, payload);
            connection.compareMtus(flow, packet.frame);
        }
    }
}
