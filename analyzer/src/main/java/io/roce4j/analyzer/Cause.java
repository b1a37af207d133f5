package io.roce4j.analyzer;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** A likely reason for a finding. It is named only where the wire holds evidence for it. */
public enum Cause {
    KEY_INVALIDATED(
            "A SEND with invalidate named this R_Key earlier.",
            "Stop using a key once its invalidation is posted; bind or register again, and send the new key."),
    KEY_TAG_DIFFERS(
            "A key with the same 24-bit index and another tag worked.",
            "Use the key of the latest bind, and derive a window's next key from the window's rkey, not the"
                    + " region's."),
    KEY_CHANGED(
            "This key worked before for this operation and range.",
            "Look for ibv_rereg_mr, ibv_dereg_mr, a rebind or a local invalidate at the responder while the key was"
                    + " in use."),
    OUTSIDE_KNOWN_RANGE(
            "This key worked, but never for this range.",
            "Compare address plus length with the region's or window's bounds."),
    RIGHT_NOT_GRANTED(
            "This key worked for this range, but only for other operations.",
            "Check the access flags given to ibv_reg_mr or to the bind."),
    KEY_BYTE_SWAPPED(
            "The same key in the other byte order worked.", "Check htonl and ntohl where the program exchanges keys."),
    OUTSIDE_COMMAND(
            "No open command of the upper layer offers this key and range.",
            "The target is at fault: compare its address arithmetic with the command's SGL or chunks."),
    COMMAND_COMPLETED(
            "The command that offered this key was already completed.",
            "The target is at fault: it must finish its READs, and post its WRITEs, before the completion."),
    OFFER_NOT_HONOURED(
            "An open command offers this key and range, and still the host refuses them.",
            "Look in the host's log for a timeout, abort or reset that freed the memory, and check the access flags of its registration."),
    RECEIVE_BUFFER(
            "A SEND drew \"remote operational\", or a well-formed one drew \"invalid request\".",
            "Check the responder's posted receive: its length, its lkey, and that its region has local write and"
                    + " the QP's PD."),
    OPERATION_NOT_ENABLED(
            "A well-formed request drew \"invalid request\" while other kinds worked.",
            "Check qp_access_flags and max_dest_rd_atomic in the responder's ibv_modify_qp."),
    MTU_MISMATCH(
            "The first packet of its size drew \"invalid request\", or the two sides segment differently.",
            "Give both QPs the same path_mtu, at most the smaller active_mtu that ibv_devinfo shows."),
    MALFORMED_REQUEST("The refused request itself breaks a rule.", "See the violation on that frame."),
    TOO_MANY_READS(
            "A READ or atomic drew \"invalid request\" while others were outstanding, and earlier ones worked.",
            "Keep the requester's max_rd_atomic within the responder's max_dest_rd_atomic."),
    PSN_MISMATCH(
            "The responder expects a PSN that the requester never used.",
            "Each side's rq_psn must be the other side's sq_psn."),
    FRAME_TOO_LARGE(
            "ICMP says so, or the responder keeps missing a packet that is larger than any that reached it.",
            "Check the MTU of every link and switch on the path: it must exceed path_mtu by 80 bytes."),
    BAD_ICRC(
            "The unanswered request has a wrong ICRC.",
            "See the icrc-mismatch finding; receivers drop such packets in silence."),
    RESPONDER_IN_ERROR(
            "The responder's QP had failed before it fell silent.",
            "Look at the responder's completions and asynchronous events."),
    EMPTY_READ_REPEAT(
            "The response to a zero-length READ was lost, and Linux rxe 6.12 never repeats it.",
            "Read one byte instead, or use a zero-length WRITE."),
    ROCE_VERSION_MISMATCH(
            "The two hosts use different RoCE versions.", "Choose GID indexes of the same type on both hosts."),
    REORDERING(
            "The packet that the responder missed was overtaken, not lost.",
            "Look for per-packet load balancing, bonding or adaptive routing on the path."),
    ICRC_PREFIX_OMITTED(
            "The ICRC fits without the eight leading 0xFF bytes.",
            "Start the CRC with eight 0xFF bytes, before the IP header."),
    ICRC_NOT_INVERTED(
            "The ICRC fits without the final inversion.",
            "Complement the CRC register at the end, as in Ethernet's CRC-32."),
    ICRC_BYTE_SWAPPED("The ICRC fits in the other byte order.", "Send the least significant byte first."),
    ICRC_FIELD_UNMASKED(
            "The ICRC fits if a field that may change on the way is not masked.",
            "Replace traffic class, flow label, TTL, both checksums and BTH byte 4 with ones."),
    ICRC_PAD_OMITTED("The ICRC fits without the pad bytes.", "Include the pad in the CRC."),
    ICRC_NOT_COMPUTED(
            "The ICRC is zero, or another placeholder.",
            "Compute it; hardware and Linux rxe drop the packet otherwise."),
    ICRC_HEADER_REWRITTEN(
            "The ICRC fits another value of a covered header field.",
            "Look for NAT, or an IP stack or offload that fills in the field after the ICRC is computed."),
    PORT_UNREACHABLE(
            "ICMP says that nothing listens on UDP port 4791.",
            "The peer has no RoCE device on that address, or a firewall rejects the port: check 'rdma link' and the firewall there."),
    HOST_UNREACHABLE(
            "ICMP says that the host cannot be reached, or nobody answers ARP or neighbour discovery for it.",
            "Check the address, 'ip route get ADDRESS' and 'ip neigh' on the sender, and that the peer is up on that VLAN."),
    PACKET_FILTERED(
            "ICMP says that a filter forbids the packet.",
            "Allow UDP port 4791 in the access list or firewall of the device that sent the ICMP error."),
    HOP_LIMIT(
            "ICMP says that the packet's hop limit (TTL) ran out.",
            "Raise grh.hop_limit in the sender's address handle: many examples set 1, which no router forwards. If it is high already, look for a routing loop."),
    IP_HEADER(
            "ICMP says that the packet's IP header is wrong.",
            "Dissect the packet, and check its IP header and options."),
    DUPLICATE_ADDRESS(
            "Two MAC addresses claim the peer's IP address within a second, and the frames go to one of them.",
            "Find both MAC addresses in the switch's table. If they are two ports of one host, set 'sysctl -w net.ipv4.conf.all.arp_ignore=1' there."),
    PEER_DISCONNECTED(
            "The peer sent a DREQ while work was open.",
            "Look in the peer's log for why it ended the connection, such as a keep-alive timeout or a program that exited."),
    HOST_SILENT(
            "A host stopped sending on all its connections at once, and no later frame comes from it.",
            "Check that the host is up, and its link with 'rdma link'; then look in its kernel log for a reset of the NIC."),
    PRIORITY_PAUSED("A storm of pause frames held the traffic while it went unanswered.", "See the pfc-storm finding."),
    ONE_PATH(
            "Between the same hosts, the trouble strikes some UDP source ports and spares others.",
            "ECMP and bonds choose a link by the source port, so look for one bad link or spine, and not at the hosts. Another flow label moves a QP to another path."),
    SLOW_SENDER(
            "Within its messages, a host puts its packets out far more slowly than its peers, and nothing asked it to.",
            "Check its link speed with 'ibv_devinfo -v', its PCIe width, rate limits, and the NUMA placement of its memory."),
    SLOW_RESPONDER(
            "From the packet that asks for a reply to the reply, a host takes far longer than its peers.",
            "Check its PCIe bus, IOMMU and power saving, and the queue of the switch port before it."),
    LONG_TAIL(
            "A host answers as fast as its peers as a rule, but now and then far more slowly.",
            "Look for what stops it from time to time: page faults of on-demand paging, firmware work, or another device on its PCIe bus."),
    LATE_SENDER(
            "In step after step of a collective the same host starts last, and the others wait for it.",
            "The network is not at fault. Look at that host's computation: a throttled GPU, a slow data loader, or a busy core."),
    WRONG_MAC(
            "The destination MAC is zero, the sender's own, or not the one that the peer uses on this link.",
            "Check 'ip neigh' on the sender, or the MAC that is wired into the device. A QP keeps the address that it resolved when it went to RTR."),
    IP_CHECKSUM(
            "The unanswered packets, or their replies, have a wrong IPv4 header checksum.",
            "Compute the checksum over the final header; 'nstat -az IpExtInCsumErrors' counts the drops on a Linux peer."),
    REPLY_FROM_OTHER_ADDRESS(
            "Replies that fit come from another address than the requests went to.",
            "Give the responder's QP the source GID of the address that the requester uses: check sgid_index against 'ibv_devinfo -v'."),
    REPLY_TO_WRONG_PORT(
            "Replies that fit go to another UDP port than 4791.",
            "Send every packet to port 4791, replies too. The source port only spreads flows over paths."),
    LINK_LOCAL_GID(
            "The addresses are link-local, and nothing answers.",
            "Choose the GID index of a routable address: see 'ibv_devinfo -v'. Index 0 is usually link-local."),
    VLAN_MISMATCH(
            "The two directions are tagged differently, and replies go unheard.",
            "Use GIDs of the same VLAN interface on both hosts: check 'ip -d link' and the switch ports' tagging."),
    PRIORITY_UNPROTECTED(
            "Packets with DSCP 0 are lost, and their VLAN priority, if any, is not one that the pause frames cover.",
            "Make the traffic's DSCP or VLAN priority map to the priority that has PFC: check 'dcb app show dev NAME' and 'dcb pfc show dev NAME' on every hop."),
    QP_NOT_READY(
            "The peer is up and sends no ICMP error, yet this QP never answered.",
            "Check with 'rdma resource show qp' on the peer that a QP of this number is in RTR or RTS, and connected to the sender's QP and address. If it is, look for a firewall that drops UDP port 4791. On IPv6 check 'rdma link' too: Linux sends no ICMP error for RoCE packets, whose UDP checksum is zero.");

    private final String id = name().toLowerCase(Locale.ROOT).replace('_', '-');
    private final String evidence;
    private final String advice;

    Cause(String evidence, String advice) {
        this.evidence = evidence;
        this.advice = advice;
    }

    /** The name in reports, such as "key-invalidated". */
    @JsonValue
    public String id() {
        return id;
    }

    /** What the wire must show for this cause to be named. */
    public String evidence() {
        return evidence;
    }

    /** What to check in the program or the network. */
    public String advice() {
        return advice;
    }
}
