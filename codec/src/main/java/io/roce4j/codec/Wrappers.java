package io.roce4j.codec;

import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.FrameView.Layer;

/** Takes a {@link FrameWalker} through the tunnels of overlays and mirrors, and the tags of switches and taps. */
final class Wrappers {
    private static final int GRE_CHECKSUM = 0x8000;
    private static final int GRE_KEY = 0x2000;
    private static final int GRE_SEQUENCE = 0x1000;
    private static final int GRE_ROUTING_OR_VERSION = 0x4007;
    private static final int NVIDIA_MIRROR_BYTES = 22;
    private static final int VXLAN_PORT = 4789;
    private static final int LINUX_VXLAN_PORT = 8472;
    private static final int VXLAN_GPE_PORT = 4790;
    private static final int GENEVE_PORT = 6081;
    private static final int GRE_PORT = 4754;
    private static final int MPLS_PORT = 6635;
    private static final int TZSP_PORT = 37008;
    private static final int BRIDGED_ETHERNET = 0x6558;
    private static final int MPLS = 0x8847;
    private static final int NSH = 0x894F;
    private static final int LONGEST_802_3_FRAME = 1500;

    /** Tags and labels in one frame. */
    private static final int MAX_SHIMS = 12;

    private final FrameWalker walk;

    Wrappers(FrameWalker walk) {
        this.walk = walk;
    }

    static boolean isTunnel(int port) {
        return switch (port) {
            case VXLAN_PORT, LINUX_VXLAN_PORT, VXLAN_GPE_PORT, GENEVE_PORT, GRE_PORT, MPLS_PORT, TZSP_PORT -> true;
            default -> false;
        };
    }

    Content ofEtherType(int type, int at) {
        return switch (type) {
            case MPLS, 0x8848 -> mpls(at);
            case 0x8926, 0x892F, 0xF1C1 -> tag(at, 6); // VN-Tag, HSR and R-TAG.
            case 0x893F, 0x8909 -> tag(at, 8); // E-Tag, and Cisco's metadata.
            case 0x88DE -> tag(at, 24); // VMware's Lab Manager.
            case 0x22E5 -> tag(at, 2 + octet(at)); // Gigamon.
            case 0xD28B -> aristaTimestamp(at);
            case 0x88E5 -> macsec(at);
            case BRIDGED_ETHERNET -> tunnel(at, 0, BRIDGED_ETHERNET);
            case 0x8903 -> tunnel(at, 2, BRIDGED_ETHERNET); // FabricPath.
            case 0x88E7 -> tunnel(at, 4, BRIDGED_ETHERNET); // Provider backbone bridging.
            case 0x22F3 -> tunnel(at, 6 + 4 * ((word(at) >> 6) & 0x1F), BRIDGED_ETHERNET); // TRILL.
            case NSH -> tunnel(at, Math.max(8, 4 * (word(at) & 0x3F)), typeOfNextProtocol(octet(at + 3)));
            default -> type <= LONGEST_802_3_FRAME || type == 0x8870 ? snap(at) : Content.OTHER_ETHERNET;
        };
    }

    Content ofIpProtocol(int protocol, int at) {
        return switch (protocol) {
            case 47 -> gre(at);
            case 4, 41 -> walk.openTunnel() ? walk.anyIp(at) : Content.TUNNEL_TOO_DEEP;
            case 97 -> tunnel(at, 2, BRIDGED_ETHERNET); // EtherIP.
            case 137 -> tunnel(at, 0, MPLS);
            case 143 -> tunnel(at, 0, BRIDGED_ETHERNET); // As in SRv6.
            default -> Content.OTHER_IP;
        };
    }

    /** For a port that {@link #isTunnel}. */
    Content ofUdpPort(int port, int at) {
        return switch (port) {
            case GRE_PORT -> gre(at);
            case MPLS_PORT -> tunnel(at, 0, MPLS);
            case TZSP_PORT -> tzsp(at);
            case GENEVE_PORT -> overlay(Layer.GENEVE, at, 8 + 4 * (octet(at) & 0x3F), word(at + 2));
            case VXLAN_GPE_PORT ->
                overlay(
                        Layer.VXLAN,
                        at,
                        8,
                        (octet(at) & 4) == 0 ? BRIDGED_ETHERNET : typeOfNextProtocol(octet(at + 3)));
            default -> overlay(Layer.VXLAN, at, 8, BRIDGED_ETHERNET);
        };
    }

    /** VXLAN-GPE and NSH number what follows them alike. */
    private static int typeOfNextProtocol(int number) {
        return switch (number) {
            case 1 -> 0x0800;
            case 2 -> 0x86DD;
            case 3 -> BRIDGED_ETHERNET;
            case 4 -> NSH;
            case 5 -> MPLS;
            default -> 0xFFFF;
        };
    }

    /** A header that ends with the next EtherType. */
    private Content tag(int at, int length) {
        if (++walk.shims > MAX_SHIMS) {
            return Content.TUNNEL_TOO_DEEP;
        }
        return walk.enter(Layer.TAG, at, length)
                ? walk.etherType(word(at + length - 2), at + length)
                : walk.cut(at + length);
    }

    /** The subtype is 1, and the version says whether the time has 64 or 48 bits. */
    private Content aristaTimestamp(int at) {
        return at + 4 > walk.end || word(at) == 1
                ? tag(at, (word(at + 2) & 0xF0) == 0x20 ? 12 : 14)
                : Content.OTHER_ETHERNET;
    }

    /** Only what is authenticated and not encrypted can be read. */
    private Content macsec(int at) {
        return (octet(at) & 0x0C) == 0 ? tag(at, (octet(at) & 0x20) == 0 ? 8 : 16) : Content.OTHER_ETHERNET;
    }

    private Content snap(int at) {
        if (at + 6 > walk.end) {
            return at + 6 <= walk.wireEnd ? Content.CUT_SHORT : Content.OTHER_ETHERNET;
        }
        boolean carriesEtherType = word(at) == 0xAAAA && word(at + 2) == 0x0300 && word(at + 4) == 0;
        return carriesEtherType ? tag(at, 8) : Content.OTHER_ETHERNET;
    }

    private Content mpls(int start) {
        int at = start;
        do {
            if (++walk.shims > MAX_SHIMS) {
                return Content.TUNNEL_TOO_DEEP;
            }
            if (!walk.enter(Layer.MPLS, at, 4)) {
                return walk.cut(at + 4);
            }
            walk.passPlace(walk.buffer.getInt(at) >>> 12);
            at += 4;
        } while ((octet(at - 2) & 1) == 0);
        // No label says what follows the last: IP, or a pseudowire with or without its control word.
        int version = octet(at) >> 4;
        if (at >= walk.end || version == 4 || version == 6) {
            return walk.anyIp(at);
        }
        boolean controlWord = version == 0
                && (word(at) == 0 || !isEtherType(word(at + 12)))
                && (at + 18 > walk.end || isEtherType(word(at + 16)));
        return tunnel(at, controlWord ? 4 : 0, BRIDGED_ETHERNET);
    }

    private static boolean isEtherType(int type) {
        return type == 0x0800 || type == 0x86DD || type == 0x8100 || type == 0x0806 || type == 0x8915;
    }

    private Content tunnel(int at, int length, int type) {
        if (!walk.openTunnel()) {
            return Content.TUNNEL_TOO_DEEP;
        }
        return length == 0 || walk.enter(Layer.TUNNEL, at, length) ? inner(type, at + length) : walk.cut(at + length);
    }

    private Content inner(int type, int at) {
        return type == BRIDGED_ETHERNET ? walk.ethernet(at) : walk.etherType(type, at);
    }

    private Content overlay(Layer layer, int at, int length, int type) {
        if (!walk.openTunnel()) {
            return Content.TUNNEL_TOO_DEEP;
        }
        if (!walk.enter(layer, at, length)) {
            return walk.cut(at + length);
        }
        walk.tenant = walk.buffer.getUnsignedMedium(at + 4);
        walk.passPlace(walk.tenant);
        return inner(type, at + length);
    }

    /** A mirror's header of version 1 for Ethernet, with tags up to the one that ends them. */
    private Content tzsp(int start) {
        if (start + 4 <= walk.end && (octet(start) != 1 || word(start + 2) != 1)) {
            return walk.payload(start, Content.OTHER_UDP);
        }
        int at = start + 4;
        while (at < walk.end && octet(at) != 1) {
            at += octet(at) == 0 ? 1 : 2 + octet(at + 1);
        }
        walk.forgetCarrier();
        return tunnel(start, at + 1 - start, BRIDGED_ETHERNET);
    }

    private Content gre(int at) {
        if (at + 4 > walk.end) {
            return walk.cut(at + 4);
        }
        int flags = word(at);
        if ((flags & GRE_ROUTING_OR_VERSION) != 0) {
            return Content.OTHER_IP;
        }
        if (!walk.openTunnel()) {
            return Content.TUNNEL_TOO_DEEP;
        }
        int inner = at + 4 + 4 * Integer.bitCount(flags & (GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE));
        if (!walk.enter(Layer.GRE, at, inner - at)) {
            return walk.cut(inner);
        }
        int key = (flags & GRE_KEY) == 0 ? 0 : walk.buffer.getInt(at + ((flags & GRE_CHECKSUM) == 0 ? 4 : 8));
        walk.passPlace(key);
        int type = word(at + 2);
        return switch (type) {
            // Without a sequence number this is ERSPAN I, which has no header of its own.
            case 0x88BE -> (flags & GRE_SEQUENCE) == 0 ? mirrored(inner) : erspan(Layer.ERSPAN_II, inner, 8);
            case 0x22EB -> erspan(Layer.ERSPAN_III, inner, 12);
            case 0x8949 -> nvidiaMirror(inner);
            case 0x6400 -> walk.ethernet(inner);
            default -> inner(type, inner);
        };
    }

    private Content mirrored(int at) {
        walk.forgetCarrier();
        return walk.ethernet(at);
    }

    /** The switch may have shortened the frame, and no known bit of its header says so. */
    private Content nvidiaMirror(int at) {
        if (!walk.enter(Layer.NVIDIA_MIRROR, at, NVIDIA_MIRROR_BYTES)) {
            return walk.cut(at + NVIDIA_MIRROR_BYTES);
        }
        walk.wireEnd = Integer.MAX_VALUE;
        return mirrored(at + NVIDIA_MIRROR_BYTES);
    }

    private Content erspan(Layer version, int at, int length) {
        if (!walk.enter(version, at, length)) {
            return walk.cut(at + length);
        }
        int session = walk.buffer.getInt(at);
        boolean truncatedBySwitch = (session & 0x0400) != 0;
        if (truncatedBySwitch) {
            walk.wireEnd = Integer.MAX_VALUE;
        }
        walk.passPlace(session & 0x0FFF03FF);
        if (version == Layer.ERSPAN_II) {
            walk.passPlace(walk.buffer.getInt(at + 4));
            return mirrored(at + length);
        }
        int flags = word(at + 10);
        walk.passPlace(flags & 0x03F8);
        walk.forgetCarrier();
        int inner = at + length + ((flags & 1) == 0 ? 0 : 8);
        boolean carriesIp = ((flags >> 10) & 0x1F) == 2;
        return carriesIp ? walk.anyIp(inner) : walk.ethernet(inner);
    }

    /** 0 past the captured bytes, where the header that it belongs to then turns out to be cut. */
    private int octet(int at) {
        return at < walk.end ? walk.uint8(at) : 0;
    }

    private int word(int at) {
        return at + 2 <= walk.end ? walk.uint16(at) : 0;
    }
}
