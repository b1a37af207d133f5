package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Packets with good ICRCs and few enough numbers that they keep colliding, in an order that no peer would send. */
class NonsenseTest {
    private static final int[] PSNS = {0, 100, Psn.MASK - 2, 70_000, 5_000_000};
    private static final int[] SIZES = {0, 0, 4, 8, 256, 256, 512, 1024};
    private static final int[] SYNDROMES = {0x1F, 0x1F, 0x1F, 0x00, 0x02, 0x21, 0x60, 0x61, 0x62, 0x63};

    @Test
    void everyPacketIsCountedAndEveryFindingNamesARealFrame() {
        for (int seed = 0; seed < Integer.getInteger("roce4j.seeds", 3000); seed++) {
            try {
                check(nonsense(new Random(seed * 7919L)));
            } catch (AssertionError | RuntimeException | StackOverflowError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
    }

    private static void check(Wire wire) {
        Report report = wire.analyze();
        assertThat(report.icrc().good() + report.icrc().bad() + report.icrc().unchecked())
                .isEqualTo(wire.steps.size());
        Set<Integer> ids = report.connections().stream().map(Connection::id).collect(Collectors.toSet());
        assertThat(ids).hasSameSizeAs(report.connections());
        for (Finding finding : report.findings()) {
            assertThat(finding.frame()).as("%s", finding).isBetween(1L, (long) wire.steps.size());
            assertThat(finding.connection() == null || ids.contains(finding.connection()))
                    .as("%s", finding)
                    .isTrue();
        }
        TextReport.write(report, new PrintWriter(Writer.nullWriter()), true, false);
    }

    private static Wire nonsense(Random random) {
        Wire wire = new Wire();
        wire.options.listOperations(random.nextBoolean());
        if (random.nextInt(8) == 0) {
            wire.options.pair(17, 18);
        }
        int qps = 1 + random.nextInt(3);
        int spread = 2 + random.nextInt(12);
        int base = pick(random, PSNS);
        for (int packets = 1 + random.nextInt(80); packets > 0; packets--) {
            wire.requesterQp = 17 + random.nextInt(qps);
            wire.responderQp = 18 + random.nextInt(qps);
            base = random.nextInt(30) == 0 ? pick(random, PSNS) : base + random.nextInt(2);
            if (random.nextInt(60) == 0) {
                wire.connect(random.nextInt(3));
            } else {
                addPacket(
                        wire.waitMillis(random.nextInt(4) == 0 ? random.nextInt(300) : 0),
                        base + random.nextInt(spread),
                        random);
            }
        }
        return wire;
    }

    private static void addPacket(Wire wire, int psn, Random random) {
        Opcode opcode = Opcode.of(
                random.nextInt(20) == 0 ? random.nextInt(256) : random.nextInt(4) == 0 ? 0x11 : random.nextInt(0x1E));
        int size = opcode.isSegmented() ? pick(random, SIZES) : 0;
        boolean fromA = opcode.kind().isResponse() == (random.nextInt(8) == 0);
        (fromA ? wire.fromA(opcode, psn) : wire.fromB(opcode, psn))
                .reth(
                        256L * random.nextInt(4),
                        random.nextInt(2),
                        opcode.operation() == Operation.WRITE_ONLY ? size : 256L * random.nextInt(6))
                .aeth(opcode.kind() == Kind.ACKNOWLEDGE ? pick(random, SYNDROMES) : Syndrome.ACK, random.nextInt(4))
                .atomicAckEth(random.nextInt(2))
                .payload(new byte[size]);
        switch (random.nextInt(20)) {
            case 0 -> wire.last().snapLength = 54 + random.nextInt(20);
            case 1 -> wire.last().frame.icrc(right -> right + 1);
            case 2, 3, 4 -> wire.last().frame.identification(0);
            default -> {}
        }
    }

    private static int pick(Random random, int[] values) {
        return values[random.nextInt(values.length)];
    }
}
