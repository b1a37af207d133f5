package io.roce4j.analyzer;

import io.netty.util.NetUtil;
import io.roce4j.codec.FrameBuilder;
import java.util.HexFormat;

/** Hosts on one Ethernet link, and the frames that they send besides RoCE, written from RFCs 792, 826, 4443 and 4861. */
final class Link {
    private static final HexFormat HEX = HexFormat.of();
    private static final String BROADCAST = "ffffffffffff";
    private static final int ETHERNET_HEADER = 14;

    record Host(String address, long mac) {
        boolean isIpv6() {
            return address.contains(":");
        }

        FrameBuilder to(Host other) {
            return FrameBuilder.between(address, other.address).macs(mac, other.mac);
        }

        private String addressHex() {
            return HEX.formatHex(NetUtil.createByteArrayFromIpAddressString(address));
        }

        private String macHex() {
            return "%012x".formatted(mac);
        }
    }

    /** An ICMP error, with its type and code for IPv4 and for IPv6. */
    enum Refusal {
        HOST_UNREACHABLE("0301", "0103", 0),
        PORT_UNREACHABLE("0303", "0104", 0),
        TOO_LARGE("0304", "0200", 1280);

        private final String ipv4;
        private final String ipv6;
        private final int mtu;

        Refusal(String ipv4, String ipv6, int mtu) {
            this.ipv4 = ipv4;
            this.ipv6 = ipv6;
            this.mtu = mtu;
        }
    }

    private Link() {}

    /** An ARP request or a neighbour solicitation. */
    static byte[] question(Host asker, Host sought) {
        return asker.isIpv6()
                ? icmp(asker, sought, "8700000000000000" + sought.addressHex() + "0101" + asker.macHex())
                : arp(1, BROADCAST, asker, "00".repeat(6) + sought.addressHex());
    }

    /** An ARP reply or a neighbour advertisement. */
    static byte[] answer(Host sought, Host asker) {
        return sought.isIpv6()
                ? icmp(sought, asker, "8800000060000000" + sought.addressHex() + "0201" + sought.macHex())
                : arp(2, asker.macHex(), sought, asker.macHex() + asker.addressHex());
    }

    /** It quotes the IP and UDP headers of an untagged frame. */
    static byte[] refusal(Refusal kind, Host sender, Host receiver, byte[] refused) {
        String quote = HEX.formatHex(refused, ETHERNET_HEADER, ETHERNET_HEADER + (sender.isIpv6() ? 48 : 28));
        return icmp(
                sender, receiver, (sender.isIpv6() ? kind.ipv6 : kind.ipv4) + "0000%08x".formatted(kind.mtu) + quote);
    }

    /** An IP packet with no checksums, which only RoCE's own header is checked for. */
    static byte[] ip(Host source, Host destination, int protocol, String payload) {
        int length = payload.length() / 2;
        String header = source.isIpv6()
                ? "86dd60000000%04x%02xff".formatted(length, protocol)
                : "08004500%04x0000400040%02x0000".formatted(20 + length, protocol);
        return HEX.parseHex(destination.macHex()
                + source.macHex()
                + header
                + source.addressHex()
                + destination.addressHex()
                + payload);
    }

    private static byte[] icmp(Host source, Host destination, String message) {
        return ip(source, destination, source.isIpv6() ? 58 : 1, message);
    }

    private static byte[] arp(int operation, String destination, Host sender, String target) {
        return HEX.parseHex(destination
                + sender.macHex()
                + "0806000108000604%04x".formatted(operation)
                + sender.macHex()
                + sender.addressHex()
                + target);
    }
}
