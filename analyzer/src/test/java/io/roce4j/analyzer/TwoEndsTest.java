package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TwoEndsTest {
    private final Wire wire = new Wire().warmUp();

    /** What B's end sees: without some frames, 3 us further from A, and by a clock that is an hour ahead. */
    private List<StoredFrame> atResponder(Set<Integer> missing) {
        List<StoredFrame> frames = new ArrayList<>();
        FrameView view = new FrameView();
        List<StoredFrame> all = wire.frames();
        for (int number = 1; number <= all.size(); number++) {
            StoredFrame frame = all.get(number - 1);
            view.wrap(frame);
            long way = (view.sourceLow() & 0xFF) == 1 ? 3000 : -3000;
            if (!missing.contains(number)) {
                frames.add(Captures.cut(frame, 128, frame.timestampNanos() + 3_600_000_000_000L + way));
            }
        }
        return frames;
    }

    private static Report compare(List<StoredFrame> here, List<StoredFrame> there) throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        analyzer.readOtherEnd(Captures.reader(Captures.pcap(there)));
        here.forEach(analyzer::accept);
        return analyzer.finish();
    }

    private void goBack() {
        wire.send(100);
        wire.send(101);
        wire.reply(100, Syndrome.NAK_SEQUENCE, 1);
        wire.send(100);
        wire.send(101);
        wire.ack(101, 3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theLostPacketIsNamedFromEitherEnd(boolean identificationsTell) throws IOException {
        goBack();
        if (!identificationsTell) {
            wire.steps.forEach(step -> step.frame.identification(0));
        }
        Report report = compare(wire.frames(), atResponder(Set.of(3)));
        assertThat(report.betweenEnds().lost())
                .containsExactly(new Report.Lost("this", 3, Wire.A, Wire.B, 18, "RC SEND Only", 100, "this", "other"));
        assertThat(Captures.finding(report, Rule.LOST_BETWEEN_ENDS).frame()).isEqualTo(3);
        assertThat(compare(atResponder(Set.of(3)), wire.frames()).betweenEnds().lost())
                .extracting(lost -> lost.seenIn() + lost.frame())
                .containsExactly("other3");
    }

    @Test
    void whatOnlyTheCaptureMissedIsNotLost() throws IOException {
        wire.send(100);
        wire.send(101);
        wire.ack(101, 3);
        Report report = compare(wire.frames(), atResponder(Set.of(3)));
        assertThat(report.findings()).isEmpty();
        assertThat(report.betweenEnds().missedByCapture()).isEqualTo(1);
    }

    @Test
    void anAckThatALaterOneMakesUpForIsListedToo() throws IOException {
        for (int psn = 100; psn < 103; psn++) {
            wire.send(psn);
            wire.ack(psn, psn - 98);
        }
        List<StoredFrame> here = new ArrayList<>(wire.frames());
        here.remove(5);
        assertThat(compare(here, atResponder(Set.of())).betweenEnds().lost())
                .extracting(lost -> lost.seenIn() + lost.frame())
                .containsExactly("other6");
    }

    @Test
    void reorderingIsNotLoss() throws IOException {
        goBack();
        List<StoredFrame> there = atResponder(Set.of());
        Collections.swap(there, 2, 3);
        Report report = compare(wire.frames(), there);
        assertThat(List.of(
                        report.betweenEnds().lostCount(), report.betweenEnds().reordered()))
                .containsExactly(0L, 1L);
        assertThat(Captures.finding(report, Rule.NAK_SEQUENCE).cause()).isEqualTo(Cause.REORDERING);
    }

    @Test
    void unrelatedCapturesAreRefused() throws IOException {
        List<StoredFrame> other = Captures.load(Captures.SAMPLES.resolve("ud.pcap"));
        assertThatThrownBy(() -> compare(wire.frames(), other)).hasMessageContaining("no RoCE packet in common");
    }
}
