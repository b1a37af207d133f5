package io.roce4j.analyzer.html;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.Frame;
import org.jspecify.annotations.Nullable;

/**
 * Who sent a frame that is not RoCE to whom, and what it says. A question for an address goes to that address.
 *
 * @param label null for a frame that has no bearing on RoCE, or that the dissector describes well
 */
record OtherFrame(
        String source, String destination, @Nullable String label) {
    private static final OtherFrame UNKNOWN = new OtherFrame("", "", null);
    private static final long IPV4_MAPPED = 0xFFFFL << Integer.SIZE;
    private static final int ARP_BYTES = 28;
    private static final int ICMP_HEADER_BYTES = 8;
    private static final int NEIGHBOUR_SOLICITATION = 135;
    private static final int NEIGHBOUR_ADVERTISEMENT = 136;

    static OtherFrame of(Frame frame, FrameView view) {
        return switch (view.wrap(frame)) {
            case ARP -> arp(messageOf(view));
            case ICMP -> icmp(messageOf(view), view);
            case OTHER_UDP -> between(view, strayReply(messageOf(view), view));
            case TCP, ROCE_V2, ROCE_V1, INFINIBAND -> between(view, null);
            case PFC, PAUSE -> new OtherFrame(view.sourceMac() < 0 ? "" : Words.mac(view.sourceMac()), "", null);
            default -> UNKNOWN;
        };
    }

    KeptPacket keep(long number, long nanos, Frame frame) {
        return new KeptPacket(number, nanos, source, destination, null, null, label, KeptPacket.copy(frame));
    }

    private static ByteBuf messageOf(FrameView view) {
        return view.buffer().slice(view.transportOffset(), Math.max(0, view.capturedTransportLength()));
    }

    private static OtherFrame between(FrameView view, @Nullable String label) {
        return new OtherFrame(
                Address.sourceOf(view).toString(), Address.destinationOf(view).toString(), label);
    }

    private static OtherFrame arp(ByteBuf arp) {
        // Ethernet and IPv4, with their address lengths.
        if (arp.capacity() < ARP_BYTES || arp.getInt(0) != 0x0001_0800 || arp.getShort(4) != 0x0604) {
            return UNKNOWN;
        }
        String sender = new Address(0, IPV4_MAPPED | arp.getUnsignedInt(14), 0).toString();
        String target = new Address(0, IPV4_MAPPED | arp.getUnsignedInt(24), 0).toString();
        String mac = Words.mac(arp.getLong(8) >>> Short.SIZE);
        return new OtherFrame(
                sender,
                target,
                arp.getShort(6) == 1 ? "ARP request, who has " + target : "ARP reply, " + sender + " is at " + mac);
    }

    private static OtherFrame icmp(ByteBuf icmp, FrameView view) {
        if (icmp.capacity() < ICMP_HEADER_BYTES) {
            return between(view, null);
        }
        int type = icmp.getUnsignedByte(0);
        int code = icmp.getUnsignedByte(1);
        if (view.isIpv6() && type == NEIGHBOUR_SOLICITATION && icmp.capacity() >= ICMP_HEADER_BYTES + 16) {
            String target =
                    new Address(icmp.getLong(ICMP_HEADER_BYTES), icmp.getLong(ICMP_HEADER_BYTES + 8), 0).toString();
            return new OtherFrame(
                    Address.sourceOf(view).toString(), target, "Neighbour solicitation, who has " + target);
        }
        return between(
                view, view.isIpv6() ? icmp6(type, code, icmp.getInt(4)) : icmp4(type, code, icmp.getUnsignedShort(6)));
    }

    private static String icmp4(int type, int code, int mtu) {
        return switch (type) {
            case 0 -> "ICMP echo reply";
            case 3 ->
                code == 3
                        ? "ICMP port unreachable"
                        : code == 4
                                ? "ICMP fragmentation needed mtu=" + mtu
                                : "ICMP destination unreachable code=" + code;
            case 8 -> "ICMP echo request";
            case 11 -> "ICMP time exceeded";
            default -> "ICMP type=" + type;
        };
    }

    private static @Nullable String icmp6(int type, int code, int mtu) {
        return switch (type) {
            case 1 -> code == 4 ? "ICMPv6 port unreachable" : "ICMPv6 destination unreachable code=" + code;
            case 2 -> "ICMPv6 packet too big mtu=" + mtu;
            case 3 -> "ICMPv6 time exceeded";
            case 128 -> "ICMPv6 echo request";
            case 129 -> "ICMPv6 echo reply";
            case NEIGHBOUR_ADVERTISEMENT -> "Neighbour advertisement";
            default -> null;
        };
    }

    private static @Nullable String strayReply(ByteBuf datagram, FrameView view) {
        if (datagram.capacity() < PacketView.BTH_LENGTH) {
            return null;
        }
        PacketView packet = new PacketView().wrap(datagram, 0, datagram.capacity());
        boolean isAnswer = packet.opcode().kind().isResponse() || packet.destinationQp() == PacketView.MANAGEMENT_QP;
        return isAnswer && packet.version() == 0
                ? packet.opcode() + ", sent to UDP port " + view.destinationPort() + " in place of "
                        + PacketView.UDP_PORT
                : null;
    }
}
