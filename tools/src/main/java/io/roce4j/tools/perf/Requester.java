package io.roce4j.tools.perf;

import io.roce4j.tools.internal.Completions;
import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** The client's loops. They reuse one request per queue pair and allocate nothing themselves. */
final class Requester {
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(60);
    /** Small messages ask for a completion once in so many, like perftest's CQ moderation. */
    private static final int MODERATION = 16;

    private static final int LARGEST_MODERATED = 1024;

    /** What is posted cannot be taken back, and would make a timed run overstay. This much fills any window. */
    private static final int MOST_BYTES_POSTED = 64 << 20;

    /** In nanoseconds, for the last run. */
    final Histogram roundTrips = new Histogram(2 * LONGEST_SILENCE.toNanos(), 3);

    private final Bench bench;
    private final Workload workload;
    private final List<RemoteAddress> remoteBuffers;
    private final QueuePair[] queuePairs;
    private final SendRequest[] requests;
    private final Sge[] echoBuffer;
    private final Completion[] completions = new Completion[64];
    private final long[] quota;
    private long inFlight;
    private long total;

    Requester(Bench bench, List<RemoteAddress> remoteBuffers) {
        this.bench = bench;
        this.workload = bench.workload;
        this.remoteBuffers = remoteBuffers;
        queuePairs = bench.queuePairs.toArray(QueuePair[]::new);
        requests = IntStream.range(0, queuePairs.length)
                .mapToObj(qp -> request(qp, 0))
                .toArray(SendRequest[]::new);
        echoBuffer = new Sge[] {bench.slot(0)};
        quota = new long[queuePairs.length];
    }

    /** Returns how many messages were sent in all. */
    long total() {
        return total;
    }

    /** Sends the messages that have slots of their own, all at once. */
    void runCheck() throws IOException {
        int count = bench.checkRounds * queuePairs.length;
        for (int i = 0; i < count; i++) {
            int qp = i % queuePairs.length;
            queuePairs[qp].post(request(qp, bench.offset(i / queuePairs.length, qp)));
        }
        for (int done = 0; done < count; ) {
            done += awaitCompletions();
        }
        total += count;
    }

    /** Tells whether what the server sent is right: the bytes of READs, and from atomics each count once. */
    boolean resultsAreRight() {
        int count = bench.checkRounds * queuePairs.length;
        return switch (workload.operation()) {
            case READ -> bench.holdsFill();
            case ATOMIC ->
                IntStream.rangeClosed(1, count)
                                .mapToLong(slot -> bench.region.memory().getLong((long) slot * Long.BYTES))
                                .filter(before -> before >= 0 && before < count)
                                .distinct()
                                .count()
                        == count;
            case WRITE, SEND -> true;
        };
    }

    /** Runs until the time is over or each queue pair has sent its messages, but at least one, and returns their number. */
    long run(Duration time, long messagesEach) throws IOException {
        Arrays.fill(quota, messagesEach);
        long deadline = System.nanoTime() + time.toNanos();
        long before = total;
        if (workload.latency()) {
            runOneByOne(deadline);
        } else {
            runPipelined(deadline);
        }
        return total - before;
    }

    private void runPipelined(long deadline) throws IOException {
        int depth = Math.max(1, Math.min(workload.depth(), MOST_BYTES_POSTED / workload.size() / queuePairs.length));
        int batch = workload.size() > LARGEST_MODERATED ? 1 : Math.max(1, Math.min(MODERATION, depth / 4));
        for (int posted = 0; posted < depth; posted += batch) {
            for (int qp = 0; qp < queuePairs.length; qp++) {
                post(qp, Math.min(batch, depth - posted));
            }
        }
        while (inFlight > 0) {
            refill(awaitCompletions(), System.nanoTime() - deadline < 0);
        }
    }

    private void refill(int count, boolean goOn) {
        for (int i = 0; i < count; i++) {
            long id = completions[i].id();
            int finished = (int) (id >>> Integer.SIZE);
            inFlight -= finished;
            if (goOn) {
                post((int) id, finished);
            }
        }
    }

    /** Only the last request is signalled; its id holds their number and the queue pair's index. */
    private void post(int qp, int wanted) {
        int count = (int) Math.min(wanted, quota[qp]);
        SendRequest request = requests[qp].id((long) count << Integer.SIZE | qp);
        for (int i = 1; i <= count; i++) {
            queuePairs[qp].post(request.signaled(i == count));
        }
        quota[qp] -= count;
        inFlight += count;
        total += count;
    }

    private void runOneByOne(long deadline) throws IOException {
        roundTrips.reset();
        int qp = 0;
        long end;
        do {
            end = timeOne(qp);
            qp = qp + 1 == queuePairs.length ? 0 : qp + 1;
        } while (end - deadline < 0 && quota[qp] > 0);
        while (inFlight > 0) {
            awaitAnswer(CompletionOpcode.RECEIVE);
        }
    }

    /** A SEND is timed until its echo arrives, and anything else until it completes. */
    private long timeOne(int qp) throws IOException {
        boolean echoed = workload.operation() == Operation.SEND;
        if (echoed) {
            queuePairs[qp].postReceive(0, echoBuffer);
        }
        CompletionOpcode answer =
                echoed ? CompletionOpcode.RECEIVE : requests[qp].opcode().completion();
        while (inFlight > workload.depth()) {
            awaitAnswer(answer);
        }
        long start = System.nanoTime();
        post(qp, 1);
        boolean answered;
        do {
            answered = awaitAnswer(answer);
        } while (!answered);
        long end = System.nanoTime();
        roundTrips.recordValue(Math.min(end - start, roundTrips.getHighestTrackableValue()));
        return end;
    }

    private boolean awaitAnswer(CompletionOpcode answer) throws IOException {
        boolean answered = false;
        for (int i = 0, count = awaitCompletions(); i < count; i++) {
            inFlight -= completions[i].id() >>> Integer.SIZE;
            answered |= completions[i].opcode() == answer;
        }
        return answered;
    }

    private int awaitCompletions() throws IOException {
        int count = bench.poll(completions);
        if (count == 0) {
            long deadline = System.nanoTime() + LONGEST_SILENCE.toNanos();
            while ((count = bench.poll(completions)) == 0) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("nothing completed for " + LONGEST_SILENCE.toSeconds()
                            + " s: the server has ended or takes no more messages");
                }
            }
        }
        for (int i = 0; i < count; i++) {
            Completions.require(completions[i]);
        }
        return count;
    }

    private SendRequest request(int qp, long offset) {
        Sge local = bench.slot(offset);
        RemoteAddress remote = remoteBuffers.get(qp);
        return switch (workload.operation()) {
            case WRITE -> SendRequest.write(local, remote.plus(offset));
            case READ -> SendRequest.read(local, remote.plus(offset));
            case SEND -> SendRequest.send(local);
            case ATOMIC -> SendRequest.fetchAdd(local, remote, 1);
        };
    }
}
