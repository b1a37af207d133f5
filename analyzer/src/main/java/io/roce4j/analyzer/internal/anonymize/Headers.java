package io.roce4j.analyzer.internal.anonymize;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Layer;

/** Copies the headers before the BTH: links, tags, tunnels, IP and UDP. Options and vendors' fields become zeros. */
final class Headers {
    static final int UDP = 17;

    private static final int IPV4_BYTES = 20;
    private static final int IPV6_BYTES = 40;
    private static final int IPV6_FRAGMENT = 44;
    private static final int GRE_CHECKSUM = 0x8000;
    private static final int GRE_KEY_AND_SEQUENCE = 0x3000;
    private static final int SNAP = 0xAAAA_0300;
    /** In place of the type of an sFlow record that is emptied: one of an enterprise that nobody knows. */
    private static final int SFLOW_UNKNOWN = 0xFFFF_F001;

    private final Copy copy;

    Headers(Copy copy) {
        this.copy = copy;
    }

    /** Copies one of the view's headers, but for a checksum over what follows it. */
    void write(FrameView view, int index) {
        int at = view.layerOffset(index);
        int next = index + 1 < view.layerCount() ? view.layerOffset(index + 1) : view.transportOffset();
        switch (view.layer(index)) {
            case ETHERNET -> {
                copy.mac(at);
                copy.mac(at + 6);
                copy.keep(at + 12, 2);
            }
            case LINUX_SLL -> {
                copy.keep(at, 6);
                copy.mac(at + 6);
                copy.keep(at + 14, 2);
            }
            case LINUX_SLL2 -> {
                copy.keep(at, 12);
                copy.mac(at + 12);
            }
            case VLAN, MPLS, LOOPBACK -> copy.keep(at, 4);
            case VXLAN, GENEVE, ERSPAN_II -> copy.keep(at, 8);
            case ERSPAN_III -> copy.keep(at, 12);
            case UDP -> copy.keep(at, 6);
            case MAC_CONTROL -> copy.keep(at, copy.uint16(at) == 1 ? 4 : 20);
            case IPV4 -> {
                copy.keep(at, 10);
                copy.ipv4(at + 12);
                copy.ipv4(at + 16);
                copy.checksum(at + 10, at, Math.max(IPV4_BYTES, 4 * (copy.uint8(at) & 0xF)), 0, 0, 0);
            }
            case IPV6 -> {
                writeIpv6(at);
                writeExtensions(at);
            }
            case GRH -> writeIpv6(at);
            case LRH -> {
                copy.keep(at, 6);
                copy.lid(at + 2);
                copy.lid(at + 6);
            }
            case GRE -> {
                copy.keep(at, 4);
                copy.keep(
                        at + ((copy.uint16(at) & GRE_CHECKSUM) == 0 ? 4 : 8),
                        4 * Integer.bitCount(copy.uint16(at) & GRE_KEY_AND_SEQUENCE));
            }
            case TAG -> writeTag(at, next);
            case TUNNEL -> writeTunnel(at, next, index > 0 && view.layer(index - 1) == Layer.UDP);
            case SFLOW -> writeSflow(at);
            case SFLOW_SAMPLE, NVIDIA_MIRROR -> {}
        }
    }

    private void writeIpv6(int at) {
        copy.keep(at, 8);
        copy.ipv6(at + 8);
        copy.ipv6(at + 24);
    }

    /** Each keeps its length, and holds padding. */
    private void writeExtensions(int header) {
        int type = copy.uint8(header + 6);
        for (int at = header + IPV6_BYTES;
                (type == 0 || type == 43 || type == IPV6_FRAGMENT || type == 60) && copy.has(at, 8); ) {
            copy.keep(at, type == IPV6_FRAGMENT ? 8 : 2);
            int length = type == IPV6_FRAGMENT ? 8 : 8 + 8 * copy.uint8(at + 1);
            type = copy.uint8(at);
            at += length;
        }
    }

    /** Keeps what gives its length, and the EtherType at its end. */
    private void writeTag(int at, int next) {
        int leading = switch (copy.uint16(at - 2)) {
            case 0xD28B -> 4; // Arista's timestamp.
            case 0x22E5, 0x88E5 -> 1; // Gigamon, and MACsec.
            default -> copy.int32(at) == SNAP ? 4 : 0;
        };
        copy.keep(at, leading);
        copy.keep(Math.max(at, next - 2), 2);
    }

    /** Keeps what gives its length and the next protocol. TRILL has a switch's nickname right after that. */
    private void writeTunnel(int at, int next, boolean inUdp) {
        copy.keep(at, Math.max(0, Math.min(next - at, copy.uint16(at - 2) == 0x22F3 && !inUdp ? 2 : 4)));
        if (inUdp) {
            copy.set(next - 1, 1); // TZSP's tags are padding now, up to the one that ends them.
        }
    }

    /** Keeps the headers of flow samples. The sampled frames are left to the caller. */
    private void writeSflow(int start) {
        int agent = copy.int32(start + 4);
        copy.keep(start, 8);
        if (agent == 2) {
            copy.ipv6(start + 8);
        } else if (agent != 0) {
            copy.ipv4(start + 8);
        }
        int at = start + 8 + (agent == 2 ? 16 : agent == 0 ? 0 : 4);
        copy.keep(at, 16);
        int end = Math.min(copy.end, start - 8 + copy.uint16(start - 4));
        for (at += 16; at + 8 <= end; at = afterRecord(at, end)) {
            int type = copy.int32(at);
            if (type != 1 && type != 3) {
                emptyRecord(at);
                continue;
            }
            int records = at + (type == 3 ? 52 : 40);
            int last = afterRecord(at, end);
            copy.keep(at, Math.min(records, last) - at);
            for (int record = records; record + 8 <= last; record = afterRecord(record, last)) {
                if (copy.int32(record) == 1) {
                    copy.keep(record, Math.min(24, afterRecord(record, last) - record));
                } else {
                    emptyRecord(record);
                }
            }
        }
    }

    private int afterRecord(int at, int end) {
        return (int) Math.min(end, at + 8 + Integer.toUnsignedLong(copy.int32(at + 4)));
    }

    private void emptyRecord(int at) {
        copy.to.setInt(at, SFLOW_UNKNOWN);
        copy.keep(at + 4, 4);
    }

    /** Writes a header's checksum over all that it carries, once that is written. */
    void seal(FrameView view, int index) {
        int at = view.layerOffset(index);
        if (view.layer(index) == Layer.UDP && copy.uint16(at + 6) != 0) {
            sealPayload(view, index - 1, at, at + 6, UDP);
        } else if (view.layer(index) == Layer.GRE && (copy.uint16(at) & GRE_CHECKSUM) != 0) {
            int ip = view.layer(index - 1) == Layer.UDP ? index - 2 : index - 1;
            copy.checksum(at + 4, at, packetEnd(view, ip) - at, 0, 0, 0);
        }
    }

    /** Writes the checksum of what an IP header carries. ICMP on IPv4, alone, has no pseudo-header. */
    void sealPayload(FrameView view, int ipIndex, int start, int field, int protocol) {
        int ip = view.layerOffset(ipIndex);
        int length = packetEnd(view, ipIndex) - start;
        if (protocol == UDP && copy.uint16(start + 4) >= 8) {
            length = copy.uint16(start + 4);
        }
        boolean ipv4 = view.layer(ipIndex) == Layer.IPV4;
        copy.checksum(field, start, length, ip + (ipv4 ? 12 : 8), !ipv4 ? 32 : protocol == 1 ? 0 : 8, protocol);
    }

    private int packetEnd(FrameView view, int ipIndex) {
        int ip = view.layerOffset(ipIndex);
        boolean ipv4 = view.layer(ipIndex) == Layer.IPV4;
        int length = copy.uint16(ip + (ipv4 ? 2 : 4));
        return length == 0 ? copy.end : ip + length + (ipv4 ? 0 : IPV6_BYTES);
    }
}
