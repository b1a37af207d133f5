package io.roce4j.lab.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.Faults;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SimulatedNetwork;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** One run: a seed picks the devices, the connections, their requests, and the rates of faults as well as the faults. */
final class SimulatedRun {
    private static final double MOST_FAULTS = 0.2;
    private static final Duration LONGEST_RUN = Duration.ofMinutes(2);

    private final SplittableRandom random;
    private final SimulatedNetwork network;
    private final List<Device> devices = new ArrayList<>();
    private final List<Flow> flows = new ArrayList<>();
    private final boolean faulty;

    /**
     * What a run came to.
     *
     * @param gaveUp whether faults alone made a connection exceed its retries
     * @param counters the sums over all devices
     * @param recordings the recordings of the devices that sent anything
     */
    record Outcome(boolean gaveUp, Map<Counter, Long> counters, List<Path> recordings) {}

    private SimulatedRun(long seed) {
        random = new SplittableRandom(seed);
        network = SimulatedNetwork.create(seed);
        faulty = random.nextInt(8) > 0;
    }

    /** Runs and checks {@code seed}. Each device records its traffic in {@code captures}, unless that is null. */
    static Outcome run(long seed, Path captures) {
        SimulatedRun run = new SimulatedRun(seed);
        try (SimulatedNetwork network = run.network) {
            network.setFaults(run.chooseFaults());
            run.openDevices(captures);
            for (int connections = run.random.nextInt(1, 5); connections > 0; connections--) {
                run.addConnection();
            }
            return run.finish(captures);
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("replay with -Droce4j.seed=" + seed + ": " + e.getMessage(), e);
        }
    }

    private Faults chooseFaults() {
        Faults faults = Faults.NONE.withDelay(Duration.ofNanos(random.nextInt(200_000)));
        if (!faulty) {
            return faults;
        }
        double[] shares =
                random.doubles(4).map(share -> share < 0.3 ? 0 : share).toArray();
        double scale = Math.min(MOST_FAULTS, random.nextDouble(0.25))
                / Math.max(0.3, Arrays.stream(shares).sum());
        return faults.withLoss(scale * shares[0])
                .withDuplication(scale * shares[1])
                .withCorruption(scale * shares[2])
                .withReordering(scale * shares[3], Duration.ofNanos(1000L << random.nextInt(13)));
    }

    private void openDevices(Path captures) {
        boolean ipv6 = random.nextInt(4) == 0;
        for (int i = random.nextInt(2, 4); i > 0; i--) {
            DeviceOptions options =
                    captures == null ? new DeviceOptions() : new DeviceOptions().recordTo(recording(captures, i));
            devices.add(network.openDevice(
                    NetUtil.createInetAddressFromIpAddressString((ipv6 ? "2001:db8::" : "192.0.2.") + i), options));
        }
    }

    private void addConnection() {
        QpType type = random.nextInt(5) > 0 ? QpType.RC : random.nextBoolean() ? QpType.UC : QpType.UD;
        int first = random.nextInt(devices.size());
        Station a = Station.on(devices.get(first), type);
        Station b = Station.on(devices.get((first + 1) % devices.size()), type);
        int mtu = random.nextBoolean() ? 256 : 256 << random.nextInt(5);
        if (type == QpType.UD) {
            UnreliableFlow.activate(a);
            UnreliableFlow.activate(b);
        } else {
            int depth = 1 << random.nextInt(5);
            QpAttributes attributes = new QpAttributes()
                    .pathMtu(mtu)
                    .readDepth(depth)
                    .responderReadDepth(depth)
                    .timeout(random.nextInt(10, 15))
                    .minRnrTimer(random.nextInt(1, 16));
            QueuePair.connect(
                    a.qp(),
                    b.qp(),
                    random.nextInt(4) == 0 ? attributes.sendPsn(0xFFFFFF - random.nextInt(30)) : attributes);
        }
        if (type == QpType.RC) {
            ReliableFlow forward = new ReliableFlow(random, a, b, mtu, faulty);
            ReliableFlow backward = new ReliableFlow(random, b, a, mtu, faulty);
            forward.pairWith(backward);
            flows.addAll(List.of(forward, backward));
        } else {
            flows.add(new UnreliableFlow(random, a, b, mtu, faulty));
        }
    }

    private Outcome finish(Path captures) {
        while (!flows.stream().allMatch(Flow::isDone)) {
            assertThat(network.nanoTime()).as("the run ends").isLessThan(LONGEST_RUN.toNanos());
            flows.forEach(Flow::act);
            network.advance(Duration.ofNanos(random.nextLong(300_000 + network.nanoTime() / 8)));
        }
        network.advance(Duration.ofSeconds(1));
        assertThat(network.packetsInFlight()).as("the network falls silent").isZero();
        flows.forEach(Flow::act);
        boolean gaveUp = false;
        for (Flow flow : flows) {
            gaveUp |= flow.verify();
        }
        Map<Counter, Long> counters = new EnumMap<>(Counter.class);
        devices.forEach(
                device -> device.counters().forEach((counter, value) -> counters.merge(counter, value, Long::sum)));
        List<Path> recordings = devices.stream()
                .filter(device -> captures != null && device.counters().get(Counter.PACKETS_SENT) > 0)
                .map(device -> recording(captures, devices.size() - devices.indexOf(device)))
                .toList();
        return new Outcome(gaveUp, counters, recordings);
    }

    private static Path recording(Path captures, int host) {
        return captures.resolve(host + ".pcapng");
    }
}
