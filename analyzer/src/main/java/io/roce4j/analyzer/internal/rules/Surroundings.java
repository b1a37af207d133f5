package io.roce4j.analyzer.internal.rules;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the frames around RoCE say of its hosts: ARP, neighbour discovery, ICMP, and replies that went astray. */
public final class Surroundings {
    /** In place of the PSN of a stray CM message. */
    static final int MANAGEMENT = -1;

    private static final int MOST_KEPT = 65_536;
    private static final int STRAYS_FOR_A_HOST = 16;

    /** One question may be on its way when the capture ends; Linux gives up after three. */
    private static final int QUESTIONS = 3;

    private static final long IPV4_MAPPED = 0xFFFFL << Integer.SIZE;
    private static final int ARP_BYTES = 28;
    private static final int ICMP_HEADER = 8;
    private static final int NEIGHBOUR_SOLICITATION = 135;
    private static final int NEIGHBOUR_ADVERTISEMENT = 136;

    /** A host that said on this link which MAC address it has. */
    record Neighbour(long mac, LinkData link, long frame) {}

    record IcmpError(Cause cause, Address sender, int code, int mtu, long frame) {}

    /** A response that no requests were found for, or that went to another port than 4791. */
    record Stray(Address sender, int psn, int port, long frame) {}

    /** The packets from one host to another that are far shorter than their UDP length, and the first of them. */
    public record Trimmed(Address source, Address destination, int dscp, long frame, long time, long count) {}

    private record Questions(long firstFrame, int count) {}

    private final Map<Address, Neighbour> neighbours = bounded();
    private final Map<Long, Neighbour> cmSenders = bounded();
    private final Map<Address, Questions> questions = bounded();
    private final Map<Long, IcmpError> icmpErrors = bounded();
    private final Map<Long, Trimmed> trimmed = bounded();
    private final Map<Long, Long> icmpFrames = bounded();
    private final Map<Address, ArrayDeque<Stray>> strays = bounded();

    /** Takes a frame without a BTH. */
    public void accept(long frame, long time, FrameView.Content content, FrameView view) {
        if (content != FrameView.Content.ARP
                && content != FrameView.Content.ICMP
                && content != FrameView.Content.OTHER_UDP) {
            return;
        }
        ByteBuf message = view.buffer().slice(view.transportOffset(), Math.max(0, view.capturedTransportLength()));
        if (content == FrameView.Content.ARP) {
            readArp(frame, message, view);
        } else if (content == FrameView.Content.ICMP) {
            readIcmp(frame, message, view);
        } else if (message.capacity() >= PacketView.BTH_LENGTH) {
            PacketView packet = new PacketView().wrap(message, 0, message.capacity());
            Opcode opcode = packet.opcode();
            if (packet.version() == 0
                    && (opcode.kind().isResponse() || packet.destinationQp() == PacketView.MANAGEMENT_QP)) {
                noteStray(
                        Address.destinationOf(view),
                        new Stray(
                                Address.sourceOf(view),
                                packet.destinationQp() == PacketView.MANAGEMENT_QP ? MANAGEMENT : packet.psn(),
                                view.destinationPort(),
                                frame));
            }
        }
    }

    /** Takes what a switch left of a packet. */
    public void noteTrimmed(Packet packet) {
        trimmed.merge(
                packet.directionHash(),
                new Trimmed(
                        packet.source(),
                        packet.destination(),
                        packet.trafficClass() >>> 2,
                        packet.frame(),
                        packet.time(),
                        1),
                (first, one) -> new Trimmed(
                        first.source(),
                        first.destination(),
                        first.dscp(),
                        first.frame(),
                        first.time(),
                        first.count() + 1));
    }

    public Collection<Trimmed> trimmed() {
        return trimmed.values();
    }

    /** Takes a response that no requests were found for, or a CM answer that no question was found for. */
    public void noteStray(Address source, Address destination, Packet response) {
        noteStray(
                destination,
                new Stray(
                        source,
                        response.cm() != null ? MANAGEMENT : response.psn(),
                        PacketView.UDP_PORT,
                        response.frame()));
    }

    void noteCmSender(Address source, Address destination, LinkData link, long frame) {
        cmSenders.put(Address.hashOfDirection(source, destination), new Neighbour(link.sourceMac(), link, frame));
    }

    /** How the latest CM question from one host to another travelled. Its MAC address may be a router's. */
    @Nullable
    Neighbour cmSender(Address source, Address destination) {
        return cmSenders.get(Address.hashOfDirection(source, destination));
    }

    @Nullable
    Neighbour neighbour(Address host) {
        return neighbours.get(host);
    }

    /** The first of several questions for a host's MAC address, if it never spoke; otherwise 0. */
    long unresolvedSince(Address host) {
        Questions asked = questions.get(host);
        return asked == null || asked.count() < QUESTIONS || neighbours.containsKey(host) ? 0 : asked.firstFrame();
    }

    /** The latest about RoCE packets from one host to another. */
    @Nullable
    IcmpError icmpError(Address source, Address destination) {
        return icmpErrors.get(Address.hashOfDirection(source, destination));
    }

    boolean sentIcmp(Address source, Address destination) {
        return icmpFrames.containsKey(Address.hashOfDirection(source, destination));
    }

    /** The latest first. */
    Collection<Stray> straysTo(Address host) {
        return strays.containsKey(host) ? strays.get(host) : List.of();
    }

    private void noteStray(Address host, Stray stray) {
        ArrayDeque<Stray> latest = strays.computeIfAbsent(host, unused -> new ArrayDeque<>(2));
        latest.addFirst(stray);
        if (latest.size() > STRAYS_FOR_A_HOST) {
            latest.removeLast();
        }
    }

    private void readArp(long frame, ByteBuf arp, FrameView view) {
        // Ethernet and IPv4, with their address lengths.
        if (arp.capacity() >= ARP_BYTES && arp.getInt(0) == 0x0001_0800 && arp.getShort(4) == 0x0604) {
            noteNeighbour(ipv4(arp, 14, view), arp.getLong(8) >>> Short.SIZE, frame, view);
            if (arp.getShort(6) == 1) {
                noteQuestion(ipv4(arp, 24, view), frame);
            }
        }
    }

    private void readIcmp(long frame, ByteBuf icmp, FrameView view) {
        Address sender = Address.sourceOf(view);
        icmpFrames.put(Address.hashOfDirection(sender, Address.destinationOf(view)), frame);
        if (icmp.capacity() < ICMP_HEADER + 16) {
            return;
        }
        int type = icmp.getUnsignedByte(0);
        int code = icmp.getUnsignedByte(1);
        if (!view.isIpv6()) {
            if (type == 3) {
                Cause cause =
                        code == 3 ? Cause.PORT_UNREACHABLE : code == 4 ? Cause.FRAME_TOO_LARGE : Cause.HOST_UNREACHABLE;
                noteError(new IcmpError(cause, sender, code, icmp.getUnsignedShort(6), frame), icmp, view);
            }
        } else if (type == 1 || type == 2) {
            Cause cause =
                    type == 2 ? Cause.FRAME_TOO_LARGE : code == 4 ? Cause.PORT_UNREACHABLE : Cause.HOST_UNREACHABLE;
            noteError(new IcmpError(cause, sender, code, icmp.getInt(4), frame), icmp, view);
        } else if (type == NEIGHBOUR_SOLICITATION || type == NEIGHBOUR_ADVERTISEMENT) {
            Address target = ipv6(icmp, ICMP_HEADER, view);
            // Its first option, if any, is the link-layer address.
            boolean hasOption = icmp.capacity() >= 32 && icmp.getByte(25) == 1 && icmp.getUnsignedByte(24) <= 2;
            long mac = hasOption ? icmp.getLong(24) & 0xFFFF_FFFF_FFFFL : view.sourceMac();
            noteNeighbour(type == NEIGHBOUR_ADVERTISEMENT ? target : sender, mac, frame, view);
            if (type == NEIGHBOUR_SOLICITATION) {
                noteQuestion(target, frame);
            }
        }
    }

    /** Keeps an error if the packet that it quotes is UDP to port 4791. */
    private void noteError(IcmpError error, ByteBuf icmp, FrameView view) {
        boolean ipv6 = view.isIpv6();
        int udp = ICMP_HEADER + (ipv6 ? 40 : 4 * (icmp.getByte(ICMP_HEADER) & 0xF));
        if (udp >= ICMP_HEADER + 20
                && icmp.capacity() >= udp + 4
                && icmp.getByte(ICMP_HEADER + (ipv6 ? 6 : 9)) == 17
                && icmp.getUnsignedShort(udp + 2) == PacketView.UDP_PORT) {
            Address source = ipv6 ? ipv6(icmp, ICMP_HEADER + 8, view) : ipv4(icmp, ICMP_HEADER + 12, view);
            Address destination = ipv6 ? ipv6(icmp, ICMP_HEADER + 24, view) : ipv4(icmp, ICMP_HEADER + 16, view);
            icmpErrors.put(Address.hashOfDirection(source, destination), error);
        }
    }

    private void noteNeighbour(Address host, long mac, long frame, FrameView view) {
        if (mac >= 0) {
            neighbours.put(host, new Neighbour(mac, LinkData.of(view), frame));
        }
    }

    private void noteQuestion(Address host, long frame) {
        questions.merge(
                host, new Questions(frame, 1), (before, one) -> new Questions(before.firstFrame(), before.count() + 1));
    }

    private static Address ipv4(ByteBuf bytes, int at, FrameView view) {
        return new Address(0, IPV4_MAPPED | bytes.getUnsignedInt(at), view.tenant());
    }

    private static Address ipv6(ByteBuf bytes, int at, FrameView view) {
        return new Address(bytes.getLong(at), bytes.getLong(at + Long.BYTES), view.tenant());
    }

    private static <K, V> Map<K, V> bounded() {
        return new LinkedHashMap<>() {
            private static final long serialVersionUID = 1;

            @Override
            protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
                return size() > MOST_KEPT;
            }
        };
    }
}
