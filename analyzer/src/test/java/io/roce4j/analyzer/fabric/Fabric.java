package io.roce4j.analyzer.fabric;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Runs a scenario in its own time, and keeps every packet that passes one point between the hosts. */
final class Fabric {
    private static final int BYTES_PER_NANO = 12;
    private static final int FIRST_SOURCE_PORT = 0xC000;
    private static final int LOSSES_IN_A_ROW = 2;

    final Scenario scenario;
    final Truth truth = new Truth();

    /** In the order in which they passed. */
    final List<Packet> passed = new ArrayList<>();

    long now;

    private final SplittableRandom random;
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::nanos).thenComparingLong(Event::order));
    private final List<Host> hosts = new ArrayList<>();

    /** From the capture point to the hosts with even and with odd numbers. */
    private final long[] distanceNanos;

    private final long workSeed;
    private long scheduled;
    private int lossesInARow;
    private QueuePair faulty;
    private Consumer<Packet> fault;

    static final class Host {
        final int index;
        final String address;
        int nextQp;
        int nextIdentification;

        Host(int index, boolean ipv6, SplittableRandom random) {
            this.index = index;
            address = (ipv6 ? "2001:db8::" : "192.0.2.") + (index + 1);
            // Like hosts that were started alike often have the same QP numbers.
            nextQp = random.nextBoolean() ? 0x100 : random.nextInt(0x100, 0x20000);
            nextIdentification = random.nextInt(0x10000);
        }
    }

    private record Event(long nanos, long order, Runnable action) {}

    Fabric(Scenario scenario, SplittableRandom random) {
        this.scenario = scenario;
        this.random = random;
        distanceNanos = new long[] {Scenario.oneOf(random, 0, 600, 2500), Scenario.oneOf(random, 600, 2500, 8000)};
        workSeed = random.nextLong();
        for (int i = 0; i < scenario.hosts(); i++) {
            hosts.add(new Host(i, scenario.ipv6(), random));
        }
    }

    /** Adds a connection with this work, whose packets are altered at the capture point. */
    Fabric plant(List<Message> work, Consumer<Packet> alteration) {
        fault = alteration;
        faulty = connect();
        start(faulty, work, random.split());
        start(faulty.peer, List.of(), random);
        return this;
    }

    Fabric run() {
        for (int i = 0; i < scenario.connections(); i++) {
            QueuePair qp = connect();
            SplittableRandom plan = scenario.lockstep() ? new SplittableRandom(workSeed) : random.split();
            List<Message> work = Message.randomWork(scenario, plan);
            if (scenario.refusals() && happens(0.3)) {
                Message.append(work, Kind.WRITE, false, random.nextInt(1, 9 * scenario.mtu()), scenario.mtu(), true);
            }
            List<Message> back = scenario.bothWays() ? Message.randomWork(scenario, plan) : List.of();
            start(qp.peer, back, plan.split());
            start(qp, work, plan);
        }
        for (Event event = events.poll(); event != null; event = events.poll()) {
            now = event.nanos;
            event.action.run();
        }
        return this;
    }

    private QueuePair connect() {
        int from = scenario.hosts() == 2 ? 0 : random.nextInt(hosts.size());
        int to = (from + random.nextInt(1, hosts.size())) % hosts.size();
        int port = sourcePort();
        boolean samePort = scenario.sourcePorts() == Scenario.SourcePorts.EQUAL_BOTH_WAYS;
        // Other programs take QP numbers too, so that the two ends' numbers are no fixed distance apart.
        hosts.get(to).nextQp += random.nextInt(3);
        QueuePair qp = new QueuePair(hosts.get(from), firstPsn(), port);
        qp.peer = new QueuePair(hosts.get(to), firstPsn(), samePort ? port : sourcePort());
        qp.peer.peer = qp;
        return qp;
    }

    private int sourcePort() {
        boolean fixed = scenario.sourcePorts() == Scenario.SourcePorts.ONE_FOR_ALL;
        return FIRST_SOURCE_PORT + (fixed ? 0 : random.nextInt(0x4000));
    }

    private int firstPsn() {
        return switch (scenario.firstPsn()) {
            case ZERO -> 0;
            case RANDOM -> random.nextInt(Psn.MASK);
            case BEFORE_THE_WRAP -> Psn.MASK - random.nextInt(20);
        };
    }

    private void start(QueuePair qp, List<Message> work, SplittableRandom plan) {
        truth.peers.put(qp.label(), qp.peer.label());
        truth.posted += work.size();
        qp.requester = new Requester(this, qp, random.nextInt(), work);
        qp.responder = new Responder(this, qp);
        long at = random.nextLong(scenario.connections() * (scenario.lockstep() ? 100L : 20_000L));
        for (Message message : work) {
            after(at, () -> qp.requester.post(message));
            at += Scenario.oneOf(plan, 0, 0, 1000, 30_000, plan.nextInt(200_000));
        }
    }

    void after(long nanos, Runnable action) {
        events.add(new Event(now + nanos, scheduled++, action));
    }

    boolean happens(double rate) {
        return rate > 0 && random.nextDouble() < rate;
    }

    void send(Packet packet) {
        QueuePair qp = packet.from;
        qp.busyUntil = Math.max(qp.busyUntil, now) + 20 + packet.payload / BYTES_PER_NANO;
        after(qp.busyUntil - now, () -> {
            packet.identification = scenario.countsIdentification() ? qp.host.nextIdentification++ : 0;
            packet.marked = packet.operation.kind().isRequest() && happens(scenario.markRate());
            cross(packet, qp.host, () -> pass(packet));
        });
    }

    private void pass(Packet packet) {
        packet.seenNanos = now;
        passed.add(packet);
        truth.ecnMarked += packet.marked ? 1 : 0;
        truth.cnps += packet.operation == Operation.CNP ? 1 : 0;
        QueuePair to = packet.from.peer;
        cross(packet, to.host, () -> {
            to.receive(packet);
            if (to == faulty || packet.from == faulty) {
                // Only once it has arrived, so that the ends go on as if nothing had happened.
                fault.accept(packet);
            }
        });
    }

    /** Takes a packet between a host and the capture point. No connection dies of loss, and no refusal is lost. */
    private void cross(Packet packet, Host host, Runnable arrival) {
        if (!Syndrome.isFatalNak(packet.syndrome) && lossesInARow < LOSSES_IN_A_ROW && happens(scenario.lossRate())) {
            lossesInARow++;
            return;
        }
        lossesInARow = 0;
        long jitter = scenario.jitterNanos() > 0 && happens(0.2) ? random.nextLong(scenario.jitterNanos()) : 0;
        after(distanceNanos[host.index % 2] + jitter, arrival);
    }
}
