package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Plants faults on a network. Each says by its own signs, and never by a report, when a view shows it. */
final class Faults {
    /** A view has to hold this many of a fault's signs to show more than chance. */
    private static final int MANY = 16;

    private final Network network;
    private final Setup setup;
    private final SplittableRandom random;

    private enum Lost {
        REQUESTS,
        ACKS,
        READ_RESPONSES;

        boolean test(Packet packet) {
            return this == REQUESTS
                    ? packet.isRequest()
                    : packet.operation.kind() == (this == ACKS ? Kind.ACKNOWLEDGE : Kind.READ_RESPONSE);
        }
    }

    Faults(Network network) {
        this.network = network;
        setup = network.setup;
        random = network.random;
    }

    /** Null if the fault that it chose cannot happen on this network. */
    Planted plant() {
        Host host = network.hosts.get(random.nextInt(network.hosts.size()));
        return switch (random.nextInt(16)) {
            case 0 -> slowSender(host);
            case 1, 2 -> setup.work().isCollective() ? lateSender(host) : null;
            case 3 -> slowResponder(host);
            case 4 -> longTail(host);
            case 5 -> hostLoss(host);
            case 6 -> pairLoss();
            case 7, 8 -> setup.routed() && (setup.qps() > 1 || random.nextInt(4) == 0) ? pathLoss() : null;
            case 9 -> death(host);
            case 10 -> network.hosts.size() >= 6 ? incast(host) : null;
            case 11 -> host.isRemote() ? null : pauses(host);
            case 12 -> host.isRemote() ? null : storm(host);
            case 13 ->
                setup.work() == Setup.Work.NVME || setup.work() == Setup.Work.REQUEST_REPLY ? lateReceives(host) : null;
            default -> new Silences(network, host).plant();
        };
    }

    private Planted slowSender(Host host) {
        host.slowdown = Setup.oneOf(random, 4, 8, 16);
        Planted fault = new Planted("slow sender").expect("latency-outlier", "slow-sender", host);
        // Its replies are as slow to leave as its requests.
        fault.alsoTrue = Set.of("slow-responder", "long-tail", "late-sender");
        long lost = (host.slowdown - 1L) * (setup.packets() - 1) * setup.wireNanos(Setup.MTU);
        fault.isShown = seen -> lost >= 4000
                && seen.compares(
                        host,
                        seen.messages(Message::dataSender, message -> message.packets() > 1 && Seen.isWhole(message)),
                        MANY / 2);
        return fault;
    }

    private Planted lateSender(Host host) {
        host.lateNanos = Setup.oneOf(random, 200_000, 2_000_000)
                + 4
                        * setup.packets()
                        * setup.wireNanos(Setup.MTU)
                        * (setup.work() == Setup.Work.RELAY ? 1 : setup.qps());
        Planted fault = new Planted("late sender").expect("latency-outlier", "late-sender", host);
        // Its burst has to stand clear of the next step, which starts when it has ended.
        long lead = setup.thinkNanos() + setup.packets() * setup.wireNanos(Setup.MTU) + 2 * host.distanceNanos;
        // A relay looks like hosts that take turns by the clock, so nothing shows who waits for whom.
        fault.isShown = seen -> {
            Map<Host, Long> sent = seen.messages(message -> message.qp.host, message -> message.seenData > 0);
            long all = network.qps.stream()
                    .filter(qp -> qp.host == host)
                    .flatMap(qp -> qp.messages.stream())
                    .filter(message -> message.main)
                    .count();
            return seen.compares(host, sent, Math.max(MANY / 2 * all / network.rounds, all * 9 / 10))
                    && all > 0
                    && lead > 2 * Math.abs(seen.view.skewNanos()) + 4 * setup.jitterNanos()
                    && (lead > 100_000 || seesFirstAndLastStep())
                    && setup.work() != Setup.Work.RELAY;
        };
        return fault;
    }

    /** Only these tell a host that ends a step late from one that starts the next a little early. */
    private boolean seesFirstAndLastStep() {
        return network.qps.stream()
                .map(qp -> qp.messages)
                .filter(sent -> !sent.isEmpty() && sent.get(0).main)
                .allMatch(sent -> sent.get(0).seenData > 0 && sent.get(sent.size() - 1).seenData > 0);
    }

    private Planted slowResponder(Host host) {
        long delay = Setup.oneOf(random, 100_000, 300_000, 2_000_000) + 4 * busyNanos();
        host.extraDelay = () -> delay;
        Planted fault = new Planted("slow responder").expect("latency-outlier", "slow-responder", host);
        fault.isShown = seen -> delay >= 90_000 + 2 * Math.abs(seen.view.skewNanos())
                && seen.compares(host, seen.messages(message -> message.qp.peer.host, Seen::isAnswered), MANY);
        return fault;
    }

    private Planted longTail(Host host) {
        long delay = Setup.oneOf(random, 500_000, 5_000_000) + 10 * busyNanos();
        host.extraDelay = () -> network.happens(
                        0.1 / (setup.ackRequests() == Setup.AckRequests.EACH_PACKET ? Math.sqrt(setup.packets()) : 1))
                ? delay
                : 0;
        network.rounds = 3 * setup.rounds();
        Planted fault = new Planted("long tail").expect("latency-outlier", "long-tail", host);
        fault.alsoTrue = Set.of("slow-responder");
        // Where the stalls hold up a third of all replies, the host is slow as a rule.
        fault.asRight = seen -> 3
                                * seen.messages(
                                                message -> message.qp.peer.host,
                                                message -> message.heldUp && Seen.isAnswered(message))
                                        .getOrDefault(host, 0L)
                        >= seen.messages(message -> message.qp.peer.host, Seen::isAnswered)
                                .getOrDefault(host, 0L)
                ? "slow-responder"
                : "long-tail";
        fault.isShown =
                seen -> seen.compares(host, seen.messages(message -> message.qp.peer.host, Seen::isAnswered), MANY)
                        && seen.messages(
                                                message -> message.qp.peer.host,
                                                message -> message.delayed && Seen.isAnswered(message))
                                        .getOrDefault(host, 0L)
                                >= MANY / 2;
        return fault;
    }

    /** How long a healthy reply may wait on a server's link. */
    private long busyNanos() {
        return setup.work().isCollective()
                ? 0
                : (long) setup.qps() * setup.hosts() / setup.servers() * setup.wireNanos(Setup.MTU);
    }

    private Lost whatIsLost() {
        return setup.work() == Setup.Work.READS
                ? Setup.oneOf(random, Lost.REQUESTS, Lost.READ_RESPONSES, Lost.READ_RESPONSES)
                : Setup.oneOf(random, Lost.REQUESTS, Lost.REQUESTS, Lost.ACKS);
    }

    private Planted lose(String where, BiPredicate<Packet, Boolean> strikes) {
        network.rounds = 3 * setup.rounds();
        Lost lost = whatIsLost();
        double rate = Setup.oneOf(random, 0.02, 0.06, 0.12);
        Planted fault = new Planted("loss on " + where);
        network.drops.add(new Network.Drop(
                fault, (packet, before) -> lost.test(packet) && strikes.test(packet, before) && network.happens(rate)));
        fault.isFelt = seen -> seen.count(packet -> packet.syndrome == Syndrome.NAK_SEQUENCE) > 0
                || (seen.view.clock() && retries(seen, fault).size() >= MANY);
        return fault;
    }

    /** The QP of each retry that a fault set off, where the view has the message twice. */
    private static List<Qp> retries(Seen seen, Planted fault) {
        Set<List<Object>> before = new HashSet<>();
        List<Qp> retries = new ArrayList<>();
        for (Packet packet : seen.packets) {
            if (packet.isRequest() && !before.add(List.of(packet.from, packet.psn)) && packet.signOf == fault) {
                retries.add(packet.from);
            }
        }
        return retries;
    }

    /** Whether the view has many retries, and as much traffic without them between other hosts. */
    private boolean standsOut(Seen seen, Planted fault, Predicate<Qp> own) {
        List<Qp> retries = retries(seen, fault);
        List<Qp> elsewhere = seen.packets.stream()
                .filter(packet -> packet.isRequest() && packet.message.main && !packet.repeat && !own.test(packet.from))
                .map(packet -> packet.from)
                .toList();
        Set<Qp> others = new HashSet<>(elsewhere);
        long pairs = others.stream()
                .map(qp -> Set.of(qp.host, qp.peer.host))
                .distinct()
                .count();
        // Between routers, few lossy flows among few others may as well share a bad path.
        long lossy = retries.stream().map(qp -> qp.sourcePort).distinct().count();
        boolean noPath = !setup.routed()
                || lossy >= Setup.PATHS
                || lossy * others.stream().map(qp -> qp.sourcePort).distinct().count() >= 6 * Setup.PATHS;
        return retries.size() >= MANY
                && pairs >= 3
                && noPath
                && seen.view.clock()
                && elsewhere.size()
                        >= seen.count(packet -> packet.isRequest() && !packet.repeat && own.test(packet.from));
    }

    /** On the host's own link, and so on its side of the capture point. */
    private Planted hostLoss(Host host) {
        int ways = random.nextInt(1, 4);
        Planted fault = lose(
                "a host",
                (packet, before) -> before
                        ? (ways & 1) != 0 && packet.from.host == host
                        : (ways & 2) != 0 && packet.from.peer.host == host);
        fault.isShown = seen ->
                standsOut(seen, fault, qp -> qp.host == host || qp.peer.host == host) && seesBothWays(seen, fault);
        return fault.expect("loss-outlier", null, host);
    }

    private Planted pairLoss() {
        Qp one = network.qps.get(random.nextInt(network.qps.size()));
        Predicate<Qp> own = qp -> Set.of(qp.host, qp.peer.host).equals(Set.of(one.host, one.peer.host));
        boolean side = random.nextBoolean();
        Planted fault = lose(
                "a pair",
                (packet, before) -> own.test(packet.from) && (packet.from.host == one.host) == (before == side));
        fault.isShown = seen -> standsOut(seen, fault, own) && seesBothWays(seen, fault);
        return fault.expect("loss-outlier", null, one.host, one.peer.host);
    }

    /** Without the replies, nothing shows on which side the loss was. */
    private static boolean seesBothWays(Seen seen, Planted fault) {
        Set<Qp> heard = seen.packets.stream().map(packet -> packet.from).collect(Collectors.toCollection(HashSet::new));
        return retries(seen, fault).stream().allMatch(qp -> heard.contains(qp.peer));
    }

    private Planted pathLoss() {
        boolean side = random.nextBoolean();
        Planted fault = lose("a path", (packet, before) -> packet.from.spine() == 0 && before == side);
        // It takes lossy QPs that have clean ones beside them, between the same hosts.
        fault.isShown = seen -> {
            List<Qp> retries = retries(seen, fault);
            Set<Qp> clean = seen.packets.stream()
                    .filter(packet -> packet.isRequest() && packet.message.main)
                    .map(packet -> packet.from)
                    .collect(Collectors.toCollection(HashSet::new));
            clean.removeIf(qp -> qp.messages.stream().anyMatch(message -> message.resent));
            Map<Qp, Long> beside = retries.stream()
                    .filter(qp ->
                            clean.stream().anyMatch(other -> other.host == qp.host && other.peer.host == qp.peer.host))
                    .collect(Collectors.groupingBy(qp -> qp, Collectors.counting()));
            return seen.view.clock()
                    && seesBothWays(seen, fault)
                    && beside.values().stream()
                                    .filter(count -> count >= MANY / 4)
                                    .mapToLong(count -> count)
                                    .sum()
                            >= 1.5 * MANY;
        };
        return fault.expect("loss-outlier", "one-path");
    }

    private Planted death(Host host) {
        Planted fault = new Planted("host dies").expect("unanswered", "host-silent", host);
        network.midway.add(() -> host.dead = true);
        network.drops.add(
                new Network.Drop(fault, (packet, before) -> !before && host.dead && packet.from.peer.host == host));
        fault.isFelt = seen -> seen.view.clock() && retries(seen, fault).size() >= 2;
        // It takes all tries of two peers. One will do if the host talked to another too, and stopped before that peer
        // did.
        fault.isShown = seen -> {
            Set<Host> peers = retries(seen, fault).stream()
                    .collect(Collectors.groupingBy(qp -> qp, Collectors.counting()))
                    .entrySet()
                    .stream()
                    .filter(tries -> tries.getValue() >= 7)
                    .map(tries -> tries.getKey().host)
                    .collect(Collectors.toSet());
            List<Packet> own = seen.packets.stream()
                    .filter(packet -> packet.from != null && packet.from.host == host)
                    .toList();
            if (!seen.view.clock()
                    || own.isEmpty()
                    || peers.isEmpty()
                    || !seen.packets.contains(network.passed.get(network.passed.size() - 1))) {
                return false;
            }
            long last = own.get(own.size() - 1).nanos + Math.abs(seen.view.skewNanos());
            return peers.size() > 1
                    || (own.stream().anyMatch(packet -> !peers.contains(packet.from.peer.host))
                            && seen.count(packet -> packet.isRequest()
                                            && packet.from.peer.host == host
                                            && packet.from.failed
                                            && !packet.repeat
                                            && packet.nanos > last)
                                    > 0);
        };
        return fault;
    }

    private Planted incast(Host host) {
        List<Qp> senders = network.hosts.stream()
                .filter(other -> other != host)
                .limit(12)
                .map(other -> network.connect(other, host))
                .toList();
        network.midway.add(() -> {
            host.congested = true;
            senders.forEach(qp ->
                    qp.post(Kind.WRITE, 40 * Setup.MTU).then(() -> {}, () -> host.congested = false).main = false);
        });
        Planted fault = new Planted("incast").expect("incast", null, host);
        fault.isFelt = seen -> seen.count(packet -> packet.marked) > 0;
        fault.isShown = seen -> seen.count(packet -> packet.marked) >= 1.5 * MANY
                && seen.packets.stream()
                                .filter(packet -> packet.marked)
                                .map(packet -> packet.from.host)
                                .distinct()
                                .count()
                        >= 4;
        return fault;
    }

    /** Flow control at work: pauses that end soon, or that run out. */
    private Planted pauses(Host host) {
        Planted fault = new Planted("healthy pauses").expect("pfc-pause", null);
        fault.doer = host;
        boolean resumes = random.nextBoolean();
        long expiry = 0xFFFF * 512L / setup.gigabits();
        long period = resumes ? 100_000 : Math.max(2_000_000, 4 * expiry);
        for (int i = 0; i < 150; i++) {
            long length = resumes ? random.nextLong(2000, 20_000) : expiry;
            network.after(i * period, () -> pause(host, length, fault));
            if (resumes) {
                network.after(i * period + length, () -> network.record(new Packet(Frames.pause(host.mac, 0), null)));
            }
        }
        // A heartbeat shows that data flows in between.
        Qp beat = network.connect(network.hosts.get((host.index + 1) % network.hosts.size()), host);
        for (int i = 0; i < 75; i++) {
            network.after(2 * i * period + period / 2, () -> beat.post(Kind.WRITE, 2 * Setup.MTU).main = false);
        }
        fault.isShown = seen -> seen.signsOf(fault) > 0;
        return fault;
    }

    private Planted storm(Host host) {
        Planted fault = new Planted("pause storm").expect("pfc-storm", null, host);
        fault.alsoTrue = Set.of("priority-paused");
        long expiry = 0xFFFF * 512L / setup.gigabits();
        network.midway.add(() -> {
            for (long at = 0; at < 130_000_000; at += expiry * 9 / 10) {
                network.after(at, () -> pause(host, expiry, fault));
            }
        });
        fault.isFelt = seen -> seen.signsOf(fault) > 0;
        fault.isShown = seen -> seen.view.clock()
                && seen.signsOf(fault)
                        == network.passed.stream()
                                .filter(packet -> packet.signOf == fault)
                                .count()
                && seen.signsOf(fault) > 0
                && seen.count(packet -> packet.from != null && packet.from.host == host) > 0;
        return fault;
    }

    private void pause(Host host, long nanos, Planted fault) {
        if (!host.dead) {
            host.pausesUntil = Math.max(host.pausesUntil, network.now + nanos);
            host.pauses.add(new TrueTime.Span(network.now, network.now + nanos));
            network.record(new Packet(Frames.pause(host.mac, 0xFFFF), fault));
        }
    }

    private Planted lateReceives(Host host) {
        host.notReadyRate = 0.15;
        Planted fault = new Planted("late receives").expect("rnr-nak", null, host);
        Predicate<Packet> isNak = packet -> Syndrome.isRnrNak(packet.syndrome);
        fault.isFelt = seen -> seen.count(isNak) > 0;
        // Without its NAK, a resend looks like loss.
        fault.isShown = seen -> 3 * seen.count(isNak)
                > 2 * network.passed.stream().filter(isNak).count();
        return fault;
    }
}
