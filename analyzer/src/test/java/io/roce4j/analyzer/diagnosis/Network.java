package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.FrameBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BiPredicate;

/** Runs hosts in their own time, and keeps every frame that passes the capture point in their midst. */
final class Network {
    final Setup setup;
    final SplittableRandom random;
    /** For what stays when a job is run again: the cables, and the depth of its queues. */
    final SplittableRandom layout;

    final List<Host> hosts = new ArrayList<>();
    final List<Qp> qps = new ArrayList<>();
    final List<Packet> passed = new ArrayList<>();
    final List<Drop> drops = new ArrayList<>();

    /** Run once, when the work is well under way. */
    final List<Runnable> midway = new ArrayList<>();

    long now;
    int faults;

    /** A fault that strikes by chance asks for more, to show itself. */
    int rounds;

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final Map<Qp, Planted> lastLoss = new HashMap<>();
    private final Map<Qp, Long> lastPassed = new HashMap<>();
    private long scheduled;

    /** A fault that takes packets off the wire, before they pass the capture point or after. */
    record Drop(Planted fault, BiPredicate<Packet, Boolean> strikes) {}

    private record Event(long nanos, long order, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return nanos != other.nanos ? Long.compare(nanos, other.nanos) : Long.compare(order, other.order);
        }
    }

    Network(Setup setup, SplittableRandom random) {
        this(setup, random, random);
    }

    Network(Setup setup, SplittableRandom layout, SplittableRandom random) {
        this.layout = layout;
        this.setup = setup;
        this.random = random;
        rounds = setup.rounds();
        while (hosts.size() < setup.hosts()) {
            hosts.add(newHost(hosts.size()));
        }
    }

    Host newHost(int index) {
        return new Host(
                this,
                index,
                setup.ipv6()
                        ? "2001:db8::" + Integer.toHexString(index + 1)
                        : "10.0." + index / 200 + "." + (index % 200 + 1));
    }

    Qp connect(Host from, Host to) {
        int port = random.nextInt(0xC000, 0x10000);
        to.nextQp += random.nextInt(3);
        Qp qp = new Qp(this, from, port);
        qp.peer = new Qp(this, to, port);
        qp.peer.peer = qp;
        qps.add(qp);
        qps.add(qp.peer);
        return qp;
    }

    FrameBuilder path(Host from, Host to, int hops) {
        FrameBuilder path = FrameBuilder.between(from.address, to.address)
                .macs(
                        from.isRemote() || hops > 0 ? Host.ROUTER_MAC + hops : from.mac,
                        to.isRemote() ? Host.ROUTER_MAC : to.mac)
                .hopLimit((from.isRemote() ? 62 : 64) - hops);
        return setup.vlan() ? path.vlan(100, 3) : path;
    }

    void run() {
        for (Event event = events.poll(); event != null; event = events.poll()) {
            now = event.nanos;
            event.action.run();
        }
    }

    void after(long nanos, Runnable action) {
        events.add(new Event(now + nanos, scheduled++, action));
    }

    boolean happens(double rate) {
        return rate > 0 && random.nextDouble() < rate;
    }

    long jitter() {
        return setup.jitterNanos() == 0 ? 0 : random.nextLong(setup.jitterNanos());
    }

    void reachMidway() {
        midway.forEach(action -> after(random.nextLong(1 + 2 * setup.packets() * setup.wireNanos(Setup.MTU)), action));
        midway.clear();
    }

    /** The first packet of a retry is a sign of the fault that last struck its connection. */
    void noteRetry(Packet packet) {
        packet.signOf = lastLoss.get(packet.from);
    }

    void send(Packet packet) {
        packet.nanos = now + packet.from.host.distanceNanos;
        if (!isLost(packet, true)) {
            // Queues add jitter, but keep the order of one QP.
            long at = lastPassed.merge(packet.from, now + packet.from.host.distanceNanos + jitter() / 8, Math::max);
            after(at - now, () -> {
                Host to = packet.from.peer.host;
                packet.marked = to.congested && packet.isRequest() && packet.payload > 0 && happens(0.3);
                record(packet);
                if (!isLost(packet, false)) {
                    after(to.distanceNanos, () -> packet.from.peer.receive(packet));
                }
            });
        }
    }

    void record(Packet packet) {
        packet.nanos = now;
        passed.add(packet);
    }

    private boolean isLost(Packet packet, boolean beforeCapture) {
        for (Drop drop : drops) {
            if (drop.strikes().test(packet, beforeCapture)) {
                lastLoss.put(packet.isRequest() ? packet.from : packet.from.peer, drop.fault());
                return true;
            }
        }
        return false;
    }
}
