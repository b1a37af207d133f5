package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.internal.Analysis;
import io.roce4j.analyzer.internal.findings.LayerChoice;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.upper.FrameRole;
import io.roce4j.analyzer.internal.upper.Layers;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.FrameBatch;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds what frames are to their upper layer, in the dissector's one pass. A layer is claimed only once later messages
 * bear it out, so an analysis runs some batches ahead. It starts at the first frame that hints at a layer.
 */
final class LayerLookahead {
    static final @Nullable LayerNote[] NO_NOTES = {};

    private static final int BATCHES = 32;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Waiting(long first, @Nullable FrameRole[] roles, CompletableFuture<@Nullable LayerNote[]> notes) {}

    private final Settings settings = new Settings();
    private final FrameView view = new FrameView();
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();
    private @Nullable Analysis analysis;
    private long framesBefore;

    LayerLookahead(LayerChoice choice) {
        settings.layers = choice;
        view.alsoRoceOn(choice.rocePorts());
    }

    /** Takes the first {@code size} frames of the next batch, and will give a note or null for each, or no notes. */
    synchronized CompletableFuture<@Nullable LayerNote[]> accept(FrameBatch batch, int size) {
        if (analysis == null && !hintsAtLayer(batch, size)) {
            framesBefore += size;
            return CompletableFuture.completedFuture(NO_NOTES);
        }
        Analysis ahead = analysis != null ? analysis : new Analysis(settings, this::note);
        analysis = ahead;
        Waiting added = new Waiting(ahead.frames() + 1, new FrameRole[batch.size()], new CompletableFuture<>());
        waiting.add(added);
        ahead.acceptAll(batch);
        keepOnly(BATCHES);
        return added.notes();
    }

    synchronized int waitingBatches() {
        return waiting.size();
    }

    /** Gives out what is known so far. */
    synchronized void stopWaiting() {
        keepOnly(0);
    }

    synchronized void finish() {
        if (analysis != null) {
            analysis.report(); // The end of a connection passes on the messages that wait for a missing one.
        }
        keepOnly(0);
    }

    private boolean hintsAtLayer(FrameBatch batch, int size) {
        for (int i = 0; i < size; i++) {
            if (view.wrap(batch.select(i)).hasBth() && Layers.isHintedAt(settings.layers, view, framesBefore + i + 1)) {
                return true;
            }
        }
        return false;
    }

    private void note(FrameRole role) {
        for (Iterator<Waiting> newestFirst = waiting.descendingIterator(); newestFirst.hasNext(); ) {
            Waiting batch = newestFirst.next();
            if (role.frame() >= batch.first()) {
                int index = (int) (role.frame() - batch.first());
                batch.roles()[index] = batch.roles()[index] == null ? role : batch.roles()[index];
                return;
            }
        }
    }

    private void keepOnly(int batches) {
        while (waiting.size() > batches) {
            Waiting oldest = waiting.remove();
            @Nullable LayerNote[] notes = new LayerNote[oldest.roles().length];
            for (int i = 0; i < notes.length; i++) {
                FrameRole role = oldest.roles()[i];
                notes[i] = role != null && role.isBorneOut() ? LayerNote.of(role, framesBefore) : null;
            }
            oldest.notes().complete(notes);
        }
    }
}
