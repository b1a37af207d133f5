package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.Kind;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;

/** Adds a connection to a new host that never works, for one of the reasons that a report can name. */
final class Silences {
    private enum Reason {
        PORT_UNREACHABLE,
        HOST_UNREACHABLE,
        PACKET_FILTERED,
        HOP_LIMIT,
        IP_HEADER,
        FRAME_TOO_LARGE,
        WRONG_MAC,
        DUPLICATE_ADDRESS,
        IP_CHECKSUM,
        BAD_ICRC,
        REPLY_FROM_OTHER_ADDRESS,
        REPLY_TO_WRONG_PORT,
        VLAN_MISMATCH,
        LINK_LOCAL_GID,
        PSN_MISMATCH,
        QP_NOT_READY
    }

    private final Network network;
    private final Setup setup;
    private final Host source;
    private final Host target;
    private final Planted fault = new Planted("silence");
    private Qp qp;

    Silences(Network network, Host source) {
        this.network = network;
        this.source = source;
        setup = network.setup;
        target = network.newHost(300 + 2 * network.qps.size());
    }

    Planted plant() {
        Reason reason = Setup.oneOf(network.random, Reason.values());
        if (source.isRemote() || (reason == Reason.IP_CHECKSUM && setup.ipv6())) {
            return null;
        }
        Host linkLocal = new Host(
                network, target.index, (setup.ipv6() ? "fe80::" : "169.254.0.") + (1 + network.qps.size() % 200));
        qp = network.connect(source, reason == Reason.LINK_LOCAL_GID ? linkLocal : target);
        fault.expect("unanswered", reason.name().toLowerCase(Locale.ROOT).replace('_', '-'));
        int signs = arrange(reason);
        network.after(10_000, () -> qp.post(Kind.WRITE, 64).main = false);
        Predicate<Packet> isTry = packet -> packet.from == qp;
        fault.isFelt = seen -> seen.view.clock() && seen.count(isTry) >= 2;
        fault.isShown = seen -> seen.view.clock()
                && seen.count(isTry) == 8
                && seen.count(packet -> packet.from == qp.peer || (packet.from == null && packet.signOf == fault))
                        >= signs
                && seen.packets.contains(network.passed.get(network.passed.size() - 1));
        return fault;
    }

    /** Returns how many frames besides the requests it takes to tell. */
    private int arrange(Reason reason) {
        int ip = setup.vlan() ? 18 : 14;
        String router = setup.ipv6() ? "2001:db8:ffff::1" : "10.255.0.1";
        String other = setup.ipv6() ? "2001:db8:eeee::1" : "10.254.0.1";
        return switch (reason) {
            case PORT_UNREACHABLE -> blame(target).refuse(target.address, 0x0303, 0x0104);
            case HOST_UNREACHABLE -> refuse(router, 0x0301, 0x0103);
            case PACKET_FILTERED -> refuse(router, 0x030D, 0x0101);
            case HOP_LIMIT -> refuse(router, 0x0B00, 0x0300);
            case IP_HEADER -> blame(source).refuse(router, 0x0C00, 0x0400);
            case FRAME_TOO_LARGE -> refuse(router, 0x0304, 0x0200);
            case WRONG_MAC -> {
                qp.addressing = path -> path.macs(source.mac, target.mac + 0x1000);
                yield blame(source).swallow(target.mac);
            }
            case DUPLICATE_ADDRESS -> {
                qp.addressing = path -> path.macs(source.mac, target.mac + 0x1000);
                fault.alsoTrue = Set.of("wrong-mac");
                yield blame(target).swallow(target.mac, target.mac + 0x1000);
            }
            case IP_CHECKSUM -> {
                qp.damage = frame -> flip(frame, ip + 10);
                yield blame(source).swallow();
            }
            case BAD_ICRC -> {
                qp.damage = frame -> flip(frame, frame.length - 2);
                yield blame(source).swallow();
            }
            case REPLY_FROM_OTHER_ADDRESS -> {
                qp.peer.addressing = path -> network.path(new Host(network, target.index, other), source, 0)
                        .sourcePort(qp.sourcePort);
                yield blame(target).ignoreReplies();
            }
            case REPLY_TO_WRONG_PORT -> {
                qp.peer.damage = frame -> flip(frame, ip + (setup.ipv6() ? 40 : 20) + 2);
                yield blame(target).ignoreReplies();
            }
            case VLAN_MISMATCH -> {
                qp.addressing = path -> path.vlan(7, 3);
                yield swallow(target.mac);
            }
            case PSN_MISMATCH -> {
                qp.peer.expected = -5000;
                yield 1;
            }
            case LINK_LOCAL_GID -> swallow();
            case QP_NOT_READY -> swallow(target.mac);
        };
    }

    private Silences blame(Host host) {
        fault.culprits = List.of(host);
        return this;
    }

    private int refuse(String sender, int onIpv4, int onIpv6) {
        network.drops.add(new Network.Drop(fault, (packet, before) -> {
            if (packet.from == qp && !before) {
                byte[] error = Frames.refusal(
                        sender, source, setup.ipv6() ? onIpv6 : onIpv4, packet.frame(0, 0), setup.vlan());
                network.after(50_000, () -> network.record(new Packet(error, fault)));
            }
            return packet.from == qp && !before;
        }));
        return 1;
    }

    /** The requests vanish, after these MAC addresses have claimed the target's address. */
    private int swallow(long... claims) {
        for (long mac : claims) {
            network.after(
                    0,
                    () -> network.record(new Packet(Frames.claim(target.address, mac, source, setup.vlan()), fault)));
        }
        network.drops.add(new Network.Drop(fault, (packet, before) -> packet.from == qp && !before));
        return claims.length;
    }

    private int ignoreReplies() {
        network.drops.add(new Network.Drop(fault, (packet, before) -> packet.from == qp.peer && !before));
        return 1;
    }

    private static byte[] flip(byte[] frame, int index) {
        frame[index] ^= 0x55;
        return frame;
    }
}
