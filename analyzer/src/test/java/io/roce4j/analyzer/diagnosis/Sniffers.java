package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** A network with a sniffer on each host and perhaps one on the switch, each with its own clock, and one lossy link. */
final class Sniffers {
    private static final long START_NANOS = 1_700_000_000_000_000_000L;
    private static final String SWITCH = "switch.pcap";

    /** A packet that the link dropped, between the files that should have shown it. */
    record Loss(String source, int qp, int psn, boolean isAck, String after, String before) {}

    private record Passage(long nanos, Packet packet) {}

    final List<Path> files = new ArrayList<>();
    final List<Loss> losses = new ArrayList<>();
    final Setup setup;
    final double missRate;
    final boolean atSwitch;

    private final SplittableRandom random;
    private final Network network;
    private final Map<String, List<Passage>> passages = new HashMap<>();

    Sniffers(long seed, boolean lossy, Path directory) throws IOException {
        random = new SplittableRandom(seed);
        setup = Setup.of(seed, random);
        network = new Network(setup, random);
        missRate = Setup.oneOf(random, 0.0, 0.0, 0.002, 0.03);
        atSwitch = random.nextBoolean();
        Host host = network.hosts.get(random.nextInt(network.hosts.size()));
        boolean uplink = random.nextBoolean();
        double rate = lossy ? Setup.oneOf(random, 0.01, 0.03, 0.1) : 0;
        network.drops.add(new Network.Drop(new Planted("link"), (packet, beforeSwitch) -> {
            boolean onLink = beforeSwitch == uplink && (uplink ? packet.from.host : packet.from.peer.host) == host;
            return follow(packet, beforeSwitch, onLink && network.happens(rate));
        }));
        new Workloads(network).start();
        network.run();
        for (String name : passages.keySet().stream().sorted().toList()) {
            write(directory.resolve(name), passages.get(name));
        }
        Collections.swap(files, 0, random.nextInt(files.size()));
    }

    private boolean follow(Packet packet, boolean beforeSwitch, boolean lost) {
        String sender = nameOf(packet.from.host);
        Host to = packet.from.peer.host;
        if (beforeSwitch || atSwitch) {
            pass(beforeSwitch ? sender : SWITCH, network.now, packet);
        }
        if (lost) {
            losses.add(new Loss(
                    packet.from.host.address,
                    packet.from.peer.number,
                    ((packet.isRequest() ? packet.from : packet.from.peer).firstPsn + packet.psn) & Psn.MASK,
                    packet.operation == Operation.ACKNOWLEDGE,
                    atSwitch && !beforeSwitch ? SWITCH : sender,
                    atSwitch && beforeSwitch ? SWITCH : nameOf(to)));
        } else if (!beforeSwitch) {
            pass(nameOf(to), network.now + to.distanceNanos, packet);
        }
        return lost;
    }

    private void pass(String name, long nanos, Packet packet) {
        passages.computeIfAbsent(name, unused -> new ArrayList<>()).add(new Passage(nanos, packet));
    }

    private static String nameOf(Host host) {
        return "host" + host.index + ".pcap";
    }

    private void write(Path file, List<Passage> seen) throws IOException {
        long lead = random.nextLong(Setup.oneOf(random, 1000L, 5_000_000L, 3_600_000_000_000L));
        double drift = random.nextDouble(-1e-4, 1e-4);
        seen.sort(Comparator.comparingLong(Passage::nanos));
        try (CaptureWriter writer = CaptureWriter.pcap(Files.newOutputStream(file), LinkType.ETHERNET)) {
            for (Passage passage : seen) {
                if (!network.happens(missRate)) {
                    writer.write(passage.packet.frame(
                            START_NANOS + lead + passage.nanos + (long) (drift * passage.nanos), 0));
                }
            }
        }
        files.add(file);
    }
}
