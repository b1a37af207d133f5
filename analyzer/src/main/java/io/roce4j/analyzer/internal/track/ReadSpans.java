package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;

/** Which PSNs a READ takes. That depends on the MTU, which a capture may not have shown yet. */
final class ReadSpans {
    private ReadSpans() {}

    /** True if {@code packet} asks again for part of {@code read}, from a position after its first. */
    static boolean resumes(SentPacket read, Headers packet, long position, Flow flow) {
        long skipped = position - read.position;
        if (read.kind() != Kind.READ || packet.kind() != Kind.READ || skipped <= 0 || !read.isSound()) {
            return false;
        }
        int likely = likelyMtu(flow);
        if (!packet.isTrusted()) {
            return skipped < read.span(likely != 0 ? likely : Mtu.MAX);
        }
        long offset = packet.address - read.address;
        long mtu = offset / skipped;
        return packet.remoteKey == read.remoteKey
                && offset > 0
                && offset < read.dmaLength
                && offset + packet.dmaLength <= read.dmaLength
                && offset % skipped == 0
                && Mtu.isValid((int) mtu)
                && (likely == 0 || skipped < read.span(likely));
    }

    /** How many PSNs are missing between a packet and the next one seen, as far as can be told. */
    static long missingAfter(SentPacket sent, long nextPosition, Flow flow) {
        long step = nextPosition - sent.position;
        if (sent.kind() == Kind.READ && !sent.isSound()) {
            return step > Shared.FAR ? step : 0;
        }
        int likely = likelyMtu(flow);
        if (likely != 0 && step >= sent.span(likely)) {
            return step - sent.span(likely);
        }
        int mtu = Mtu.MIN;
        while (mtu < Mtu.MAX && step < sent.span(mtu)) {
            mtu *= 2;
        }
        if (likely != 0 && step == sent.span(mtu)) {
            flow.connection.mtusDiffer(sent.frame, mtu, likely, flow);
        }
        return Math.max(0, step - sent.span(mtu));
    }

    /** The sender's own MTU if it has shown, otherwise its peer's, otherwise 0. */
    static int likelyMtu(Flow flow) {
        Flow peer = flow.peer;
        int own = flow.mtu();
        return own != 0 || peer == null ? own : peer.mtu();
    }
}
