package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Field.decimal;
import static io.roce4j.analyzer.dissect.Field.flag;
import static io.roce4j.analyzer.dissect.Field.hex;
import static io.roce4j.analyzer.dissect.Field.protocol;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.FrameView.Layer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The headers before the BTH: link layers, tunnels, IP and UDP. */
final class LinkFields {
    static final Field SAMPLE = protocol("roce.sflow_sample", "sFlow sample");
    static final Field RIGHT_CHECKSUM = hex("roce.ip_checksum.expected", "The header checksum is wrong; expected", 16);

    private static final List<String> ECN = List.of("not ECN-capable", "ECT(1)", "ECT(0)", "congestion experienced");
    private static final List<String> TICKS = List.of("100 us", "100 ns", "IEEE 1588", "set on the switch");
    private static final List<String> AFTER_LRH = List.of("raw", "raw IPv6", "BTH", "GRH");
    private static final int PFC_PRIORITIES = 8;

    /** What is below it is the length of an IEEE 802.3 frame. */
    private static final int LEAST_ETHER_TYPE = 0x600;

    private static final Layout ETHERNET = ethernet(hex("eth.type", "Type", 16));
    private static final Layout ETHERNET_WITH_LENGTH = ethernet(decimal("eth.len", "Length", 16));
    private static final Layout VLAN = vlan(hex("vlan.etype", "Type", 16));
    private static final Layout VLAN_WITH_LENGTH = vlan(decimal("vlan.len", "Length", 16));
    private static final Layout SERVICE_VLAN = new Layout(protocol("ieee8021ad", "Service VLAN tag"))
            .at(0, 0, 3, decimal("ieee8021ad.priority", "Priority", 16))
            .at(0, 4, 12, decimal("ieee8021ad.id", "ID", 16));
    private static final Field COOKED = protocol("sll", "Linux cooked capture");
    private static final Field COOKED_KIND = decimal("sll.pkttype", "Packet type", 16)
            .explained(type -> type == 0 ? "to this host" : type == 3 ? "to another host" : type == 4 ? "sent" : "");
    private static final Field COOKED_HARDWARE = decimal("sll.hatype", "Address type", 16);
    private static final Field COOKED_SOURCE = Field.of("sll.src.eth", "Source", Format.MAC);
    private static final Field COOKED_TYPE = hex("sll.etype", "Type", 16);
    private static final Layout SLL = new Layout(COOKED)
            .at(0, 0, 16, COOKED_KIND)
            .at(2, 0, 16, COOKED_HARDWARE)
            .at(6, 0, 48, COOKED_SOURCE)
            .at(14, 0, 16, COOKED_TYPE);
    private static final Layout SLL2 = new Layout(COOKED)
            .at(0, 0, 16, COOKED_TYPE)
            .at(4, 0, 32, decimal("sll.ifindex", "Interface index", 32))
            .at(8, 0, 16, COOKED_HARDWARE)
            .at(10, 0, 8, COOKED_KIND)
            .at(12, 0, 48, COOKED_SOURCE);
    private static final Layout LOOPBACK = new Layout(protocol("null", "Loopback"));
    private static final Layout PAUSE = macControl().at(2, 0, 16, decimal("macc.pause_time", "Quanta", 16));
    private static final Layout PFC = priorityPause();
    private static final Field IP_HEADER_LENGTH = decimal("ip.hdr_len", "Header length", 8);
    private static final Layout IPV4 = new Layout(protocol("ip", "IPv4"))
            .at(0, 0, 4, decimal("ip.version", "Version", 8))
            .at(1, 0, 8, hex("ip.dsfield", "", 8))
            .at(1, 0, 6, decimal("ip.dsfield.dscp", "DSCP", 8))
            .at(1, 6, 2, decimal("ip.dsfield.ecn", "ECN", 8).explained(code -> ECN.get((int) code)))
            .at(2, 0, 16, decimal("ip.len", "Total length", 16))
            .at(4, 0, 16, hex("ip.id", "Identification", 16))
            .at(6, 0, 3, hex("ip.flags", "", 8))
            .at(6, 0, 1, flag("ip.flags.rb", ""))
            .at(6, 1, 1, flag("ip.flags.df", "Don't fragment"))
            .at(6, 2, 1, flag("ip.flags.mf", "More fragments"))
            .at(6, 3, 13, decimal("ip.frag_offset", "Fragment offset", 16))
            .at(8, 0, 8, decimal("ip.ttl", "Time to live", 8))
            .at(9, 0, 8, decimal("ip.proto", "Protocol", 8))
            .at(10, 0, 16, hex("ip.checksum", "Header checksum", 16))
            .at(12, 0, 32, Field.of("ip.src", "Source", Format.IPV4))
            .alias("ip.addr")
            .at(16, 0, 32, Field.of("ip.dst", "Destination", Format.IPV4))
            .alias("ip.addr");
    private static final Layout IPV6 = new Layout(protocol("ipv6", "IPv6"))
            .at(0, 0, 4, decimal("ipv6.version", "Version", 8))
            .alias("ip.version")
            .at(0, 4, 8, hex("ipv6.tclass", "", 32))
            .at(0, 4, 6, decimal("ipv6.tclass.dscp", "DSCP", 32))
            .at(1, 2, 2, decimal("ipv6.tclass.ecn", "ECN", 32).explained(code -> ECN.get((int) code)))
            .at(1, 4, 20, hex("ipv6.flow", "Flow label", 24))
            .at(4, 0, 16, decimal("ipv6.plen", "Payload length", 16))
            .at(6, 0, 8, decimal("ipv6.nxt", "Next header", 8))
            .at(7, 0, 8, decimal("ipv6.hlim", "Hop limit", 8))
            .at(8, 0, 128, Field.of("ipv6.src", "Source", Format.IPV6))
            .alias("ipv6.addr")
            .at(24, 0, 128, Field.of("ipv6.dst", "Destination", Format.IPV6))
            .alias("ipv6.addr");
    private static final Layout GRH = new Layout(Field.bytes("infiniband.grh", "Global Route Header"))
            .at(0, 0, 4, decimal("infiniband.grh.ipver", "IP version", 8))
            .at(0, 4, 8, decimal("infiniband.grh.tclass", "Traffic class", 16))
            .at(1, 4, 20, decimal("infiniband.grh.flowlabel", "Flow label", 32))
            .at(4, 0, 16, decimal("infiniband.grh.paylen", "Payload length", 16))
            .at(6, 0, 8, decimal("infiniband.grh.nxthdr", "Next header", 8))
            .at(7, 0, 8, decimal("infiniband.grh.hoplmt", "Hop limit", 8))
            .at(8, 0, 128, Field.of("infiniband.grh.sgid", "Source GID", Format.IPV6))
            .at(24, 0, 128, Field.of("infiniband.grh.dgid", "Destination GID", Format.IPV6));
    private static final Layout UDP = new Layout(protocol("udp", "UDP"))
            .at(0, 0, 16, decimal("udp.srcport", "Source port", 16))
            .alias("udp.port")
            .at(2, 0, 16, decimal("udp.dstport", "Destination port", 16))
            .alias("udp.port")
            .at(4, 0, 16, decimal("udp.length", "Length", 16))
            .at(6, 0, 16, hex("udp.checksum", "Checksum", 16));
    private static final Field UDP_PAYLOAD = Field.bytes("udp.payload", "");
    private static final Layout VXLAN =
            new Layout(protocol("vxlan", "VXLAN")).at(4, 0, 24, decimal("vxlan.vni", "Network identifier", 24));
    private static final Layout GENEVE =
            new Layout(protocol("geneve", "Geneve")).at(4, 0, 24, hex("geneve.vni", "Network identifier", 24));
    private static final Layout MPLS = new Layout(protocol("mpls", "MPLS"))
            .at(0, 0, 20, decimal("mpls.label", "Label", 32))
            .at(3, 0, 8, decimal("mpls.ttl", "TTL", 32));
    private static final Layout TAG = new Layout(protocol("tag", "Tag of a switch or tap"));
    private static final Layout TUNNEL = new Layout(protocol("tunnel", "Tunnel header"));
    private static final Layout GRE = new Layout(protocol("gre", "GRE"))
            .at(0, 0, 16, hex("gre.flags_and_version", "Flags and version", 16))
            .at(2, 0, 16, hex("gre.proto", "Type", 16));
    private static final Layout ERSPAN_II = erspan();
    private static final Layout ERSPAN_III = erspan().at(4, 0, 32, decimal("erspan.timestamp", "Time stamp", 32))
            .at(11, 5, 2, decimal("erspan.gra", "Granularity", 16).explained(code -> TICKS.get((int) code)));
    private static final Layout NVIDIA_MIRROR = new Layout(protocol("roce.nvidia_mirror", "NVIDIA mirror header"));
    private static final Layout SFLOW =
            new Layout(protocol("sflow", "sFlow")).at(0, 0, 32, decimal("sflow_245.version", "Version", 32));
    private static final Field SAMPLING_RATE = decimal("sflow.flow_sample.sampling_rate", "Sampling rate", 32);
    private static final Layout LRH = new Layout(Field.bytes("infiniband.lrh", "Local Route Header"))
            .at(0, 0, 4, hex("infiniband.lrh.vl", "Virtual lane", 8))
            .at(0, 4, 4, decimal("infiniband.lrh.lver", "Link version", 8))
            .at(1, 0, 4, decimal("infiniband.lrh.sl", "Service level", 8))
            .at(1, 4, 2, decimal("infiniband.lrh.reserved2", "", 8))
            .at(1, 6, 2, hex("infiniband.lrh.lnh", "Next header", 8).explained(code -> AFTER_LRH.get((int) code)))
            .at(2, 0, 16, decimal("infiniband.lrh.dlid", "Destination LID", 16))
            .at(4, 0, 5, decimal("infiniband.lrh.reserved5", "", 16))
            .at(4, 5, 11, decimal("infiniband.lrh.pktlen", "Length in words", 16))
            .at(6, 0, 16, decimal("infiniband.lrh.slid", "Source LID", 16));
    private static final Map<Content, Field> NEIGHBOURS = Map.of(
            Content.ARP, protocol("arp", ""), Content.LLDP, protocol("lldp", ""), Content.TCP, protocol("tcp", ""));

    private LinkFields() {}

    private static Layout erspan() {
        return new Layout(protocol("erspan", "ERSPAN"))
                .at(0, 0, 4, decimal("erspan.version", "Version", 16))
                .at(0, 4, 12, decimal("erspan.vlan", "VLAN", 16))
                .at(2, 0, 3, decimal("erspan.cos", "Class of service", 16))
                .at(2, 5, 1, decimal("erspan.truncated", "Truncated", 16))
                .at(2, 6, 10, decimal("erspan.spanid", "Session", 16));
    }

    private static Layout ethernet(Field last) {
        return new Layout(protocol("eth", "Ethernet"))
                .at(0, 0, 48, Field.of("eth.dst", "Destination", Format.MAC))
                .alias("eth.addr")
                .at(6, 0, 48, Field.of("eth.src", "Source", Format.MAC))
                .alias("eth.addr")
                .at(12, 0, 16, last);
    }

    private static Layout vlan(Field last) {
        return new Layout(protocol("vlan", "VLAN tag"))
                .at(0, 0, 3, decimal("vlan.priority", "Priority", 16))
                .at(0, 3, 1, flag("vlan.dei", "Drop eligible"))
                .at(0, 4, 12, decimal("vlan.id", "ID", 16))
                .at(2, 0, 16, last);
    }

    private static boolean isLength(FrameView view, int at) {
        return view.buffer().getUnsignedShort(at) < LEAST_ETHER_TYPE;
    }

    private static Layout macControl() {
        return new Layout(protocol("macc", "MAC control")).at(0, 0, 16, hex("macc.opcode", "Opcode", 16));
    }

    private static Layout priorityPause() {
        Layout layout = macControl().at(2, 0, 16, hex("macc.cbfc.enbv", "Priorities named", 16));
        for (int i = 0; i < PFC_PRIORITIES; i++) {
            layout.at(3, 7 - i, 1, flag("macc.cbfc.enbv.c" + i, ""));
            layout.at(4 + 2 * i, 0, 16, decimal("macc.cbfc.pause_time.c" + i, "Quanta for priority " + i, 16));
        }
        return layout;
    }

    static Stream<Field> fields() {
        Stream<Layout> layouts = Stream.of(
                ETHERNET,
                ETHERNET_WITH_LENGTH,
                VLAN,
                VLAN_WITH_LENGTH,
                SERVICE_VLAN,
                SLL,
                SLL2,
                LOOPBACK,
                PAUSE,
                PFC,
                IPV4,
                IPV6,
                GRH,
                UDP,
                VXLAN,
                GENEVE,
                MPLS,
                TAG,
                TUNNEL,
                GRE,
                ERSPAN_II,
                ERSPAN_III,
                NVIDIA_MIRROR,
                SFLOW,
                LRH);
        return Stream.of(
                        layouts.flatMap(Layout::fields),
                        NEIGHBOURS.values().stream(),
                        Stream.of(IP_HEADER_LENGTH, UDP_PAYLOAD, SAMPLE, SAMPLING_RATE, RIGHT_CHECKSUM))
                .flatMap(fields -> fields);
    }

    static void dissect(Dissection out, FrameView view, Content content, int firstLayer) {
        for (int i = firstLayer; i < view.layerCount(); i++) {
            dissect(out, view.layer(i), view.layerOffset(i), view, content);
        }
        Field neighbour = content.hasBth() ? null : NEIGHBOURS.get(content);
        if (neighbour != null) {
            out.computed(neighbour, 0);
        }
    }

    private static void dissect(Dissection out, Layer layer, int at, FrameView view, Content content) {
        switch (layer) {
            case ETHERNET -> (isLength(view, at + 12) ? ETHERNET_WITH_LENGTH : ETHERNET).dissect(out, at, 14);
            case VLAN ->
                (view.buffer().getUnsignedShort(at - 2) == 0x88A8
                                ? SERVICE_VLAN
                                : isLength(view, at + 2) ? VLAN_WITH_LENGTH : VLAN)
                        .dissect(out, at, 4);
            case LINUX_SLL -> SLL.dissect(out, at, 16);
            case LINUX_SLL2 -> SLL2.dissect(out, at, 20);
            case LOOPBACK -> LOOPBACK.dissect(out, at, 4);
            case MAC_CONTROL ->
                (content == Content.PFC ? PFC : PAUSE).dissect(out, at, content == Content.PFC ? 20 : 4);
            case IPV4 -> {
                int length = 4 * (out.frame[at] & 0xF);
                IPV4.dissect(out, at, length);
                out.computed(IP_HEADER_LENGTH, length, at, 1);
                if (out.selection.has(RIGHT_CHECKSUM)
                        && view.ipChecksumAt(at) != view.buffer().getUnsignedShort(at + 10)) {
                    out.computed(RIGHT_CHECKSUM, view.ipChecksumAt(at), at + 10, 2);
                }
            }
            case IPV6 -> IPV6.dissect(out, at, 40);
            case GRH -> GRH.dissect(out, at, 40);
            case UDP -> {
                UDP.dissect(out, at, 8);
                int payload = Math.min(view.buffer().getUnsignedShort(at + 4), out.frame.length - at) - 8;
                if (payload > 0) {
                    out.range(UDP_PAYLOAD, at + 8, payload);
                }
            }
            case VXLAN -> VXLAN.dissect(out, at, 8);
            case GENEVE -> GENEVE.dissect(out, at, 8 + 4 * (out.frame[at] & 0x3F));
            case MPLS -> MPLS.dissect(out, at, 4);
            case TAG -> TAG.dissect(out, at, 2);
            case TUNNEL -> TUNNEL.dissect(out, at, 2);
            case GRE -> GRE.dissect(out, at, 4 + 4 * Integer.bitCount(out.frame[at] & 0xB0));
            case ERSPAN_II -> ERSPAN_II.dissect(out, at, 8);
            case ERSPAN_III -> ERSPAN_III.dissect(out, at, 12);
            case NVIDIA_MIRROR -> NVIDIA_MIRROR.dissect(out, at, 22);
            case SFLOW -> SFLOW.dissect(out, at, 8);
            case SFLOW_SAMPLE -> {
                out.heading(SAMPLE, at, 8);
                out.computed(SAMPLING_RATE, view.samplingRate());
            }
            case LRH -> LRH.dissect(out, at, 8);
        }
    }
}
