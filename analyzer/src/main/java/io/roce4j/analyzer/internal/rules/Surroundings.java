package io.roce4j.analyzer.internal.rules;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.analyzer.internal.sequence.Vantage;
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

    /** Two claims to an address that lie further apart are a failover. */
    private static final long AT_ONCE = 1000 * Vantage.MILLISECOND;

    private static final int ARP_BYTES = 28;
    private static final int ICMP_HEADER = 8;
    private static final int NEIGHBOUR_SOLICITATION = 135;
    private static final int NEIGHBOUR_ADVERTISEMENT = 136;

    /** A host that said on this link which MAC address it has. */
    public record Neighbour(long mac, LinkData link, long frame, long time) {}

    /** A host's request to end the connection of one of its peer's QPs. */
    public record Disconnect(long frame, long time) {
        public Clue clue(Address sender) {
            return new Clue(
                            Cause.PEER_DISCONNECTED,
                            frame,
                            sender + " disconnected with a DREQ in frame " + frame + ".")
                    .against(sender);
        }
    }

    /** The questions for one host's MAC address. */
    public record Questions(Address asker, Address host, long firstFrame, long firstTime, int count) {
        public String describe() {
            return asker + " asked " + count + " times for the MAC address of " + host + ", and nobody answered.";
        }
    }

    /** A response that no requests were found for, or that went to another port than 4791. */
    record Stray(Address sender, int psn, int port, long frame) {}

    /** The packets from one host to another that are far shorter than their UDP length, and the first of them. */
    public record Trimmed(Address source, Address destination, int dscp, long frame, long time, long count) {}

    private final Map<Address, Neighbour> neighbours = bounded();
    private final Map<Address, Neighbour> rivals = bounded();
    private final Map<Address, Long> lastHeard = bounded();
    private final Map<Long, Boolean> liveMacs = bounded();
    private final Map<Long, Disconnect> disconnects = bounded();
    private final Map<Long, Neighbour> cmSenders = bounded();
    private final Map<Address, Questions> questions = bounded();
    private final Map<Long, IcmpError> icmpErrors = bounded();
    private final Map<Long, Trimmed> trimmed = bounded();
    private final Map<Long, Trimmed> trimmedInPeriod = bounded();
    private final Map<Long, Long> icmpFrames = bounded();
    private final Map<Address, ArrayDeque<Stray>> strays = bounded();

    /** Takes a frame without a BTH. */
    public void accept(long frame, long time, FrameView.Content content, FrameView view) {
        noteLive(view.sourceMac());
        boolean ip = content == FrameView.Content.ICMP
                || content == FrameView.Content.OTHER_UDP
                || content == FrameView.Content.TCP;
        if (ip) {
            lastHeard.put(Address.sourceOf(view), time);
        }
        if (content == FrameView.Content.TCP || (!ip && content != FrameView.Content.ARP)) {
            return;
        }
        ByteBuf message = view.buffer().slice(view.transportOffset(), Math.max(0, view.capturedTransportLength()));
        if (content == FrameView.Content.ARP) {
            readArp(frame, time, message, view);
        } else if (content == FrameView.Content.ICMP) {
            readIcmp(frame, time, message, view);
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
        count(packet, trimmed);
        count(packet, trimmedInPeriod);
    }

    public Collection<Trimmed> trimmedInPeriod() {
        return trimmedInPeriod.values();
    }

    /** Of a watched capture. */
    public void beginPeriod() {
        trimmedInPeriod.clear();
    }

    private static void count(Packet packet, Map<Long, Trimmed> byDirection) {
        byDirection.merge(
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

    /** Takes the source of a frame. */
    void noteLive(long mac) {
        if (mac > 0) {
            liveMacs.put(mac, true);
        }
    }

    boolean isLive(long mac) {
        return liveMacs.containsKey(mac);
    }

    /** When a host last sent something other than a connection's packets, or 0. */
    public long lastHeard(Address host) {
        return lastHeard.getOrDefault(host, 0L);
    }

    void noteHeard(Address host, long time) {
        lastHeard.merge(host, time, Math::max);
    }

    void noteCmSender(Address source, Address destination, LinkData link, Sighting question) {
        lastHeard.put(source, question.time());
        cmSenders.put(
                Address.hashOfDirection(source, destination),
                new Neighbour(link.sourceMac(), link, question.frame(), question.time()));
    }

    void noteDisconnect(Address source, Address destination, int destinationQp, Sighting request) {
        disconnects.put(
                Address.mix(Address.hashOfDirection(source, destination), destinationQp),
                new Disconnect(request.frame(), request.time()));
    }

    public @Nullable Disconnect disconnect(Address source, Address destination, int destinationQp) {
        return disconnects.get(Address.mix(Address.hashOfDirection(source, destination), destinationQp));
    }

    /** How the latest CM question from one host to another travelled. Its MAC address may be a router's. */
    @Nullable
    Neighbour cmSender(Address source, Address destination) {
        return cmSenders.get(Address.hashOfDirection(source, destination));
    }

    public @Nullable Neighbour neighbour(Address host) {
        return neighbours.get(host);
    }

    /** Another MAC address that was given for a host just before its latest. */
    @Nullable
    Neighbour rival(Address host) {
        return rivals.get(host);
    }

    /** The first of several questions for a host's MAC address, if it never spoke; otherwise 0. */
    long unresolvedSince(Address host) {
        Questions asked = questions.get(host);
        return asked != null && isUnresolved(asked) ? asked.firstFrame() : 0;
    }

    public List<Questions> unresolved() {
        return questions.values().stream().filter(this::isUnresolved).toList();
    }

    private boolean isUnresolved(Questions asked) {
        return asked.count() >= QUESTIONS && !lastHeard.containsKey(asked.host());
    }

    public Collection<IcmpError> icmpErrors() {
        return icmpErrors.values();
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

    private void readArp(long frame, long time, ByteBuf arp, FrameView view) {
        // Ethernet and IPv4, with their address lengths.
        if (arp.capacity() >= ARP_BYTES && arp.getInt(0) == 0x0001_0800 && arp.getShort(4) == 0x0604) {
            Address sender = Address.read(arp, 14, false, view.tenant());
            noteNeighbour(sender, arp.getLong(8) >>> Short.SIZE, frame, time, view);
            // A probe for a free address comes from 0.0.0.0, and hopes for no answer.
            if (arp.getShort(6) == 1 && arp.getInt(14) != 0) {
                noteQuestion(sender, Address.read(arp, 24, false, view.tenant()), frame, time);
            }
        }
    }

    private void readIcmp(long frame, long time, ByteBuf icmp, FrameView view) {
        Address sender = Address.sourceOf(view);
        icmpFrames.put(Address.hashOfDirection(sender, Address.destinationOf(view)), frame);
        if (icmp.capacity() < ICMP_HEADER + 16) {
            return;
        }
        int type = icmp.getUnsignedByte(0);
        if (view.isIpv6() && (type == NEIGHBOUR_SOLICITATION || type == NEIGHBOUR_ADVERTISEMENT)) {
            Address target = Address.read(icmp, ICMP_HEADER, true, view.tenant());
            // Its first option, if any, is the link-layer address.
            boolean hasOption = icmp.capacity() >= 32 && icmp.getByte(25) == 1 && icmp.getUnsignedByte(24) <= 2;
            long mac = hasOption ? icmp.getLong(24) & 0xFFFF_FFFF_FFFFL : view.sourceMac();
            noteNeighbour(type == NEIGHBOUR_ADVERTISEMENT ? target : sender, mac, frame, time, view);
            if (type == NEIGHBOUR_SOLICITATION && (sender.high() | sender.low()) != 0) {
                noteQuestion(sender, target, frame, time);
            }
            return;
        }
        IcmpError error = IcmpError.read(frame, time, icmp, view);
        if (error != null) {
            icmpErrors.put(Address.hashOfDirection(error.source(), error.destination()), error);
        }
    }

    private void noteNeighbour(Address host, long mac, long frame, long time, FrameView view) {
        lastHeard.put(host, time);
        Neighbour before = mac < 0 ? null : neighbours.put(host, new Neighbour(mac, LinkData.of(view), frame, time));
        if (before != null && before.mac() != mac) {
            if (time - before.time() < AT_ONCE) {
                rivals.put(host, before);
            } else {
                rivals.remove(host);
            }
        }
    }

    private void noteQuestion(Address asker, Address host, long frame, long time) {
        questions.merge(
                host,
                new Questions(asker, host, frame, time, 1),
                (first, one) ->
                        new Questions(first.asker(), host, first.firstFrame(), first.firstTime(), first.count() + 1));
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
