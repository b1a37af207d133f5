package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.decode.DecodedBatch;
import io.roce4j.analyzer.internal.decode.FrameSink;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.PacketDecoder;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.track.Congestion;
import io.roce4j.analyzer.internal.track.Tracker;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One analysis from first frame to report: it numbers the frames, runs the stages, and assembles what they found. */
public final class Analysis {
    private static final int SCHEMA = 1;

    private final List<AnalysisListener> listeners;
    private final Findings findings;
    private final Congestion congestion = new Congestion();
    private final Tracker tracker;
    private final PacketDecoder decoder = new PacketDecoder();
    private final Census census = new Census();
    private final OneByOne oneByOne = new OneByOne();
    private @Nullable TwoEnds twoEnds;
    private @Nullable String damage;
    private long dropped;

    public Analysis(Settings settings) {
        listeners = List.copyOf(settings.listeners);
        findings = new Findings(settings);
        tracker = new Tracker(settings, findings, congestion);
    }

    public void readOtherEnd(FrameSource source) throws IOException {
        if (census.frames() > 0 || twoEnds != null) {
            throw new IllegalStateException("the other end's capture is read once, before the first frame");
        }
        twoEnds = TwoEnds.readOtherEnd(source, findings);
    }

    public void read(FrameSource source) throws IOException {
        try {
            if (listeners.isEmpty() && source instanceof CaptureReader reader) {
                new Pipeline(reader, census.frames()).run(this::accept);
            } else {
                while (source.next()) {
                    accept(source);
                }
            }
        } catch (DamagedCaptureException e) {
            damage = e.getMessage();
            findings.sheetFor(String.valueOf(damage))
                    .raise(
                            Rule.CAPTURE_TRUNCATED,
                            census.frames() + 1,
                            "%s. The %s before that are analyzed.",
                            String.valueOf(damage),
                            Words.count(census.frames(), "frame"))
                    .detail("offset", e.offset());
            findings.tellListeners();
        } finally {
            dropped += source.droppedFrames();
        }
    }

    private void accept(DecodedBatch batch) {
        census.add(batch.census);
        congestion.startAt(census.startTime());
        batch.replay(twoEnds == null ? tracker : oneByOne);
    }

    public void accept(Frame frame) {
        long time = frame.timestampNanos();
        long number = census.frames() + 1;
        if (number == 1) {
            congestion.startAt(time);
        }
        oneByOne.frame = frame;
        FrameView.Content content = decoder.decode(frame, number, oneByOne);
        census.count(content, 1, time, time);
        for (int i = 0; i < listeners.size(); i++) {
            listeners.get(i).onFrame(number, content, frame);
        }
    }

    public boolean sawRoce() {
        return tracker.packets() > 0;
    }

    public String whyNoRoce() {
        return NoRoce.explain(census, damage);
    }

    public Report report() {
        Report.BetweenEnds betweenEnds = twoEnds == null ? null : twoEnds.compare();
        Tracker.Result tracked = tracker.finish();
        Report.Congestion congested = congestion.close(findings);
        if (dropped > 0) {
            findings.general()
                    .raise(
                            Rule.CAPTURE_DROPPED,
                            census.frames(),
                            "The capturing system dropped %s.",
                            Words.count(dropped, "frame"));
        }
        findings.tellListeners();
        List<Finding> found = twoEnds == null ? findings.all() : twoEnds.withReorderingNamed(findings.all());
        return new Report(
                SCHEMA,
                Verdict.of(
                        found, tracked.connections().size() + tracked.omitted().connections()),
                new Report.Capture(census.frames(), tracker.packets(), census.startTime(), census.duration(), dropped),
                tracked.icrc(),
                tracked.connections(),
                found,
                tracked.keys(),
                congested,
                tracked.operations(),
                betweenEnds,
                tracked.omitted());
    }

    /** Tracks each packet the long way, and shows it to whoever else must see it. */
    private final class OneByOne implements FrameSink {
        /** The frame being decoded, for the listeners. */
        @Nullable
        Frame frame;

        @Override
        public void onPacket(Packet packet) {
            tracker.onPacket(packet);
            if (twoEnds != null) {
                twoEnds.addFromThisEnd(packet);
            }
            for (int i = 0; i < listeners.size(); i++) {
                listeners.get(i).onPacket(tracker.observation(), Objects.requireNonNull(frame));
            }
            findings.tellListeners();
        }

        @Override
        public void onPause(long number, long time, int[] quanta) {
            tracker.onPause(number, time, quanta);
            findings.tellListeners();
        }

        @Override
        public void onOtherTraffic(long direction) {
            tracker.onOtherTraffic(direction);
        }
    }
}
