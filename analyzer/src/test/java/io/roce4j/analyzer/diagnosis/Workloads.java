package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The programs on the hosts. Each posts more work when earlier work completes, so a fault holds up what depends on it. */
final class Workloads {
    static final long BUFFER = 0x7F00_0000_0000L;

    private final Network network;
    private final Setup setup;
    private final List<Host> hosts;
    private final int size;
    private final Map<Host, List<Qp>> qps = new LinkedHashMap<>();
    private int open;

    Workloads(Network network) {
        this.network = network;
        setup = network.setup;
        hosts = List.copyOf(network.hosts);
        size = setup.packets() * Setup.MTU;
    }

    void start() {
        int servers = setup.servers();
        for (Host host : hosts.subList(servers, hosts.size())) {
            List<Host> peers = switch (setup.work()) {
                case RING, RELAY -> List.of(hosts.get((host.index + 1) % hosts.size()));
                case ALL_TO_ALL -> hosts.stream().filter(other -> other != host).toList();
                default -> List.of(hosts.get(host.index / 2 % servers));
            };
            for (Host peer : peers) {
                for (int i = 0; i < setup.qps(); i++) {
                    qps.computeIfAbsent(host, unused -> new ArrayList<>()).add(network.connect(host, peer));
                }
            }
        }
        switch (setup.work()) {
            case RING, ALL_TO_ALL -> network.after(0, () -> step(0));
            case RELAY -> network.after(0, () -> relay(hosts.get(0), 0));
            default -> qps.values().forEach(own -> own.forEach(this::startClient));
        }
        for (int i = 0; setup.background() && i < 2; i++) {
            Host from = hosts.get(network.random.nextInt(hosts.size()));
            chatter(
                    network.connect(
                            from, hosts.get((from.index + network.random.nextInt(1, hosts.size())) % hosts.size())),
                    30);
        }
    }

    private void step(int round) {
        noteRound(round);
        qps.forEach((host, own) -> {
            open += own.size();
            network.after(
                    setup.thinkNanos() + host.lateNanos + network.jitter(),
                    () -> own.forEach(qp -> qp.post(Kind.WRITE, size).then(() -> {}, () -> {
                        if (--open == 0 && round + 1 < network.rounds) {
                            step(round + 1);
                        }
                    })));
        });
    }

    private void relay(Host host, int hop) {
        noteRound(hop / hosts.size());
        Qp qp = qps.get(host).get(0);
        network.after(
                2000 + host.lateNanos + network.jitter(),
                () -> qp.post(Kind.WRITE, size)
                        .then(
                                () -> {
                                    if (hop + 1 < network.rounds * hosts.size()) {
                                        relay(qp.peer.host, hop + 1);
                                    }
                                },
                                () -> {}));
    }

    private void startClient(Qp qp) {
        int depth = setup.work() == Setup.Work.REQUEST_REPLY ? 1 : Setup.oneOf(network.layout, 1, 2, 4);
        for (int slot = 0; slot < depth; slot++) {
            int id = slot;
            network.after(network.random.nextLong(20_000), () -> ask(qp, id, id, depth));
        }
    }

    private void ask(Qp qp, int id, int round, int depth) {
        noteRound(round);
        if (round >= network.rounds) {
            return;
        }
        Runnable again = () -> network.after(1000 + network.jitter(), () -> ask(qp, id, round + depth, depth));
        if (setup.work() == Setup.Work.READS) {
            qp.post(Kind.READ, size).then(() -> {}, again);
            return;
        }
        boolean nvme = setup.work() == Setup.Work.NVME;
        int key = 0x10000 + (id << 8) + (round & 0xFF);
        long service = setup.thinkNanos() / 10 + network.random.nextLong(1 + setup.thinkNanos() / 10);
        Runnable serve = () -> network.after(service, () -> {
            if (nvme) {
                qp.peer.post(Kind.WRITE, size).key = key;
            }
            qp.peer.post(Kind.SEND, nvme ? 16 : size).then(again, () -> {}).content =
                    nvme ? Frames.nvmeCompletion(id) : null;
        });
        qp.post(Kind.SEND, 64).then(serve, () -> {}).content = nvme ? Frames.nvmeRead(id, key, size) : null;
    }

    private void chatter(Qp qp, int left) {
        if (left > 0) {
            network.after(
                    network.random.nextLong(100_000),
                    () -> qp.post(Kind.WRITE, Setup.oneOf(network.random, 8, 100, 700))
                            .then(() -> {}, () -> chatter(qp, left - 1))
                            .main = false);
        }
    }

    private void noteRound(int round) {
        if (round >= network.rounds / 2) {
            network.reachMidway();
        }
    }
}
