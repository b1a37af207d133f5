package io.roce4j.codec.capture;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a captured frame starts with: a LINKTYPE number of pcap and pcapng. Any number can be read and written. */
public final class LinkType {
    /** BSD loopback: a four-byte address family in the capturing host's byte order, then IP. */
    public static final LinkType NULL = new LinkType(0, "BSD loopback");

    /** Ethernet, with or without a trailing FCS. */
    public static final LinkType ETHERNET = new LinkType(1, "Ethernet");

    /** IPv4 or IPv6 with nothing before it. */
    public static final LinkType RAW = new LinkType(101, "raw IP");

    /** OpenBSD loopback: a big-endian four-byte address family, then IP. */
    public static final LinkType LOOP = new LinkType(108, "OpenBSD loopback");

    /** Linux cooked capture, version 1. */
    public static final LinkType LINUX_SLL = new LinkType(113, "Linux cooked v1");

    /** IPv4 with nothing before it. */
    public static final LinkType IPV4 = new LinkType(228, "raw IPv4");

    /** IPv6 with nothing before it. */
    public static final LinkType IPV6 = new LinkType(229, "raw IPv6");

    /** Linux cooked capture, version 2, which {@code tcpdump -i any} writes. */
    public static final LinkType LINUX_SLL2 = new LinkType(276, "Linux cooked v2");

    /** Native InfiniBand, from the LRH through the VCRC. */
    public static final LinkType INFINIBAND = new LinkType(247, "native InfiniBand");

    /** A reader takes the frames that it knows out of these records. */
    static final LinkType ERF = new LinkType(197, "an ERF record of another kind than Ethernet, IP or InfiniBand");

    private static final List<LinkType> NAMED = List.of(
            NULL,
            ETHERNET,
            RAW,
            LOOP,
            LINUX_SLL,
            IPV4,
            IPV6,
            LINUX_SLL2,
            new LinkType(105, "Wi-Fi"),
            new LinkType(127, "Wi-Fi with radiotap"),
            ERF,
            new LinkType(242, "IP over InfiniBand"),
            INFINIBAND);

    /** Some systems wrote their own DLT_RAW number into files. */
    private static final List<Integer> RAW_ALIASES = List.of(12, 14);

    private final int code;
    private final String name;

    private LinkType(int code, String name) {
        this.code = code;
        this.name = name;
    }

    /** Returns the link type with this number, which is one of the constants where there is one. */
    public static LinkType of(int code) {
        if (RAW_ALIASES.contains(code)) {
            return RAW;
        }
        for (LinkType named : NAMED) {
            if (named.code == code) {
                return named;
            }
        }
        return new LinkType(code, "link type " + code);
    }

    /** Returns the LINKTYPE number. */
    public int code() {
        return code;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LinkType that && code == that.code;
    }

    @Override
    public int hashCode() {
        return code;
    }

    /** Returns a name for people, such as "Ethernet" or "link type 147". */
    @Override
    public String toString() {
        return name;
    }
}
