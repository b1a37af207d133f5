package io.roce4j.tools.perf;

import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Device;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.ConnectionException;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.ConnectionRequest;
import io.roce4j.transport.cm.Listener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Names the modes of perftest that we do not speak. It does not tell its options, so they are known by its packets. */
final class PerftestModes {
    /** A bandwidth test is never idle for this long, even while it works out its peak. */
    static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    private static final String RDMA_CM = "connects through RDMA-CM (-R or -z)";
    private static final String UNRELIABLE = "sends UC or UD packets (-c UC or -c UD)";
    /** UC and UD requests complete as they leave, so the word that the run is over can overtake them. */
    private static final Duration STRAGGLERS = Duration.ofMillis(500);

    private final Device device;
    private final Map<Counter, Long> before;
    private long packetsSeen;
    private long lastArrival;

    /** The peer does something that we do not speak. */
    static final class Refusal extends IOException {
        private static final long serialVersionUID = 1L;

        Refusal(String deed) {
            super("perftest " + deed + ", which roce perf does not speak: run ib_write_bw, ib_read_bw, ib_send_bw or"
                    + " ib_atomic_bw without -R, -z, -c and -b");
        }
    }

    /** Starts to count the packets of one run. */
    PerftestModes(Device device) {
        this.device = device;
        before = device.counters();
    }

    /** Refuses a client that has asked the connection manager for our port. */
    static void refuseCallers(Listener listener) throws Refusal {
        Optional<ConnectionRequest> request = listener.poll();
        if (request.isPresent()) {
            request.get().reject(new byte[0]);
            throw new Refusal(RDMA_CM);
        }
    }

    /** Refuses a server that listens at its connection manager and not on TCP. */
    void refuseListener(InetSocketAddress server) throws Refusal, InterruptedException {
        if (askConnectionManager(server) == ConnectionException.Reason.REJECTED) {
            throw new Refusal(RDMA_CM);
        }
    }

    /** For the server, during the run. */
    void watchClient() throws Refusal {
        requireReliable();
        long packets = count(Counter.PACKETS_RECEIVED::equals);
        if (packets > packetsSeen) {
            packetsSeen = packets;
            lastArrival = device.nanoTime();
        } else if (packets > 0 && device.nanoTime() - lastArrival > LONGEST_PAUSE.toNanos()) {
            throw new Refusal("has stopped, and seems to wait for our requests (a _lat program, or -b)");
        }
    }

    /** For the server, when the client says that its run is over. With -b or _lat the same word means that it begins. */
    void requireRun() throws Refusal, InterruptedException {
        if (count(Counter.PACKETS_RECEIVED::equals) == 0) {
            Thread.sleep(STRAGGLERS.toMillis());
        }
        requireReliable();
        if (count(Counter.PACKETS_RECEIVED::equals) == 0) {
            throw new Refusal("waits for us to begin too (-b, or a _lat program)");
        }
    }

    /** For the client. It grants nothing, so each request of the server's is counted as refused. */
    void watchServer() throws Refusal {
        requireReliable();
        if (count(counter -> counter.name().startsWith("REFUSED_")) > 0) {
            throw new Refusal("sends requests of its own (-b, or a _lat program)");
        }
    }

    /** For a client whose run has failed. Silence is not the network's fault if the server's host answers otherwise. */
    void explainFailure(InetSocketAddress server) throws Refusal, InterruptedException {
        watchServer();
        if (count(Counter.PACKETS_RECEIVED::equals) == 0
                && count(Counter.ACK_TIMEOUTS::equals) > 0
                && askConnectionManager(server) == ConnectionException.Reason.NOBODY_LISTENING) {
            throw new Refusal("ignores RC packets though its host answers. Unless the path drops large packets (try"
                    + " --mtu 1024), it uses UC or UD (-c UC or -c UD)");
        }
    }

    private void requireReliable() throws Refusal {
        if (count(Counter.WRONG_TRANSPORT_PACKETS::equals) > 0) {
            throw new Refusal(UNRELIABLE);
        }
    }

    /** A listener counts as REJECTED also if it accepts, since the connection is given up at once. */
    private ConnectionException.Reason askConnectionManager(InetSocketAddress server) throws InterruptedException {
        try (ProtectionDomain domain = device.allocateDomain();
                CompletionQueue cq = device.createCompletionQueue(1);
                ConnectionManager manager = ConnectionManager.open(device);
                QueuePair qp = domain.createQueuePair(QpConfig.of(QpType.RC, cq))) {
            manager.connect(qp, server, new ConnectOptions().patience(17, 3));
            return ConnectionException.Reason.REJECTED;
        } catch (ConnectionException e) {
            return e.reason();
        }
    }

    private long count(Predicate<Counter> which) {
        return device.counters().entrySet().stream()
                .filter(entry -> which.test(entry.getKey()))
                .mapToLong(entry -> entry.getValue() - before.getOrDefault(entry.getKey(), 0L))
                .sum();
    }
}
