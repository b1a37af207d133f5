package io.roce4j.analyzer.html;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.Pipeline;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.MirrorClock;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.VlanTenants;
import io.roce4j.analyzer.internal.notes.BatchNotes;
import io.roce4j.analyzer.internal.notes.NoteLog;
import io.roce4j.analyzer.internal.notes.Occurrence;
import io.roce4j.analyzer.internal.sequence.Arrival;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.DamagedCaptureException;
import java.io.IOException;
import java.util.List;

/** Shows the collector a capture's frames with the notes of its analysis. It decodes them, and judges nothing. */
final class Replay implements NoteLog.Reader {
    private final NoteLog log;
    private final Collector collector;
    private final List<AnalysisListener> listeners;
    private final BatchNotes notes = new BatchNotes();
    private final MirrorClock mirrorClock = new MirrorClock();
    private final VlanTenants vlanTenants = new VlanTenants();
    private final int[] rocePorts;
    private Decoder batch = new Decoder();
    private long frames;

    // The first packet of the frame at hand, and the next that has no note yet.
    private int first;
    private int next;

    Replay(NoteLog log, Collector collector, int[] rocePorts) {
        this.rocePorts = rocePorts;
        this.log = log;
        this.collector = collector;
        listeners = List.of(collector);
    }

    void read(CaptureReader reader) throws IOException {
        try {
            new Pipeline(reader, frames, rocePorts).run(this::show, () -> {});
        } catch (DamagedCaptureException expected) {
            // The report has told of it.
        }
    }

    private void show(Decoder decoded, Runnable release) {
        batch = decoded;
        frames += batch.frames().size();

        for (first = 0; first < batch.size(); first = notes.showFrame(batch, first, listeners, unused -> {})) {
            next = first;
            log.readFrame(this);
        }
        release.run();
    }

    @Override
    public void onPacket(int connection, Arrival arrival) {
        while (next < batch.size() && batch.packet(next).is(Packet.NO_BTH)) {
            next++;
        }
        if (next < batch.size()) {
            Packet packet = batch.packet(next);
            if (packet.is(Packet.MIRROR_CLOCK)) {
                mirrorClock.correct(packet);
            }
            if (batch.census().hasVlans()) {
                vlanTenants.assign(packet);
            }
            batch.noteConnection(next++, connection);
            if (arrival != Arrival.NEW) {
                packet.markRepeat(arrival == Arrival.COPY);
            }
        }
    }

    @Override
    public void onRepeat(Rule rule, int connection) {
        collector.onRepeat(rule, connection, batch.packet(first).frame());
    }

    @Override
    public void onOccurrence(Occurrence occurrence) {
        collector.onOccurrence(occurrence);
    }
}
