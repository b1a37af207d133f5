package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.PacketDecoder;
import io.roce4j.analyzer.internal.decode.PacketSink;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.track.Congestion;
import io.roce4j.analyzer.internal.track.OtherTraffic;
import io.roce4j.analyzer.internal.track.Tracker;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.util.Arrays;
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
    private final long[] contents = new long[FrameView.Content.values().length];
    private final OtherTraffic directionsTold = new OtherTraffic();
    private final Direct direct = new Direct();
    private @Nullable TwoEnds twoEnds;
    private @Nullable String damage;
    private long frames;
    private long startTime;
    private long endTime;
    private long dropped;

    public Analysis(Settings settings) {
        listeners = List.copyOf(settings.listeners);
        findings = new Findings(settings);
        tracker = new Tracker(settings, findings, congestion);
    }

    public void readOtherEnd(FrameSource source) throws IOException {
        if (frames > 0 || twoEnds != null) {
            throw new IllegalStateException("the other end's capture is read once, before the first frame");
        }
        twoEnds = TwoEnds.readOtherEnd(source, findings);
    }

    public void read(FrameSource source) throws IOException {
        try {
            if (listeners.isEmpty()) {
                readInTwoStages(source);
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
                            frames + 1,
                            "%s. The %s before that are analyzed.",
                            String.valueOf(damage),
                            Words.count(frames, "frame"))
                    .detail("offset", e.offset());
            findings.tellListeners();
        } finally {
            dropped += source.droppedFrames();
        }
    }

    private void readInTwoStages(FrameSource source) throws IOException {
        // Bound to the tracker itself: this object changes with every frame, and the cores would fight over it.
        try (Handover handover = new Handover(twoEnds == null ? tracker::accept : this::track)) {
            while (source.next()) {
                FrameView.Content content = decode(source, handover);
                Runnable task = content.isRoce() ? null : taskFor(content, source);
                if (task != null) {
                    handover.inOrder(task);
                }
            }
        }
    }

    public void accept(Frame frame) {
        direct.frame = frame;
        FrameView.Content content = decode(frame, direct);
        Runnable task = content.isRoce() ? null : taskFor(content, frame);
        if (task != null) {
            task.run();
            findings.tellListeners();
        }
        for (int i = 0; i < listeners.size(); i++) {
            listeners.get(i).onFrame(frames, content, frame);
        }
    }

    private FrameView.Content decode(Frame frame, PacketSink sink) {
        long time = frame.timestampNanos();
        if (frames++ == 0) {
            startTime = time;
            endTime = time;
            congestion.startAt(time);
        }
        endTime = Math.max(endTime, time);
        FrameView.Content content = decoder.decode(frame, frames, sink);
        contents[content.ordinal()]++;
        return content;
    }

    private void track(Packet packet) {
        tracker.accept(packet);
        if (twoEnds != null) {
            twoEnds.addFromThisEnd(packet);
        }
    }

    /** What the tracking stage must learn from a frame that is not RoCE, if anything. */
    private @Nullable Runnable taskFor(FrameView.Content content, Frame frame) {
        return switch (content) {
            case PFC, PAUSE -> pauseTask(frame);
            case TCP, ICMP, OTHER_UDP -> {
                long direction = OtherTraffic.directionOf(decoder.view());
                yield directionsTold.add(direction) ? () -> tracker.onOtherTraffic(direction) : null;
            }
            default -> null;
        };
    }

    private Runnable pauseTask(Frame frame) {
        int[] quanta = new int[Byte.SIZE];
        Arrays.setAll(quanta, decoder.view()::pauseQuanta);
        long number = frames;
        long time = frame.timestampNanos();
        return () -> congestion.onPause(number, time, quanta, findings);
    }

    public boolean sawRoce() {
        return tracker.packets() > 0;
    }

    public String whyNoRoce() {
        return NoRoce.explain(frames, contents, damage);
    }

    public Report report() {
        Report.BetweenEnds betweenEnds = twoEnds == null ? null : twoEnds.compare();
        Tracker.Result tracked = tracker.finish();
        Report.Congestion congested = congestion.close(findings);
        if (dropped > 0) {
            findings.general()
                    .raise(
                            Rule.CAPTURE_DROPPED,
                            frames,
                            "The capturing system dropped %s.",
                            Words.count(dropped, "frame"));
        }
        findings.tellListeners();
        List<Finding> found = twoEnds == null ? findings.all() : twoEnds.withReorderingNamed(findings.all());
        return new Report(
                SCHEMA,
                Verdict.of(
                        found, tracked.connections().size() + tracked.omitted().connections()),
                new Report.Capture(frames, tracker.packets(), startTime, endTime - startTime, dropped),
                tracked.icrc(),
                tracked.connections(),
                found,
                tracked.keys(),
                congested,
                tracked.operations(),
                betweenEnds,
                tracked.omitted());
    }

    /** Tracks each packet at once, while its frame is still there for the listeners. */
    private final class Direct implements PacketSink {
        private final Packet packet = new Packet();

        @Nullable
        Frame frame;

        @Override
        public Packet claim() {
            return packet;
        }

        @Override
        public void publish(Packet decoded) {
            track(decoded);
            for (int i = 0; i < listeners.size(); i++) {
                listeners.get(i).onPacket(tracker.observation(), Objects.requireNonNull(frame));
            }
            findings.tellListeners();
        }
    }
}
