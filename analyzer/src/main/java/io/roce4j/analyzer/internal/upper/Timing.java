package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.CommandReport;

/** Splits a command's latency. Messages come in the order of their starts, and time that they share counts once. */
final class Timing {
    private final long start;
    private long total;
    private long busy;
    private long busyUntil;
    private long recovery;
    private long recoveryUntil;

    Timing(Span capsule) {
        start = capsule.startTime;
        busyUntil = start;
        recoveryUntil = start;
        add(capsule);
    }

    void add(Span message) {
        busy += Math.max(0, message.endTime - Math.max(message.startTime, busyUntil));
        busyUntil = Math.max(busyUntil, message.endTime);
        if (message.stallTime < message.endTime) {
            recovery += Math.max(0, message.endTime - Math.max(message.stallTime, recoveryUntil));
            recoveryUntil = Math.max(recoveryUntil, message.endTime);
        }
    }

    /** A completion is not delivered before the data that was sent ahead of it, so the latest message ends it. */
    void end(Span completion) {
        add(completion);
        total = busyUntil - start;
    }

    long total() {
        return total;
    }

    long waiting() {
        return total - busy;
    }

    long transfer() {
        return busy - recovery;
    }

    long recovery() {
        return recovery;
    }

    static CommandReport.Split micros(double waiting, double transfer, double recovery) {
        return new CommandReport.Split(
                Math.rint(waiting) / 1000, Math.rint(transfer) / 1000, Math.rint(recovery) / 1000);
    }
}
