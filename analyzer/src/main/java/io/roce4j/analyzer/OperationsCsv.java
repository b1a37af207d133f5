package io.roce4j.analyzer;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.time.Instant;
import java.util.function.Consumer;

/** Writes a row for each operation that {@link AnalyzerOptions#eachOperation} gives it. No value needs quotes. */
public final class OperationsCsv implements Consumer<OperationRecord>, Closeable {
    private static final long SECOND = 1_000_000_000;
    private static final int BLOCK = 1 << 15;

    private final Writer out;
    private final StringBuilder rows = new StringBuilder(
            "time,frame,connection,requester,responder,responder_qp,kind,psn,bytes,result,latency_ns\n");
    private long second = Long.MIN_VALUE;
    private String secondInWords = "";

    /** The writer is closed with this. */
    public OperationsCsv(Writer out) {
        this.out = out;
    }

    @Override
    public synchronized void accept(OperationRecord operation) {
        if (Math.floorDiv(operation.timeNanos(), SECOND) != second) {
            second = Math.floorDiv(operation.timeNanos(), SECOND);
            secondInWords = Instant.ofEpochSecond(second).toString().replace("Z", "");
        }
        // Always nine decimals, as pandas takes the first row's format for all.
        int point = rows.append(secondInWords).length();
        rows.append(SECOND + Math.floorMod(operation.timeNanos(), SECOND)).setCharAt(point, '.');
        rows.append("Z,").append(operation.frame()).append(',').append(operation.connection());
        rows.append(',').append(operation.requester()).append(',').append(operation.responder());
        rows.append(',').append(operation.responderQp()).append(',').append(operation.kind());
        rows.append(',').append(operation.psn()).append(',').append(operation.size());
        rows.append(',').append(operation.result()).append(',');
        Double micros = operation.latencyMicros();
        if (micros != null) {
            rows.append(Math.round(micros * 1000));
        }
        if (rows.append('\n').length() >= BLOCK) {
            flush();
        }
    }

    /** Passes on the rows so far, as when a live capture is quiet. */
    public synchronized void flush() {
        try {
            out.append(rows).flush();
            rows.setLength(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        try (out) {
            flush();
        }
    }
}
