package io.roce4j.analyzer;

import static io.roce4j.analyzer.Severity.ERROR;
import static io.roce4j.analyzer.Severity.NOTE;
import static io.roce4j.analyzer.Severity.VIOLATION;
import static io.roce4j.analyzer.Severity.WARNING;

import com.fasterxml.jackson.annotation.JsonValue;
import io.roce4j.analyzer.internal.findings.Thresholds;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** Everything that the analyzer can find. {@code roce explain} and the manual's rule list are made from this. */
public enum Rule {
    // One packet
    ICRC_MISMATCH(
            VIOLATION,
            "The ICRC is wrong.",
            "The CRC that ends the packet does not match its bytes. A receiver drops such a packet in silence,"
                    + " though some do not check. Where a common mistake reproduces the value, the finding names it. Otherwise"
                    + " the packet was damaged on the way, and its other fields are not judged. It still counts for PSN"
                    + " tracking."),
    VCRC_MISMATCH(
            VIOLATION,
            "The VCRC of a native InfiniBand packet is wrong.",
            "It covers the whole packet on one link, and the next port drops a packet that fails it."),
    LENGTH_MISMATCH(
            VIOLATION,
            "The IP and UDP lengths disagree.",
            "The UDP length must be what the IP length leaves for it, and both count the pad and the ICRC."),
    PACKET_TOO_SHORT(
            VIOLATION,
            "The packet is too short for its headers.",
            "After UDP come a BTH, the headers that its opcode calls for, the stated pad, and a four-byte ICRC."
                    + " Receivers drop anything shorter in silence."),
    PAD_MISMATCH(
            VIOLATION,
            "Payload and pad do not end on a four-byte boundary.",
            "PadCnt is (-payload length) mod 4, and that many bytes follow the payload, inside the ICRC."),
    BTH_VERSION(
            VIOLATION,
            "The transport header version is not 0.",
            "Only version 0 exists, and receivers drop any other in silence."),
    OPCODE_RESERVED(
            VIOLATION,
            "The opcode is reserved.",
            "The transport in the top three bits has no such operation. UC has no READ, atomic or acknowledgement,"
                    + " and UD has only SEND Only."),
    SYNDROME_RESERVED(
            VIOLATION,
            "The AETH syndrome is reserved.",
            "Defined are ACK (0x00-0x1F), RNR NAK (0x20-0x3F) and NAK (0x60-0x64). Linux rxe fails the QP on any"
                    + " other."),
    NAK_IN_DATA_RESPONSE(
            VIOLATION,
            "A READ response or atomic acknowledgement carries a NAK.",
            "Every NAK travels in a plain Acknowledge packet. The AETH of a packet that returns data holds an ACK."),
    PAYLOAD_FORBIDDEN(
            VIOLATION,
            "The opcode carries no payload, but the packet has one.",
            "READ requests, acknowledgements, atomics, FLUSH and CNPs end with their headers."),
    PAYLOAD_NOT_MTU(
            VIOLATION,
            "A First or Middle packet does not carry exactly one MTU.",
            "All packets of a message but the last carry 256, 512, 1024, 2048 or 4096 bytes, whichever is the path"
                    + " MTU (C9-92). The MTU counts payload only, not headers."),
    PAYLOAD_EXCEEDS_MTU(
            VIOLATION,
            "The payload is larger than the path MTU.",
            "No packet carries more than the path MTU, which is at most 4096 (C9-92). The MTU comes from --mtu, or"
                    + " from the sender's own First and Middle packets with no PSN missing since."),
    LAST_PACKET_EMPTY(
            VIOLATION,
            "A Last packet has no payload.",
            "A message that is a multiple of the MTU ends with a full Last packet. Only an Only packet may be"
                    + " empty."),
    MESSAGE_TOO_LONG(
            VIOLATION,
            "The RETH length exceeds 2^31.",
            "A message has at most 2^31 bytes (C9-94). A length in the wrong byte order often looks like this."),
    WRITE_LENGTH_MISMATCH(
            VIOLATION,
            "A WRITE's payload disagrees with its RETH length.",
            "The RETH states the length of the whole message, and the payloads of its packets add up to exactly"
                    + " that."),
    ATOMIC_MISALIGNED(
            VIOLATION,
            "An atomic's address is not a multiple of 8.",
            "Compare-and-swap, fetch-and-add and ATOMIC WRITE act on aligned 8-byte words. The responder must"
                    + " refuse any other with \"invalid request\"."),
    ATOMIC_WRITE_LENGTH(
            VIOLATION,
            "An ATOMIC WRITE is not 8 bytes long.",
            "Both its RETH length and its payload are exactly 8 bytes."),
    FLUSH_SELECTIVITY_RESERVED(
            VIOLATION,
            "A FLUSH has a reserved selectivity level.",
            "The level is 0 for the range in the RETH, or 1 for the whole region."),
    PKEY_INVALID(
            VIOLATION,
            "The P_Key is invalid.",
            "A P_Key whose low 15 bits are zero matches no partition, so the packet is dropped in silence. The"
                    + " default is 0xFFFF."),
    QP_RESERVED(
            VIOLATION,
            "The destination QP cannot take this packet.",
            "RoCE has no QP 0. QP 1 (management) and QP 0xFFFFFF (multicast) take only UD packets."),

    // Requests
    OPCODE_OUT_OF_ORDER(
            VIOLATION,
            "Request opcodes are out of order.",
            "A message is one Only packet, or First, any number of Middle, and Last, all of one operation. This is"
                    + " judged only between packets with consecutive PSNs, so a gap in the capture cannot raise it."),
    TRANSPORT_CHANGED(
            VIOLATION,
            "The transport changed between consecutive PSNs.",
            "A QP has one transport for life, and receivers drop the opcodes of any other."),
    MTU_CHANGED(
            VIOLATION,
            "A sender changed its segment size.",
            "The path MTU is fixed once a QP is connected, so all its First and Middle packets carry the same"
                    + " number of bytes. This is judged against --mtu, or within a run of consecutive PSNs."),
    READ_PSN_OVERLAP(
            VIOLATION,
            "A request uses a PSN that belongs to the READ before it.",
            "A READ takes one PSN for each response packet: its length divided by the MTU, rounded up. The next"
                    + " request starts after them all. A requester that adds only 1 has its next request taken for a"
                    + " duplicate."),
    RETRANSMISSION_DIFFERS(
            VIOLATION,
            "A retransmission is not the request that was first sent.",
            "A PSN names one packet, and the responder may have executed either version. Opcode, length, address,"
                    + " key and operands must be the same, except that a READ may resume part-way. This is raised only where"
                    + " the packet cannot be the start of a QP's next life."),

    // Responses
    RESPONSE_WRONG_KIND(
            VIOLATION,
            "The response is of the wrong kind for its request.",
            "READ responses answer READ, FLUSH and ATOMIC WRITE, and an atomic acknowledgement answers an atomic."
                    + " SEND and WRITE get a plain ACK."),
    READ_RESPONSE_LENGTH(
            VIOLATION,
            "READ responses do not add up to the length requested.",
            "The responses to a READ return exactly the bytes that its RETH asked for, one MTU in each but the"
                    + " last. FLUSH and ATOMIC WRITE are answered with no payload."),
    READ_RESPONSE_ORDER(
            VIOLATION,
            "READ response opcodes are out of order.",
            "A READ is answered by one Only packet, or by First, any number of Middle, and Last. The two ways of"
                    + " answering a resumed READ are both allowed for."),
    ATOMIC_REPLAY_DIFFERS(
            VIOLATION,
            "A repeated atomic returned another result.",
            "A responder saves the result of an atomic and sends it again for a duplicate. Another value means that"
                    + " the operation ran twice."),
    MSN_REGRESSION(
            VIOLATION,
            "The MSN went backwards.",
            "The MSN counts the messages that the responder has executed, so it never falls while the PSN rises."),
    MSN_STUCK(
            VIOLATION,
            "The MSN does not rise.",
            "The MSN rises by one for each message executed. Three ACKs in a row, each for a new message, carried"
                    + " the same one. A requester that uses credits will stall."),
    MSN_AHEAD(
            VIOLATION,
            "The MSN rose faster than messages were sent.",
            "The MSN counts messages, not packets or bytes, and duplicates do not raise it."),
    NAK_FOR_ACKNOWLEDGED(
            VIOLATION,
            "A sequence NAK asks for a PSN that was already acknowledged.",
            "A sequence NAK carries the PSN that the responder expects next. This one's MSN shows that it was sent"
                    + " after the ACK, so reordering does not explain it."),
    RESPONSE_AFTER_FATAL_NAK(
            VIOLATION,
            "The responder went on after a fatal NAK.",
            "After \"invalid request\", \"remote access\" or \"remote operational\" the responder's QP is in the"
                    + " error state and executes nothing more. The MSN shows that it was not reset."),

    // Only in a complete capture
    PSN_SKIPPED(
            VIOLATION,
            "A requester skipped PSNs.",
            "Each request packet takes the next PSN, and a READ one for each response. This is raised only with --complete, since a capture may otherwise have missed them."),
    RESPONSE_TO_NOTHING(
            VIOLATION,
            "A response names a PSN that was never sent.",
            "A responder answers only what it has received. This is raised only with --complete."),
    RESPONSES_SKIPPED(
            VIOLATION,
            "Responses to a READ or atomic were left out, and the requester went on.",
            "The responder must send them all, and a requester that lacks one must ask again. This is raised only with --complete."),

    // Connection management
    CM_MALFORMED(
            VIOLATION,
            "A CM message is malformed.",
            "A management datagram has 256 bytes. CM messages have base version 1, class version 2 and method Send,"
                    + " and a REQ names one of the five MTUs."),
    CM_QKEY(
            VIOLATION,
            "A packet to QP 1 has the wrong Q_Key.",
            "QP 1 accepts only Q_Key 0x80010000 and drops the rest in silence."),
    CM_MTU_IGNORED(
            VIOLATION,
            "A sender does not keep to the MTU that the CM agreed.",
            "Both sides take their path MTU from the REQ."),
    CM_PSN_MISMATCH(
            VIOLATION,
            "A requester did not start at the PSN that the CM agreed.",
            "The starting PSN in a REQ or REP is the one that its sender expects to receive: the passive side sends"
                    + " from the REQ's value, and the active side from the REP's."),
    CM_READ_DEPTH_EXCEEDED(
            VIOLATION,
            "More READs and atomics are outstanding than the CM agreed.",
            "A requester may have as many outstanding as the other side offered as responder resources. This counts"
                    + " only requests whose responses pass the capture point later."),

    // Upper layers
    TRANSFER_OUTSIDE_COMMAND(
            VIOLATION,
            "A target READ or WROTE memory that no command offered.",
            "An NVMe-oF command or an RPC call names the keys and ranges that the target may use. The transfer lies outside them, and the PSNs show that the capture lacks no command that could have offered it. Where the host's key covers more than the command, it corrupts or leaks memory in silence."),
    TRANSFER_AFTER_COMPLETION(
            VIOLATION,
            "A target used a command's memory after it had completed the command.",
            "With the completion the host takes the memory back, and with a SEND with invalidate the key too. The transfer has a later PSN than the completion, so it is no resend."),
    QUEUE_DEPTH_EXCEEDED(
            VIOLATION,
            "A host has more commands open than the target allows.",
            "The limit is the size of an NVMe queue, or the highest grant of RPC credits. Past it the target has no receive posted, and may stall or end the connection. Only commands whose completions the capture cannot have missed are counted."),
    COMMAND_UNFINISHED(
            ERROR,
            "A target got a command and never completed it.",
            "It acknowledged the command, and the PSNs show no sign of a completion that the capture missed. The capture goes on for a second or more, and for twice as long as the queue's slowest command took. Look at the target's disk and log; the host will time out."),
    COMMAND_FAILED(
            ERROR,
            "A command completed with an error.",
            "The network delivered it, and the target reports a failure. A \"no\" that programs expect, such as for a missing file or an optional feature, is counted as declined and raises nothing."),
    COMMAND_SUSPECT(
            NOTE,
            "A transfer, a queue's depth or an open command looks wrong, but the capture does not prove it.",
            "A command or completion that it missed or recorded late would explain it. Capture for longer, or vouch for the capture with --complete."),

    // Failures
    NAK_INVALID_REQUEST(
            ERROR,
            "The responder refused a request as invalid.",
            "The requester gets IBV_WC_REM_INV_REQ_ERR, everything queued behind the request is flushed, and both"
                    + " QPs enter the error state. Usual reasons: the two sides have different path MTUs; the responder's"
                    + " qp_access_flags or max_dest_rd_atomic do not allow the operation; a SEND is longer than its receive"
                    + " buffer; an atomic is misaligned."),
    NAK_REMOTE_ACCESS(
            ERROR,
            "The responder refused an R_Key, a right or a range.",
            "The requester gets IBV_WC_REM_ACCESS_ERR, everything queued behind the request is flushed, and both"
                    + " QPs enter the error state. The key is unknown, invalidated or of another PD, it lacks the right, or"
                    + " the range lies outside its region or window. Registrations and binds never show on the wire, so the"
                    + " cause comes from what the key was seen to do before."),
    NAK_REMOTE_OPERATION(
            ERROR,
            "The responder could not carry out a request.",
            "The requester gets IBV_WC_REM_OP_ERR, everything queued behind the request is flushed, and both QPs"
                    + " enter the error state. The fault is the responder's own, usually its posted receive: a wrong L_Key, a"
                    + " region of another PD or without local write, or on Linux rxe a buffer that is too small."),
    NAK_INVALID_RD_REQUEST(
            ERROR,
            "The responder refused a reliable datagram request.",
            "The Q_Key or the RD domain did not match. Only RD has this NAK; on another transport the requester"
                    + " fails its QP."),
    UNANSWERED(
            ERROR,
            "A request never got its reply.",
            "It waited for longer than a retry could explain, and either the peer's other frames are in the capture or the requester gave up. When retry_cnt runs out the requester gets IBV_WC_RETRY_EXC_ERR; Linux rxe takes 7 as for"
                    + " ever. Responders are silent when the QP is gone, in the error state or not yet in RTR, when the QP"
                    + " number, address, P_Key or ICRC is wrong, or when the path drops the packets."),
    UNDELIVERABLE(
            ERROR,
            "ICMP says that datagrams or UC packets did not arrive.",
            "They get no replies and are never resent, so their sender sees them succeed. The cause says what the ICMP error was."),
    DISCONNECTED(
            ERROR,
            "A target disconnected while commands were open.",
            "It sent a DREQ, and the commands got no completion. The host has to connect again and repeat them, or fail them."),
    MESSAGE_STALLED(
            ERROR,
            "A message stops part-way.",
            "Its sender sent the first packets and then nothing, while the capture went on for five seconds or more. The sender's QP was destroyed or its send engine hangs, or pause frames hold its priority. The peer gets no completion and no error."),
    PFC_STORM(
            ERROR,
            "A priority stays paused far longer than flow control needs.",
            "One port, or both ends of a link, paused it for " + Thresholds.STORM_MILLIS
                    + " ms without a break. A buffer drains in microseconds, and switches' PFC watchdogs act at about this time. Look for a hung NIC or a stalled PCIe bus behind the port, or for a loop of paused links: 'ethtool -S NAME' counts the pauses, and 'dcb pfc show dev NAME' has the setting."),
    RNR_STALLED(
            ERROR,
            "A request drew three RNR NAKs or more and was never accepted.",
            "The responder has no receive posted. When rnr_retry runs out the requester gets"
                    + " IBV_WC_RNR_RETRY_EXC_ERR; with 7 it waits for ever."),
    CM_REJECT(
            ERROR,
            "The connection manager refused a connection.",
            "The program gets RDMA_CM_EVENT_REJECTED with the reason as its status, or RDMA_CM_EVENT_UNREACHABLE"
                    + " for a datagram service. Reason 8 means that nobody listens on the port, and 28 that the application"
                    + " refused."),
    CM_UNANSWERED(
            ERROR,
            "A CM message never got its reply.",
            "It was resent three times or more, or ICMP refused it, or its sender gave up. The program gets RDMA_CM_EVENT_UNREACHABLE when the retries run out. The peer has no RDMA device on"
                    + " that address, or uses another RoCE version, or a firewall drops UDP port 4791."),

    // Trouble that was survived
    NAK_SEQUENCE(
            WARNING,
            "The responder saw a gap in the PSNs.",
            "A request packet was lost or overtaken, and the requester goes back to the PSN in the NAK. If the"
                    + " capture holds that packet it was lost between the capture point and the responder, otherwise before"
                    + " the capture point. On a lossless fabric, check that PFC covers the traffic's priority on every hop."),
    RETRANSMISSION(
            WARNING,
            "Requests were sent again.",
            "The requester went back after a sequence NAK, after a response that skipped a READ or atomic (an"
                    + " implied NAK), or after its ACK timeout of 4.096 us x 2^code. The finding says which, on which side of"
                    + " the capture point the loss was, and what it cost. Resends after an RNR NAK are not loss and do not"
                    + " count here."),
    RNR_NAK(
            WARNING,
            "The responder had no receive posted.",
            "The requester waits for the time in the NAK and tries again. Post receives earlier or in greater"
                    + " number, or lower min_rnr_timer: its code 0, which RDMA-CM sets, means 655 ms."),
    RNR_WAIT_TOO_SHORT(
            WARNING,
            "A requester retried before the RNR timer ran out.",
            "An RNR NAK states the least time to wait. This is not proof of a fault, since the NAK may have been"
                    + " lost after the capture point and the retry been due to a timeout."),
    RNR_DESPITE_CREDITS(
            WARNING,
            "An RNR NAK refused a message for which the responder had given credit.",
            "Credits promise posted receives. Either the responder counts them wrongly, or it was not ready for"
                    + " another reason, such as a page fault."),
    RETRANSMISSION_PAYLOAD_DIFFERS(
            WARNING,
            "A retransmission carries other data than the original.",
            "The headers are the same, so the program probably changed its buffer before the request completed. The"
                    + " responder keeps whichever version reached it first."),
    READ_ACKED_WITHOUT_DATA(
            WARNING,
            "A READ or atomic got a plain ACK in place of its response.",
            "A plain ACK cannot complete these, so the requester will retry. Either the responder is wrong, or the"
                    + " response and a repeat of the request are both missing from the capture."),
    READ_RESPONSE_RESTARTED(
            WARNING,
            "READ responses start again in the middle, with no request for that.",
            "First or Only is right in the middle of a READ only if the requester resumed it there. Either the"
                    + " responder is wrong, or that request is missing from the capture."),
    FETCH_ADD_OPERAND_MISPLACED(
            WARNING,
            "A FetchAdd adds 0, and has a value in its unused compare field.",
            "The responder adds the first operand of the AtomicETH and ignores the second, so the word stays as it was. The requester has most likely put its operand in the wrong field: verbs call it compare_add, but on the wire it goes where a CmpSwap has its swap value."),
    MTU_DIFFERS(
            WARNING,
            "The two sides segment differently.",
            "Their QPs have different path MTUs. Short messages work, and the first long one fails or is counted"
                    + " wrongly."),
    ROCE_VERSION_MIXED(
            WARNING,
            "Two hosts use RoCEv1 one way and RoCEv2 the other.",
            "Each side sends the version of its source GID, and most devices drop the other version. Choose GID"
                    + " indexes of the same type on both hosts."),
    IP_CHECKSUM(
            WARNING,
            "The IPv4 header checksum is wrong.",
            "The ICRC leaves this field out, so it can be right while routers and receivers drop the packet. Compute the checksum over the final header. If the capture was taken on the sender and no replies are in it, checksum offload may be all there is to it."),
    CM_RETRY(
            WARNING,
            "A CM message was sent again.",
            "The message or its answer was lost, or the peer's program was slow to accept."),
    ECN_MARKED(
            WARNING,
            "Switches marked packets as having met congestion.",
            "The receiver should answer with CNPs, and the sender then slow down. Marks without CNPs mean that"
                    + " congestion control is off at the receiver; Linux rxe has none."),
    CNP(
            WARNING,
            "A receiver sent congestion notifications.",
            "It received packets with ECN marks, and asks the sender's QP to slow down."),
    PFC_PAUSE(
            WARNING,
            "Pause frames stopped a link.",
            "A port ran short of buffer and stopped a priority, or the whole link. Nothing is lost, but all traffic"
                    + " of that priority waits. Many NICs consume pause frames before a capture sees them."),
    PACKET_TRIMMED(
            WARNING,
            "A switch trimmed packets.",
            "Its queue was full, so it sent on the headers alone, with a shorter IP length and often another DSCP. The receiver takes such a packet for lost, and no endpoint broke a rule. Treat it as congestion on the way to the receiver."),
    INCAST(
            WARNING,
            "Many senders congest one receiver.",
            "At least " + Thresholds.INCAST_SENDERS
                    + " hosts send to the receiver and have their packets marked at the same time; fewer is ordinary sharing of a link. To rule out chance, the rule needs "
                    + Thresholds.INCAST_MARKS + " marks, and a share of marked packets " + Thresholds.INCAST_FACTOR
                    + " times as high as the same senders meet on their way to other hosts. Spread the senders in time, or lower the switch's ECN threshold so that they slow down sooner."),
    ECN_IGNORED(
            WARNING,
            "ECN marks draw no CNP.",
            "A host got " + Thresholds.IGNORED_MARKS
                    + " marks or more, which is past any NIC's CNP interval, and its replies are in the capture, but it sent no CNP. Its senders never slow down. Switch on its notification point (on ConnectX, 'echo 1 > /sys/class/net/NAME/ecn/roce_np/enable/PRIORITY'), and check that the mirror carries the CNPs' own priority."),
    TRAFFIC_CLASS_DIFFERS(
            WARNING,
            "One sender's DSCP, priority or ECN capability is not its peers'.",
            "Most hosts send their data in one class, which this host never uses. The majority must be at least "
                    + Thresholds.PEERS
                    + " to 1. This host's packets then miss the lossless queue or congestion control. Check the traffic_class of its QPs, its RDMA-CM type of service, and NCCL_IB_TC."),
    LATENCY_OUTLIER(
            WARNING,
            "One host or connection is far slower than its peers.",
            "A host is compared with " + Thresholds.PEERS
                    + " or more peers. A slow responder takes at least "
                    + Thresholds.SLOW_FACTOR + " times their delay, and at least " + Thresholds.SLOW_MICROS
                    + " us more than they do, over " + Thresholds.SLOW_OPERATIONS
                    + " replies or more; a smaller difference could come from a longer path or a sniffer's skew. A host has a long tail if "
                    + Thresholds.TAIL_OPERATIONS
                    + " of its replies take twice as long as that threshold, and almost none of its peers' do. A slow sender needs "
                    + Thresholds.PACE_FACTOR
                    + " times as long for a message. A late sender starts last in three of every four steps, and in at least "
                    + Thresholds.LATE_STEPS + ". The cause says which it is."),
    LOSS_OUTLIER(
            WARNING,
            "The loss follows a host, a pair of hosts or a source port.",
            "That host, pair or port has " + Thresholds.LOSSY_FACTOR + " times as many retries for each packet as "
                    + Thresholds.PEERS
                    + " or more other pairs have. The rule needs at least "
                    + Thresholds.LOSSY_RETRIES
                    + " retries, since one burst can cause a few. A host is held at fault only where one bad path cannot explain the loss. Check the error and discard counters of the ports on its path, and its cables."),
    LOST_BETWEEN_ENDS(
            WARNING,
            "Packets passed one capture point and never reached the next.",
            "This compares files that hold the same packets, or the capture with the one given by --other-end. A"
                    + " frame that only a capture missed is not counted."),
    CAPTURE_TRUNCATED(
            WARNING,
            "The capture file is cut short or damaged.",
            "All frames before the stated offset were analyzed. The capturing program was probably killed, or the disk was full. No violation is drawn from frames that the damage may have changed: the last before a tail of zeros, or all of a compressed file whose checksum is wrong."),

    // What keeps a verdict from being OK
    STILL_WAITING(
            NOTE,
            "Work is still waiting when the capture ends.",
            "A request or command has had no result for a millisecond or more. It may be waiting out a long timeout, or the capture may have missed its reply. A longer capture would settle it."),
    RESULTS_UNSEEN(
            NOTE,
            "The capture does not show how some commands ended.",
            "Their completions are missing, encrypted, or cut before the status, so any of them may have failed. Capture both directions, with a snap length of 512 or more."),

    // Slow without loss
    ONE_SOURCE_PORT(
            NOTE,
            "All busy QPs between two hosts use one UDP source port.",
            "ECMP and bonds choose a link by the source port, so these QPs share one path however many there are. Give each a flow label of its own, or update a driver that derives no port from the QP numbers."),
    ONE_READ_AT_A_TIME(
            NOTE,
            "Only one READ is ever outstanding, and the connection idles between them.",
            "Each READ follows the end of the last at once, so the round trip limits the rate. Raise max_rd_atomic and the peer's max_dest_rd_atomic, and post more READs at once. A latency test does this on purpose."),
    ADDRESS_UNRESOLVED(
            NOTE,
            "Nobody answers the question for a host's MAC address.",
            "A host that sends RoCE asked three times or more by ARP or neighbour discovery, and the capture has no frame from that address. No QP can reach it: check the address, the VLAN and that the host is up."),

    // The capture
    CAPTURE_GAP(
            NOTE,
            "The capture lacks packets that were not lost on the network.",
            "The peer acknowledged them, or nobody asked for them again. The capturing host or mirror port could"
                    + " not keep up. Nothing is judged across a gap."),
    CAPTURE_DUPLICATE(
            NOTE,
            "A packet was captured twice.",
            "\"tcpdump -i any\" sees a frame on each interface that it crosses, and a mirror may copy both ingress"
                    + " and egress. The copy is left out of the analysis. Where addresses, tags, TTL and IP Identification do"
                    + " not tell, a copy within a millisecond may be a retransmission instead."),
    CAPTURE_OFFLOAD(
            NOTE,
            "One frame holds several packets.",
            "It was captured before segmentation offload or after receive offload, and never was on the wire in"
                    + " that form. It is split where the ICRCs confirm the boundaries. To avoid it, turn off"
                    + " both with 'ethtool -K NAME tx-udp-segmentation off gro off'."),
    CAPTURE_SPARSE(
            NOTE,
            "Most packets are missing from the capture.",
            "The switch samples, or the mirror or sniffer could not keep up. What the frames prove still holds, but counts and rates are partial."),
    CAPTURE_REWRITTEN(
            NOTE,
            "The mirror changed a header that the ICRC covers.",
            "Every ICRC fits another value of one header field, yet the traffic goes on both ways. So the packets were sound on the wire."),
    CHECKSUM_OFFLOAD(
            NOTE,
            "The capture shows IPv4 checksums before the NIC fills them in.",
            "The packets arrived, so their checksums were right on the wire."),
    FRAME_TOO_SHORT(
            NOTE,
            "A frame is shorter than its IP length says.",
            "No snap length explains it. A mirror or tunnel cut the frame without saying so, or the sender's length is wrong and receivers drop the packet."),
    DC_TRANSPORT(
            NOTE,
            "The packets are of NVIDIA's DC transport.",
            "Dynamically connected QPs use the opcodes of RD with headers of their own, which are not published. Only the BTH and the ICRC are checked."),
    ROCE_VERSIONS_INTERWORK(
            NOTE,
            "Two hosts use RoCEv1 one way and RoCEv2 the other, and it works.",
            "Some devices accept either version. RoCEv1 does not cross routers, so the hosts must stay on one link."),
    CAPTURE_DROPPED(
            NOTE,
            "The capturing system says that it dropped frames.",
            "Give it a larger buffer ('tcpdump -B 65536'), a capture filter, or a shorter snap length."),
    CAPTURE_LIMIT(
            NOTE,
            "The capture is past a limit of the analyzer.",
            "The longest idle connections were closed to make room, further findings were merged by rule, open work or"
                    + " detail was forgotten, or the copies of a packet lie too far apart in merged files."
                    + " A connection that speaks again is picked up as a new one. A part of the"
                    + " capture, analyzed alone, may stay within the limits."),
    REORDERED(
            NOTE,
            "Packets arrived out of order.",
            "A packet came after one that was sent later, so it was not lost. An RC responder answers this like"
                    + " loss, with a sequence NAK. Per-packet load balancing and adaptive routing reorder, and so can a"
                    + " capture on several CPU queues."),
    UC_PACKETS_MISSING(
            NOTE,
            "UC packets are missing.",
            "UC has no replies, so loss on the network looks the same as loss in the capture. If the network lost"
                    + " them, the receiver dropped the whole message."),
    QP_REUSED(
            NOTE,
            "A QP was reset or its number reused.",
            "The PSNs jumped, or began again with other requests or a fresh MSN. What follows is analyzed as a new"
                    + " connection."),
    PAIRING_AMBIGUOUS(
            NOTE,
            "It is not certain which two QPs belong together.",
            "Packets name only their destination QP. Without the CM exchange, QPs are paired by PSNs, and here"
                    + " several fitted. No violation is drawn from such a pairing. State it with --pair QP,QP."),
    CM_PSN_UNCONFIRMED(
            NOTE,
            "Traffic does not start near the PSN that the CM agreed.",
            "The capture missed much, or the QP was connected again, or the requester is wrong. What the CM agreed"
                    + " is no longer applied."),
    OPCODE_UNKNOWN(
            NOTE, "The opcode is a vendor's, or newer than this tool.", "Only the BTH and the ICRC are checked."),
    IP_OPTIONS(
            NOTE,
            "A RoCE packet has IPv4 options or IPv6 extension headers.",
            "Receivers such as Linux rxe compute the ICRC as if there were none, and drop the packet."),

    // Habits of implementations
    RESERVED_BITS(
            NOTE,
            VIOLATION,
            "Reserved bits in the BTH are set.",
            "Senders should clear them and receivers ignore them. Some Huawei NICs set one in byte 4."),
    SOLICITED_MISPLACED(
            NOTE,
            VIOLATION,
            "The solicited event bit is set where it has no meaning.",
            "It belongs on the last packet of a SEND, or of a WRITE with immediate data."),
    PAD_NOT_ZERO(
            NOTE,
            "Pad bytes are not zero.",
            "Receivers ignore them, but they may leak what was in the sender's memory."),
    READ_RESUMED_WITHOUT_FIRST(
            NOTE,
            VIOLATION,
            "A resumed READ is answered with Middle or Last.",
            "Asked again from the middle of a READ, Linux rxe continues the old sequence, where other responders"
                    + " start over with First or Only. A requester must accept both."),
    RNR_THEN_SEQUENCE_NAK(
            NOTE,
            VIOLATION,
            "An RNR NAK is followed by a sequence NAK for the same PSN.",
            "Linux rxe does this when further requests were in flight; other responders stay silent. Nothing was"
                    + " lost."),
    RETRIES_BEYOND_LIMIT(
            NOTE,
            "A request was resent more often than its retry count allows.",
            "The count is at most 7, or what the CM agreed. Linux rxe takes 7 as for ever, so the program never"
                    + " gets IBV_WC_RETRY_EXC_ERR; use 6 or less."),
    SEND_OVERFLOW_AS_OPERATIONAL(
            NOTE,
            "A SEND was refused part-way with \"remote operational\".",
            "Linux rxe answers so when the receive buffer is too small, where others send \"invalid request\". A"
                    + " bad second scatter entry looks the same."),
    INVALIDATE_FAILURE_ACKED(
            NOTE,
            VIOLATION,
            "A SEND with invalidate was acknowledged without raising the MSN.",
            "Linux rxe does this when the key cannot be invalidated. The requester sees success, but the"
                    + " responder's QP enters the error state and falls silent."),
    FLUSH_ICRC_VARIANT(
            NOTE,
            VIOLATION,
            "A FLUSH has Linux rxe's own ICRC.",
            "rxe feeds the BTH, FETH and RETH of a FLUSH into the CRC twice, so its FLUSH works only against rxe."),
    DUPLICATE_ACK_BEHIND(
            NOTE,
            "An ACK for a duplicate names a PSN below an earlier response.",
            "Linux rxe acknowledges each duplicate with the newest SEND, WRITE or atomic that it executed, and"
                    + " leaves READs out. Requesters ignore such an ACK."),
    READ_NAK_AT_REQUEST_PSN(
            NOTE,
            VIOLATION,
            "A READ that failed part-way is refused with the request's PSN.",
            "Linux rxe puts the request's PSN in the NAK, not that of the next response."),
    ACK_REQUEST_UNRELIABLE(
            NOTE,
            "A UC or UD packet asks for an acknowledgement.",
            "Nobody answers it. Linux rxe sets AckReq on QP 1, and before mid-2024 on UC and UD as well."),
    CREDITS_IGNORED(
            NOTE,
            VIOLATION,
            "A requester sent on past the responder's credits.",
            "Out of credits, a requester should send one message and wait. Linux rxe ignores credits, and so draws"
                    + " RNR NAKs."),
    FETCH_ADD_COMPARE_SET(
            NOTE,
            "A FetchAdd has a value in its unused compare field.",
            "Linux rxe does not clear it, and responders ignore it."),
    READ_DEPTH_ROUNDED_UP(
            NOTE,
            VIOLATION,
            "More READs are outstanding than agreed, up to the next power of two.",
            "Linux rxe rounds max_rd_atomic up. A responder that holds to the agreed number answers with \"invalid"
                    + " request\"."),
    EMPTY_READ_REPEAT_UNANSWERED(
            NOTE,
            VIOLATION,
            "The repeat of a zero-length READ got no response.",
            "Linux rxe 6.12 answers such a READ only once, so one lost response ends the connection. 6.1 answers"
                    + " again.");

    private final String id = name().toLowerCase(Locale.ROOT).replace('_', '-');
    private final Severity severity;
    private final Severity strictSeverity;
    private final String summary;
    private final String explanation;

    Rule(Severity severity, String summary, String explanation) {
        this(severity, severity, summary, explanation);
    }

    Rule(Severity severity, Severity strictSeverity, String summary, String explanation) {
        this.severity = severity;
        this.strictSeverity = strictSeverity;
        this.summary = summary;
        this.explanation = explanation;
    }

    public static Optional<Rule> byId(String id) {
        return Arrays.stream(values()).filter(rule -> rule.id().equals(id)).findFirst();
    }

    /** The name in reports and on the command line, such as "nak-remote-access". */
    @JsonValue
    public String id() {
        return id;
    }

    public Severity severity() {
        return severity;
    }

    /** The severity in a strict analysis: a violation, for a habit that departs from the rules. */
    public Severity strictSeverity() {
        return strictSeverity;
    }

    /** One sentence. */
    public String summary() {
        return summary;
    }

    /** The rule, what follows from breaking it, and what to look at. */
    public String explanation() {
        return explanation;
    }
}
