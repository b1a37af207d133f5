package io.roce4j.analyzer;

import static io.roce4j.codec.Operation.SEND_FIRST;
import static io.roce4j.codec.Operation.SEND_LAST;
import static io.roce4j.codec.Operation.SEND_MIDDLE;
import static io.roce4j.codec.Operation.WRITE_LAST;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The sizes of operations when the capture lacks some of their packets. */
class SizesTest {
    private final Wire wire = new Wire();

    @Test
    void partsOfSendsAreNotTakenForSizes() {
        wire.request(SEND_LAST, 100, 8);
        wire.request(SEND_FIRST, 101, 1024);
        wire.request(SEND_LAST, 102, 100);
        wire.request(SEND_FIRST, 103, 1024);
        wire.request(SEND_LAST, 106, 500);
        wire.request(SEND_FIRST, 107, 1024);
        wire.ack(106, 4);
        assertThat(minMeanAndMax()).containsOnly(1124L);
    }

    @Test
    void oneMissingPacketCanOnlyBeAMiddle() {
        wire.request(SEND_FIRST, 100, 1024);
        wire.request(SEND_LAST, 102, 100);
        wire.ack(102, 1);
        assertThat(minMeanAndMax()).containsOnly(2148L);
    }

    @Test
    void theEndOfAWriteIsNoSize() {
        wire.request(WRITE_LAST, 100, 8);
        wire.write(101, Wire.VA, Wire.KEY);
        wire.ack(101, 2);
        assertThat(minMeanAndMax()).containsOnly(64L);
    }

    @Test
    void sizesThatWereNotSeenAreLeftOut() {
        wire.request(SEND_LAST, 100, 8);
        wire.request(SEND_FIRST, 101, 1024);
        wire.request(SEND_MIDDLE, 102, 1024);
        wire.ack(100, 1);
        assertThat(minMeanAndMax()).containsOnlyNulls();
    }

    private List<Long> minMeanAndMax() {
        Connection.Operations operations =
                wire.analyze().connections().get(0).a().operations().get(0);
        return Arrays.asList(operations.minSize(), operations.meanSize(), operations.maxSize());
    }
}
