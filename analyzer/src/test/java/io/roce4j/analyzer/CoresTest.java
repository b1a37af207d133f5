package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.capture.StoredFrame;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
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
    void threadsChangeNoReport() {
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
    }
}
