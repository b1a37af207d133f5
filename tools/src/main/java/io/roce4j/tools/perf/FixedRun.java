package io.roce4j.tools.perf;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.tools.perf.PerfResult.DataCheck;
import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A run against a {@link FixedPeer}, in either role. */
public final class FixedRun {
    private static final long COUNT_INTERVAL = 1_000_000;
    /** After the last message, for the case that its answer was lost. */
    private static final long LINGER = 300_000_000;

    private FixedRun() {}

    /** Sends the requests, and measures. */
    public static PerfResult request(Device device, FixedPeer peer, PerfSettings settings) throws IOException {
        Workload workload = requireOneQueuePair(settings);
        try (Bench bench = new Bench(device, workload, false, Optional.of(peer))) {
            bench.fill();
            connect(bench, peer, settings);
            return PerfClient.measure(
                    new Requester(bench, List.of(peer.buffer())), settings, settings.iterations(), settings.mtu());
        }
    }

    /** Answers the peer's requests, and measures from the first on. It runs {@code ready} once they may come. */
    public static PerfResult respond(Device device, FixedPeer peer, PerfSettings settings, Runnable ready)
            throws IOException {
        Workload workload = requireOneQueuePair(settings);
        Workload room = PerfServer.roomForStranger(workload);
        try (Bench bench = new Bench(device, room, false, Optional.of(peer), PerfServer.rightsFor(room.operation()))) {
            bench.fill();
            Tally tally = new Tally(new Responder(bench), bench.queuePairs.get(0), peer, settings);
            connect(bench, peer, settings);
            ready.run();
            while (tally.packets == 0) {
                tally.serveFor(0);
            }
            long start = System.nanoTime();
            long warmUpMessages = 0;
            if (settings.iterations().isEmpty()) {
                if (!settings.warmUp().isZero()) {
                    tally.serveFor(settings.warmUp().toNanos());
                    start = System.nanoTime();
                    warmUpMessages = tally.messages();
                }
                tally.serveFor(settings.time().toNanos());
            } else {
                tally.serveUpTo(settings.iterations().getAsLong());
            }
            long messages = tally.messages() - warmUpMessages;
            if (messages == 0) {
                throw new IOException("the peer sent no whole message while it was timed: check --size, and for a"
                        + " burst give --iterations");
            }
            Duration time = Duration.ofNanos(tally.lastArrival - start);
            tally.serveFor(settings.iterations().isEmpty() ? 0 : LINGER);
            return new PerfResult(workload, settings.mtu(), messages, time, Optional.empty(), DataCheck.SKIPPED);
        }
    }

    private static Workload requireOneQueuePair(PerfSettings settings) {
        if (settings.workload().queuePairs() != 1) {
            throw new IllegalArgumentException("a device that is named by its QP number has one queue pair");
        }
        return settings.workload();
    }

    private static void connect(Bench bench, FixedPeer peer, PerfSettings settings) {
        int readDepth = Math.min(settings.workload().depth(), DeviceLimits.MAX_READ_DEPTH);
        QpAttributes attributes =
                Handshake.attributes(settings.mtu(), settings.ackTimeout().orElse(14), readDepth);
        bench.queuePairs
                .get(0)
                .connect(new Endpoint(peer.address(), peer.qpNumber(), peer.psn()), attributes.sendPsn(peer.psn()));
    }

    /** Counts the peer's messages. Only SENDs complete here, so the others are told by the PSNs that they use up. */
    private static final class Tally {
        private final Responder responder;
        private final QueuePair qp;
        private final Workload workload;
        private final int packetsEach;
        private int psn;
        private long packets;
        private long lastArrival;

        Tally(Responder responder, QueuePair qp, FixedPeer peer, PerfSettings settings) {
            this.responder = responder;
            this.qp = qp;
            workload = settings.workload();
            packetsEach = Mtu.packets(workload.size(), settings.mtu());
            psn = peer.psn();
        }

        long messages() {
            return workload.operation() == Operation.SEND ? responder.received() : packets / packetsEach;
        }

        void serveUpTo(long messages) throws IOException {
            while (messages() < messages) {
                serveFor(0);
                if (System.nanoTime() - lastArrival > PerftestModes.LONGEST_PAUSE.toNanos()) {
                    throw new IOException("the peer stopped after " + messages() + " of " + messages
                            + " messages: check --iterations, --size and --mtu");
                }
            }
        }

        void serveFor(long nanos) throws IOException {
            long start = System.nanoTime();
            do {
                try {
                    responder.serveFor(Math.min(nanos, COUNT_INTERVAL));
                } finally {
                    requireAlive(); // its reason is better than that of a flushed receive
                }
                count();
            } while (System.nanoTime() - start < nanos);
        }

        private void count() throws IOException {
            int next = qp.query().receivePsn();
            if (next != psn) {
                packets += (next - psn) & Psn.MASK;
                psn = next;
                lastArrival = System.nanoTime();
            }
            if (responder.received() > 0 && responder.lastLength() != workload.size()) {
                throw new IOException("the peer's SENDs have " + responder.lastLength() + " bytes: give that --size");
            }
        }

        private void requireAlive() throws IOException {
            if (qp.state() == QpState.ERR) {
                throw new IOException("the queue pair failed, as "
                        + qp.failure().orElse("it was closed") + ": check the operation, --rkey, --va and --mtu");
            }
        }
    }
}
