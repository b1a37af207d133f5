package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Connection;

/** The sums over one side's operations of one kind. */
final class OperationTotals {
    /** Longer than this is a broken clock, and would only stretch the histogram. */
    private static final long LONGEST_LATENCY = 86_400_000_000_000L;

    private final Shared shared;
    private final Latencies latencies = new Latencies();
    private long completed;
    private long completedBytes;
    private long minSize = Long.MAX_VALUE;
    private long maxSize;
    private long failed;
    private long unfinished;
    private long otherBytes;

    OperationTotals(Shared shared) {
        this.shared = shared;
    }

    static boolean isTimed(SentPacket last, long latency) {
        return last.messageStartSeen && latency >= 0 && latency < LONGEST_LATENCY;
    }

    void completed(SentPacket last, long size, long latency) {
        last.settled = true;
        last.countedAsCompleted = true;
        completed(size);
        if (isTimed(last, latency)) {
            latencies.add(latency, shared);
        }
    }

    void completed(long size) {
        completed++;
        completedBytes += size;
        noteSize(size);
    }

    void failed(SentPacket last) {
        if (last.countedAsCompleted) {
            last.countedAsCompleted = false;
            completed--;
            completedBytes -= last.size();
        }
        failed++;
        otherBytes += last.size();
        noteSize(last.size());
    }

    void unfinished(long size) {
        unfinished++;
        otherBytes += size;
        noteSize(size);
    }

    private void noteSize(long size) {
        minSize = Math.min(minSize, size);
        maxSize = Math.max(maxSize, size);
    }

    Connection.Operations close(String kind) {
        long mean = (completedBytes + otherBytes) / (completed + failed + unfinished);
        return new Connection.Operations(
                kind, completed, failed, unfinished, completedBytes, minSize, mean, maxSize, latencies.close(shared));
    }
}
