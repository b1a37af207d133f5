package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.internal.findings.LayerChoice;
import io.roce4j.analyzer.internal.notes.CaptureNotes;
import io.roce4j.analyzer.internal.notes.NoteLog;
import io.roce4j.analyzer.internal.rules.IcrcFindings;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.FrameBatch;
import io.roce4j.codec.capture.FrameSource;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Dissects one capture on all cores, and prints or saves in order the frames that pass a filter. It works out only the
 * fields that the filter and the printer name.
 *
 * <pre>{@code
 * try (CaptureDissector dissector = new CaptureDissector(Filter.parse("infiniband.aeth"))) {
 *     dissector.printTo(Printer.fields(out, List.of("infiniband.aeth.msn"), List.of())).run(reader, () -> true);
 * }
 * }</pre>
 */
public final class CaptureDissector implements Closeable {
    /** More than this would wait for the one thread that reads and the one that writes. */
    private static final int THREADS = Math.min(8, Runtime.getRuntime().availableProcessors());

    /** How long frames wait for later ones to show their upper layer, while a pipe is silent. */
    private static final long PATIENCE_MILLIS = 250;

    private final Filter filter;
    private LayerChoice layers = LayerChoice.BUILT_IN;
    private @Nullable Printer printer;
    private @Nullable CaptureWriter writer;
    private @Nullable NoteLog log;
    private @Nullable CaptureNotes notes;
    private long limit = Long.MAX_VALUE;
    private boolean explainsIcrcs;

    /** Keeps count of what else there is, until RoCE turns up. */
    private @Nullable Analyzer census;

    private boolean sawRoce;
    private long frames;
    private long firstNanos;
    private long lastNanos;
    private volatile boolean stopped;

    /** Prepares to dissect one capture. */
    public CaptureDissector(Filter filter) {
        this.filter = filter;
    }

    /** Prints the frames that pass, and finishes the printer after them. */
    public CaptureDissector printTo(Printer destination) {
        printer = destination;
        return this;
    }

    /** Writes the frames that pass, with their findings as comments. The writer is left open. */
    public CaptureDissector saveTo(CaptureWriter destination) {
        writer = destination;
        return this;
    }

    /** Reads no more than this many frames. */
    public CaptureDissector limit(long count) {
        limit = count;
        return this;
    }

    /** Names the mistake behind a wrong ICRC, also without an analysis. */
    public CaptureDissector explainIcrcs(boolean explain) {
        explainsIcrcs = explain;
        return this;
    }

    /** As {@link AnalyzerOptions#upperLayer}, for the fields. */
    public CaptureDissector upperLayer(UpperLayer layer) {
        layers = layers.with(layer);
        return this;
    }

    /** As {@link AnalyzerOptions#decodeAs}, for the fields. */
    public CaptureDissector decodeAs(String statement) {
        layers = layers.decodeAs(statement);
        return this;
    }

    /** Analyzes the capture that {@link #run} will read again, so that each frame gets its {@link FrameNotes}. */
    public void analyze(FrameSource capture, AnalyzerOptions options) throws IOException {
        close();
        log = new NoteLog((rule, count) -> false);
        Analyzer analyzer = new Analyzer(options.listener(log));
        analyzer.read(capture);
        notes = new CaptureNotes(log, analyzer.finish());
    }

    /**
     * Reads the capture, and leaves it open.
     *
     * @param goesOn asked after each run of frames that came without waiting has been printed, on another thread
     * @throws DamagedCaptureException once the frames before the damage are printed
     * @throws NoRoceException if the capture ended without a RoCE packet
     */
    public void run(CaptureReader capture, BooleanSupplier goesOn) throws IOException {
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        DamagedCaptureException damage;
        try {
            damage = readAll(capture, goesOn, threads);
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            if (e.getCause() instanceof UncheckedIOException failure && failure.getCause() != null) {
                throw failure.getCause();
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            threads.shutdown();
        }
        if (printer != null) {
            printer.finish();
        }
        if (!sawRoce && frames < limit && !stopped) {
            finishCensus(damage);
        }
        if (damage != null) {
            throw damage;
        }
    }

    private void finishCensus(@Nullable DamagedCaptureException damage) throws NoRoceException {
        try {
            census().finish();
        } catch (NoRoceException e) {
            if (damage != null) {
                e.addSuppressed(damage);
            }
            throw e;
        }
    }

    private Analyzer census() {
        if (census == null) {
            census = new Analyzer(new AnalyzerOptions());
        }
        return census;
    }

    private @Nullable DamagedCaptureException readAll(
            CaptureReader capture, BooleanSupplier goesOn, ExecutorService threads) throws IOException {
        Queue<Chunk> inFlight = new ArrayDeque<>();
        CompletableFuture<?> written = CompletableFuture.completedFuture(null);
        DamagedCaptureException damage = null;
        LayerLookahead lookahead = new LayerLookahead(layers);
        boolean wantsLayers = LayerFields.fields().anyMatch(selection()::has);
        while (frames < limit && !stopped && damage == null && !written.isCompletedExceptionally()) {
            Chunk chunk = inFlight.size() > 2 * THREADS + lookahead.waitingBatches() ? inFlight.remove() : new Chunk();
            chunk.written.join();
            try {
                if (!read(capture, chunk.batch, lookahead, threads)) {
                    break;
                }
            } catch (DamagedCaptureException e) {
                damage = e;
            }
            chunk.number();
            CompletableFuture<?> dissected = wantsLayers
                    ? lookahead.accept(chunk.batch, chunk.size).thenAcceptAsync(chunk::dissect, threads)
                    : CompletableFuture.runAsync(() -> chunk.dissect(LayerLookahead.NO_NOTES), threads);
            written = written.runAfterBothAsync(dissected, () -> chunk.write(goesOn), threads);
            chunk.written = written;
            inFlight.add(chunk);
        }
        lookahead.finish();
        written.join();
        return frames < limit ? damage : null;
    }

    private static boolean read(CaptureReader capture, FrameBatch batch, LayerLookahead lookahead, Executor threads)
            throws IOException {
        if (lookahead.waitingBatches() == 0) {
            return capture.read(batch);
        }
        CompletableFuture<?> timer = CompletableFuture.runAsync(
                lookahead::stopWaiting,
                CompletableFuture.delayedExecutor(PATIENCE_MILLIS, TimeUnit.MILLISECONDS, threads));
        try {
            return capture.read(batch);
        } finally {
            timer.cancel(false);
        }
    }

    private Selection selection() {
        List<Field> fields = new ArrayList<>(filter.fields);
        if (printer != null) {
            fields.addAll(
                    printer instanceof FramePrinter known
                            ? known.fields()
                            : Fields.all().toList());
        }
        if (explainsIcrcs) {
            fields.add(CrcFields.ICRC.status());
        }
        return Selection.of(fields);
    }

    /** A batch of frames: numbered by the reading thread, dissected by any, and written in its turn. */
    private final class Chunk {
        final FrameBatch batch = new FrameBatch();
        CompletableFuture<?> written = CompletableFuture.completedFuture(null);

        private final Dissector dissector = new Dissector(selection()).alsoRoceOn(layers.rocePorts());
        private final List<FrameNotes> analyzed = new ArrayList<>();
        private final List<Dissection> kept = new ArrayList<>();
        private final IcrcFindings icrcs = new IcrcFindings();
        private final StringBuilder text = new StringBuilder();
        private long firstNumber;
        private int size;
        private long captureStartNanos;
        private long previousNanos;

        void number() {
            size = (int) Math.min(batch.size(), limit - frames);
            if (size == 0) {
                return;
            }
            if (frames == 0) {
                firstNanos = batch.select(0).timestampNanos();
                lastNanos = firstNanos;
            }
            firstNumber = frames + 1;
            captureStartNanos = firstNanos;
            previousNanos = lastNanos;
            frames += size;
            lastNanos = batch.select(size - 1).timestampNanos();
            analyzed.clear();
            for (int i = 0; notes != null && i < size; i++) {
                analyzed.add(notes.next());
            }
            FrameView view = new FrameView().alsoRoceOn(layers.rocePorts());
            for (int i = 0; i < size && !sawRoce; i++) {
                sawRoce = view.wrap(batch.select(i)).hasBth();
                if (!sawRoce) {
                    census().accept(batch);
                }
            }
        }

        void dissect(@Nullable LayerNote[] upper) {
            text.setLength(0);
            kept.clear();
            long previous = previousNanos;
            for (int i = 0; i < size; i++) {
                batch.select(i);
                LayerNote layer = i < upper.length ? upper[i] : null;
                dissector.resume(captureStartNanos, previous);
                Dissection frame = dissector.dissect(
                        firstNumber + i, batch, analyzed.isEmpty() ? FrameNotes.NONE : analyzed.get(i), layer);
                if (explainsIcrcs && analyzed.isEmpty() && frame.hasBadIcrc()) {
                    dissector.resume(captureStartNanos, previous);
                    frame = dissector.dissect(firstNumber + i, batch, icrcNotes(), layer);
                }
                previous = batch.timestampNanos();
                if (filter.test(frame)) {
                    keep(frame);
                }
            }
        }

        private FrameNotes icrcNotes() {
            List<FrameNotes.Note> found = icrcs.of(batch).stream()
                    .map(finding -> CaptureNotes.noteOf(finding, ""))
                    .toList();
            return new FrameNotes(FrameNotes.NO_CONNECTION, false, found);
        }

        private void keep(Dissection frame) {
            if (printer instanceof FramePrinter known) {
                known.render(frame, text);
            }
            if (writer != null || !(printer instanceof FramePrinter)) {
                kept.add(frame);
            }
        }

        void write(BooleanSupplier goesOn) {
            try {
                if (printer instanceof FramePrinter known && !text.isEmpty()) {
                    known.write(text);
                }
                for (Dissection frame : kept) {
                    if (printer != null && !(printer instanceof FramePrinter)) {
                        printer.print(frame);
                    }
                    if (writer != null) {
                        writer.write(
                                batch.select((int) (frame.number() - firstNumber)),
                                frame.notes().findings().stream()
                                        .map(Object::toString)
                                        .toList());
                    }
                }
                if (writer != null && !kept.isEmpty()) {
                    writer.flush(); // Wireshark may be reading it live.
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            if (!goesOn.getAsBoolean()) {
                stopped = true;
            }
        }
    }

    /** Deletes the temporary file of an analysis. */
    @Override
    public void close() throws IOException {
        if (log != null) {
            log.close();
        }
    }
}
