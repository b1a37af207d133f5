package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Mtu;

/** The size into which a sender cuts its requests, or its READ responses. */
public final class Segmentation {
    private final int statedMtu;
    private int mtu;
    private long frame;
    private int largestPayload = Mtu.MIN;

    /** No PSN has gone missing since the MTU showed, so the QP cannot have been given another. */
    private boolean certain;

    Segmentation(int statedMtu) {
        this.statedMtu = statedMtu;
    }

    /** As seen on the wire; 0 before any First or Middle packet. */
    public int mtu() {
        return mtu;
    }

    /** Where that showed. */
    public long frame() {
        return frame;
    }

    /** The MTU that a violation may rest on, or 0. */
    public int provenMtu() {
        return statedMtu != 0 ? statedMtu : certain ? mtu : 0;
    }

    /** Whether a packet cannot have been cut at an MTU; 0 stands for an unknown one. */
    public static boolean misfits(Packet packet, int mtu) {
        return mtu != 0
                && (packet.opcode().position().ends() ? packet.payloadLength() > mtu : packet.payloadLength() != mtu);
    }

    void interrupt() {
        certain = false;
    }

    /** Returns whether the packet's size is news, which the caller then tells and has this {@link #learn}. */
    boolean isNews(Packet packet) {
        int payload = packet.payloadLength();
        // A frame that the snap length cut may be two short packets that offloading merged.
        return (packet.opcode().position().ends()
                        ? payload > largestPayload && packet.isIcrcChecked()
                        : payload != mtu || !certain)
                && packet.isSound();
    }

    void learn(Packet packet) {
        if (misfits(packet, provenMtu())) {
            return;
        }
        largestPayload = Math.max(largestPayload, packet.payloadLength());
        if (!packet.opcode().position().ends()) {
            mtu = packet.payloadLength();
            largestPayload = mtu;
            frame = packet.frame();
            certain = true;
        }
    }
}
