package io.roce4j.tools.perf;

import io.roce4j.tools.internal.Completions;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** The server's loop. Its polling drives the device; for SEND it also keeps receives posted, counts them and echoes. */
final class Responder {
    /** Marks the id of a receive that belongs to the data check; the rest of an id is the queue pair's index. */
    private static final long CHECK = 1L << Integer.SIZE;

    private final Bench bench;
    private final QueuePair[] queuePairs;
    private final Sge[] buffer;
    private final SendRequest echo;
    private final Completion[] completions = new Completion[64];
    private long received;
    private long lastLength;
    private long firstArrival;

    /** Posts the receives, before the queue pairs are connected. */
    Responder(Bench bench) {
        this.bench = bench;
        queuePairs = bench.queuePairs.toArray(QueuePair[]::new);
        buffer = new Sge[] {bench.slot(0)};
        echo = SendRequest.send(buffer).signaled(false);
        for (int qp = 0; qp < queuePairs.length; qp++) {
            queuePairs[qp].modify(QpState.INIT, new QpAttributes().access(Set.of()));
            for (int i = 0; i < bench.receiveDepth; i++) {
                boolean check = i < bench.checkRounds;
                queuePairs[qp].postReceive(check ? CHECK | qp : qp, bench.slot(check ? bench.offset(i, qp) : 0));
            }
        }
    }

    /** Serves until {@code lastWord}, which runs on another thread, has returned. */
    ByteBuffer serveUntil(Callable<ByteBuffer> lastWord) throws IOException, InterruptedException {
        FutureTask<ByteBuffer> end = new FutureTask<>(lastWord);
        Thread reader = new Thread(end, "roce perf control");
        reader.setDaemon(true);
        reader.start();
        boolean ended;
        do {
            ended = end.isDone();
        } while (serve() > 0 || !ended);
        try {
            return end.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
        }
    }

    void serveFor(long nanos) throws IOException {
        long start = System.nanoTime();
        do {
            serve();
        } while (System.nanoTime() - start < nanos);
    }

    long received() {
        return received;
    }

    long lastLength() {
        return lastLength;
    }

    Duration sinceFirstArrival() {
        return Duration.ofNanos(received == 0 ? 0 : System.nanoTime() - firstArrival);
    }

    private int serve() throws IOException {
        int count = bench.poll(completions);
        for (int i = 0; i < count; i++) {
            Completion completion = Completions.require(completions[i]);
            if (completion.opcode() == CompletionOpcode.RECEIVE) {
                int qp = (int) completion.id();
                if (bench.workload.latency() && (completion.id() & CHECK) == 0) {
                    queuePairs[qp].post(echo);
                }
                queuePairs[qp].postReceive(qp, buffer);
                lastLength = completion.length();
                if (received++ == 0) {
                    firstArrival = System.nanoTime();
                }
            }
        }
        return count;
    }
}
