package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** A file is read in batches and on several threads, and single frames are not. {@link Captures#analyze} compares the two. */
class CoresTest {
    @Test
    void batchesChangeNoReportWhereverSteadyTrafficSlips() {
        Set<Rule> raised = EnumSet.noneOf(Rule.class);
        int first = Integer.getInteger("roce4j.seed", 0);
        for (int seed = first; seed < first + Integer.getInteger("roce4j.seeds", 1500); seed++) {
            try {
                Random random = new Random(seed * 7919L);
                raised.addAll(Captures.rules(
                        Conversations.write(random, 60 + random.nextInt(600)).analyze()));
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("replay with -Droce4j.seed=" + seed, e);
            }
        }
        assertThat(raised)
                .as("the rules that the slips should raise")
                .contains(
                        Rule.OPCODE_OUT_OF_ORDER,
                        Rule.WRITE_LENGTH_MISMATCH,
                        Rule.MTU_CHANGED,
                        Rule.MSN_REGRESSION,
                        Rule.MSN_STUCK,
                        Rule.MSN_AHEAD,
                        Rule.READ_RESPONSE_LENGTH,
                        Rule.READ_RESPONSE_RESTARTED,
                        Rule.CM_READ_DEPTH_EXCEEDED,
                        Rule.CAPTURE_DUPLICATE);
    }

    @Test
    void threadsChangeNoReportAndNoNote() throws IOException {
        Random random = new Random(1);
        Wire wire = new Wire();
        for (int part = 0; part < 20; part++) {
            wire.steps.addAll(Conversations.write(random, 2000).steps);
            wire.send(0);
            wire.last().damage = unused -> TroubleCases.pause(3, 1);
        }
        List<StoredFrame> frames = Collections.nCopies(8, wire.frames()).stream()
                .flatMap(List::stream)
                .toList();
        assertThat(frames.stream().mapToLong(StoredFrame::capturedLength).sum()).isGreaterThan(50_000_000);
        assertThat(Captures.analyze(frames, wire.options).capture().frames()).isEqualTo(frames.size());

        Notes oneByOne = new Notes();
        frames.forEach(new Analyzer(new AnalyzerOptions().listener(oneByOne))::accept);
        Notes inBatches = new Notes();
        new Analyzer(new AnalyzerOptions().listener(inBatches)).read(Captures.reader(Captures.pcap(frames)));
        assertThat(oneByOne.byFrame).anyMatch(notes -> notes.contains("retransmission"));
        assertThat(inBatches.byFrame).isEqualTo(oneByOne.byFrame);
    }

    private static final class Notes implements AnalysisListener {
        final List<String> byFrame = new ArrayList<>();
        private final Set<String> notes = new TreeSet<>();
        private final Thread caller = Thread.currentThread();

        @Override
        public void onPacket(ObservedPacket packet, Frame frame) {
            notes.add(packet.connection() + " " + packet.isResent() + " " + packet.isCaptureDuplicate());
        }

        @Override
        public void onFinding(Finding finding) {
            notes.add(finding.rule().id() + " " + finding.frame() + " " + finding.count());
        }

        @Override
        public void onFrame(long number, FrameView.Content content, Frame frame) {
            assertThat(Thread.currentThread()).isSameAs(caller);
            byFrame.add(notes.toString());
            notes.clear();
        }
    }
}
