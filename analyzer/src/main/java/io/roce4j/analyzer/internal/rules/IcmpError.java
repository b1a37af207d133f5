package io.roce4j.analyzer.internal.rules;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.PacketView;
import org.jspecify.annotations.Nullable;

/** An ICMP error about a RoCE packet from {@code source} to {@code destination}. */
public record IcmpError(
        Cause cause, Address sender, Address source, Address destination, int code, int mtu, long frame, long time) {
    private static final int HEADER = 8;
    private static final int UDP = 17;

    /** Null unless the message is an error, and the packet that it quotes is UDP to port 4791. */
    static @Nullable IcmpError read(long frame, long time, ByteBuf icmp, FrameView view) {
        boolean ipv6 = view.isIpv6();
        int code = icmp.getUnsignedByte(1);
        Cause cause = ipv6 ? causeOnIpv6(icmp.getUnsignedByte(0), code) : causeOnIpv4(icmp.getUnsignedByte(0), code);
        int udp = HEADER + (ipv6 ? 40 : 4 * (icmp.getByte(HEADER) & 0xF));
        if (cause == null
                || udp < HEADER + 20
                || icmp.capacity() < udp + 4
                || icmp.getByte(HEADER + (ipv6 ? 6 : 9)) != UDP
                || icmp.getUnsignedShort(udp + 2) != PacketView.UDP_PORT) {
            return null;
        }
        return new IcmpError(
                cause,
                Address.sourceOf(view),
                Address.read(icmp, HEADER + (ipv6 ? 8 : 12), ipv6, view.tenant()),
                Address.read(icmp, HEADER + (ipv6 ? 24 : 16), ipv6, view.tenant()),
                code,
                ipv6 ? icmp.getInt(4) : icmp.getUnsignedShort(6),
                frame,
                time);
    }

    private static @Nullable Cause causeOnIpv4(int type, int code) {
        return switch (type) {
            case 3 ->
                switch (code) {
                    case 2, 3 -> Cause.PORT_UNREACHABLE;
                    case 4 -> Cause.FRAME_TOO_LARGE;
                    case 9, 10, 13 -> Cause.PACKET_FILTERED;
                    default -> Cause.HOST_UNREACHABLE;
                };
            case 11 -> code == 0 ? Cause.HOP_LIMIT : Cause.FRAME_TOO_LARGE;
            case 12 -> Cause.IP_HEADER;
            default -> null;
        };
    }

    private static @Nullable Cause causeOnIpv6(int type, int code) {
        return switch (type) {
            case 1 ->
                switch (code) {
                    case 1, 5, 6 -> Cause.PACKET_FILTERED;
                    case 2 -> Cause.LINK_LOCAL_GID;
                    case 4 -> Cause.PORT_UNREACHABLE;
                    default -> Cause.HOST_UNREACHABLE;
                };
            case 2 -> Cause.FRAME_TOO_LARGE;
            case 3 -> code == 0 ? Cause.HOP_LIMIT : Cause.FRAME_TOO_LARGE;
            case 4 -> Cause.IP_HEADER;
            default -> null;
        };
    }

    public Clue clue() {
        String says = switch (cause) {
            case PORT_UNREACHABLE -> "nothing listens on UDP port 4791.";
            case FRAME_TOO_LARGE -> "the packet is too large" + (mtu == 0 ? "." : " for an MTU of " + mtu + ".");
            case PACKET_FILTERED -> "a filter forbids the packet (code " + code + ").";
            case HOP_LIMIT -> "the packet's hop limit (TTL) ran out.";
            case IP_HEADER -> "the packet's IP header is wrong.";
            case LINK_LOCAL_GID -> "the packet's source address is link-local, so it cannot be forwarded.";
            default -> destination + " cannot be reached (code " + code + ").";
        };
        Clue clue = new Clue(cause, frame, "In frame " + frame + ", " + sender + " says by ICMP that " + says);
        if (cause == Cause.IP_HEADER || cause == Cause.LINK_LOCAL_GID) {
            return clue.against(source);
        }
        return sender.equals(destination) ? clue.against(destination) : clue;
    }
}
