package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The way from one host to another, and what the frames around RoCE say is wrong with it. */
final class Path {
    private final Surroundings surroundings;
    private final Address source;
    private final Address destination;
    private final LinkData link;

    /** {@code link} is that of the packets that get no answer. */
    Path(Surroundings surroundings, Address source, Address destination, LinkData link) {
        this.surroundings = surroundings;
        this.source = source;
        this.destination = destination;
        this.link = link;
    }

    /** What is wrong with one packet in a way that makes receivers drop it. */
    @Nullable
    Clue packetClue(Sighting packet) {
        if (packet.is(Packet.ICRC_BAD)) {
            return new Clue(Cause.BAD_ICRC, packet.frame(), "The request's ICRC is wrong.").against(source);
        }
        return packet.is(Packet.BAD_IP_CHECKSUM)
                ? new Clue(
                                Cause.IP_CHECKSUM,
                                packet.frame(),
                                "Its IPv4 header checksum is wrong, which the ICRC does not show.")
                        .against(source)
                : null;
    }

    /** Whether the peer's ARP, neighbour discovery or ICMP is in the capture, so that its replies would be too. */
    boolean isPeerInCapture() {
        return surroundings.neighbour(destination) != null
                || surroundings.sentIcmp(/* source= */ destination, /* destination= */ source);
    }

    /** Whether the MAC address that the frames go to has sent any, under whatever IP address. */
    boolean isNextHopAlive() {
        return link.destinationMac() != link.sourceMac() && surroundings.isLive(link.destinationMac());
    }

    /** In which the peer gave its MAC address, or 0. */
    long neighbourFrame() {
        Surroundings.Neighbour peer = surroundings.neighbour(destination);
        return peer == null ? 0 : peer.frame();
    }

    @Nullable
    Clue icmpClue(long sinceFrame) {
        IcmpError error = surroundings.icmpError(source, destination);
        return error == null || error.frame() < sinceFrame ? null : error.clue();
    }

    /** A reply for one of {@code count} PSNs that the requester cannot take as the peer's. */
    @Nullable
    Clue strayReply(int psn, int count, long sinceFrame) {
        return stray(
                sinceFrame,
                stray -> stray.psn() != Surroundings.MANAGEMENT && ((stray.psn() - psn) & Psn.MASK) < count);
    }

    private @Nullable Clue stray(long sinceFrame, Predicate<Surroundings.Stray> fits) {
        for (Surroundings.Stray stray : surroundings.straysTo(source)) {
            if (stray.frame() < sinceFrame || !fits.test(stray)) {
                continue;
            }
            if (stray.port() != PacketView.UDP_PORT && stray.sender().equals(destination)) {
                return new Clue(
                                Cause.REPLY_TO_WRONG_PORT,
                                stray.frame(),
                                "The reply in frame " + stray.frame() + " goes to UDP port " + stray.port()
                                        + ", not 4791.")
                        .against(destination);
            }
            if (!stray.sender().equals(destination)) {
                return new Clue(
                                Cause.REPLY_FROM_OTHER_ADDRESS,
                                stray.frame(),
                                "The reply in frame " + stray.frame() + " fits the request, but comes from "
                                        + stray.sender() + ", not " + destination + ".")
                        .against(destination);
            }
        }
        return null;
    }

    /** The same for the answer to a CM message, whose PSN says nothing. */
    @Nullable
    Clue strayAnswer(long sinceFrame) {
        return stray(sinceFrame, stray -> stray.psn() == Surroundings.MANAGEMENT);
    }

    @Nullable
    Clue linkClue() {
        Clue mac = macClue();
        Surroundings.Neighbour heard = surroundings.cmSender(/* source= */ destination, /* destination= */ source);
        Surroundings.Neighbour peer = heard != null ? heard : surroundings.neighbour(destination);
        return mac != null || peer == null ? mac : vlanClue(peer.link(), peer.frame());
    }

    @Nullable
    Clue macClue() {
        long mac = link.destinationMac();
        Surroundings.Neighbour peer = surroundings.neighbour(destination);
        // A loopback interface shows zeros for both, and a host that talks to itself its own address.
        if (mac < 0 || link.sourceMac() == 0 || source.equals(destination)) {
            return null;
        }
        String goes = "The frames go to " + Words.mac(mac);
        Surroundings.Neighbour rival = surroundings.rival(destination);
        if (peer != null && rival != null && (peer.mac() == mac || rival.mac() == mac)) {
            return new Clue(
                            Cause.DUPLICATE_ADDRESS,
                            peer.frame(),
                            goes + ". In frames " + rival.frame() + " and " + peer.frame() + ", both "
                                    + Words.mac(rival.mac()) + " and " + Words.mac(peer.mac()) + " claim " + destination
                                    + ".")
                    .against(destination);
        }
        if (peer != null && peer.mac() != mac) {
            return new Clue(
                            Cause.WRONG_MAC,
                            peer.frame(),
                            goes + ", but frame " + peer.frame() + " shows that " + destination + " is at "
                                    + Words.mac(peer.mac()) + ".")
                    .against(source);
        }
        if (mac == 0 || (mac == link.sourceMac() && !link.routed())) {
            return new Clue(Cause.WRONG_MAC, 0, goes + (mac == 0 ? "." : ", the sender's own address."))
                    .against(source);
        }
        return null;
    }

    /** Compares the tag with that of a frame from the peer. A tag with VLAN 0 carries only a priority. */
    @Nullable
    Clue vlanClue(LinkData back, long frame) {
        return Math.max(0, link.vlan()) == Math.max(0, back.vlan()) || link.sourceMac() < 0
                ? null
                : new Clue(
                        Cause.VLAN_MISMATCH,
                        frame,
                        source + " sends " + tag(link) + ", and " + destination + " " + tag(back) + " in frame " + frame
                                + ".");
    }

    /** What fits where nothing ever answered, and nothing else shows. */
    @Nullable
    Clue lastResort() {
        long asked = surroundings.unresolvedSince(destination);
        if (asked != 0) {
            return new Clue(
                            Cause.HOST_UNREACHABLE,
                            asked,
                            "From frame " + asked + " on, nobody answers the question for the MAC address of "
                                    + destination + ".")
                    .against(destination);
        }
        return destination.isLinkLocal()
                ? new Clue(Cause.LINK_LOCAL_GID, 0, destination + " is link-local, and no router forwards to it.")
                : null;
    }

    private static String tag(LinkData link) {
        return link.vlan() > 0 ? "in VLAN " + link.vlan() : "untagged";
    }
}
