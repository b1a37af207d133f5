package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketView;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What a host's network stack would drop a frame for. Over UDP it does; in a simulation the probe has to. */
final class FrameFaults {
    private static final int IPV4_HEADER = 20;

    private FrameFaults() {}

    static @Nullable String of(FrameView frame, FrameView.Content content, InetAddress from, InetAddress to) {
        if (content != FrameView.Content.ROCE_V2) {
            return "is not UDP to port 4791";
        }
        if (!frame.udpLengthAgrees() || frame.capturedTransportLength() < frame.transportLength()) {
            return "has an IP or UDP length that does not fit it";
        }
        ByteBuf bytes = frame.buffer();
        int size = from.getAddress().length;
        int source = frame.networkOffset() + (frame.isIpv6() ? 8 : 12);
        if (frame.isIpv6() == (from instanceof Inet4Address)
                || !Arrays.equals(ByteBufUtil.getBytes(bytes, source, size), from.getAddress())
                || !Arrays.equals(ByteBufUtil.getBytes(bytes, source + size, size), to.getAddress())) {
            return "is not from " + from.getHostAddress() + " to " + to.getHostAddress();
        }
        if (frame.isIpv6() || frame.hasIpOptions()) {
            return null;
        }
        int sum = 0;
        for (int at = 0; at < IPV4_HEADER; at += 2) {
            sum += bytes.getUnsignedShort(frame.networkOffset() + at);
        }
        return sum % 0xFFFF == 0 ? null : "has a wrong IPv4 header checksum";
    }

    static boolean hasRightIcrc(FrameView frame) {
        int end = frame.transportOffset() + frame.transportLength();
        return frame.transportLength() >= PacketView.BTH_LENGTH + Icrc.LENGTH
                && frame.buffer().getIntLE(end - Icrc.LENGTH)
                        == new Icrc()
                                .compute(
                                        frame.buffer(),
                                        frame.networkOffset(),
                                        frame.transportOffset(),
                                        frame.transportLength());
    }
}
