package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.Operation;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IcrcCausesTest {
    /** Offsets from the IPv4 header of the bytes that the ICRC replaces with ones. */
    private static final List<Integer> MASKED = List.of(1, 8, 10, 11, 26, 27, 32);

    private static Finding findingFor(int prefix, int unmasked, int leftOut, IntUnaryOperator finish) {
        return findingAfter(frame -> {
            byte[] covered = Arrays.copyOfRange(frame, 14, frame.length - 4 - leftOut);
            MASKED.stream().filter(offset -> offset != unmasked).forEach(offset -> covered[offset] = -1);
            CRC32 crc = new CRC32();
            IntStream.range(0, prefix).forEach(unused -> crc.update(0xFF));
            crc.update(covered);
            return Unpooled.wrappedBuffer(frame)
                    .setIntLE(frame.length - 4, finish.applyAsInt((int) crc.getValue()))
                    .array();
        });
    }

    private static Finding findingAfter(UnaryOperator<byte[]> damage) {
        Wire wire = new Wire();
        wire.warmUp().request(Operation.SEND_ONLY, 100, 33);
        wire.last().damage = damage;
        wire.ack(100, 2);
        assertThat(Captures.rules(wire.analyze()))
                .as("a reply to it is no further fault")
                .isSubsetOf(Rule.ICRC_MISMATCH, Rule.CHECKSUM_OFFLOAD);
        return wire.finding(Rule.ICRC_MISMATCH);
    }

    @Test
    void commonMistakesAreNamed() {
        assertThat(findingFor(0, -1, 0, crc -> crc).cause()).isEqualTo(Cause.ICRC_PREFIX_OMITTED);
        assertThat(findingFor(8, -1, 0, crc -> ~crc).cause()).isEqualTo(Cause.ICRC_NOT_INVERTED);
        assertThat(findingFor(8, -1, 0, Integer::reverseBytes).cause()).isEqualTo(Cause.ICRC_BYTE_SWAPPED);
        assertThat(findingFor(8, -1, 3, crc -> crc).cause()).isEqualTo(Cause.ICRC_PAD_OMITTED);
        assertThat(findingFor(8, -1, 0, crc -> 0).cause()).isEqualTo(Cause.ICRC_NOT_COMPUTED);
        assertThat(findingFor(8, 8, 0, crc -> crc).causeEvidence()).contains("the TTL is not masked");
        assertThat(findingFor(8, 32, 0, crc -> crc).causeEvidence()).contains("BTH byte 4 is not masked");
        assertThat(findingFor(0, -1, 0, Integer::reverseBytes).causeEvidence()).contains("0xFF", "swapped");
    }

    @ParameterizedTest
    @CsvSource({"0x5A, true", "0x5B, false"})
    void theFirstPacketIsJudgedOnceItsIcrcProvesAPlaceholder(int secondFill, boolean judged) {
        Wire wire = new Wire();
        wire.request(Operation.SEND_FIRST, 1, 64);
        wire.last().damage = frame -> withIcrcOf(frame, 0x5A);
        wire.request(Operation.SEND_LAST, 2, 64);
        wire.last().damage = frame -> withIcrcOf(frame, secondFill);
        assertThat(Captures.rules(wire.analyze()).contains(Rule.PAYLOAD_NOT_MTU))
                .isEqualTo(judged);
    }

    private static byte[] withIcrcOf(byte[] frame, int fill) {
        Arrays.fill(frame, frame.length - 4, frame.length, (byte) fill);
        return frame;
    }

    @ParameterizedTest
    @CsvSource({"19, 'Identification was 0x03ea, not 0x03aa'", "35, 'source port was 0xc000'", "20, flags"})
    void aFieldRewrittenOnTheWayIsNamedWithItsOldValue(int offset, String words) {
        Finding finding = findingAfter(frame -> ViolationCases.flip(frame, offset, 0x40));
        assertThat(finding.cause()).isEqualTo(Cause.ICRC_HEADER_REWRITTEN);
        assertThat(finding.causeEvidence()).contains(words);
    }

    @ParameterizedTest
    @CsvSource({"0, true", "1, false"})
    void aPlaceholderHidesNoFaultOfTheFirstPacket(int change, boolean judged) {
        Wire wire = new Wire();
        wire.request(Operation.SEND_FIRST, 100, 64);
        wire.last().frame.icrc(right -> 0x12345678);
        wire.request(Operation.SEND_LAST, 101, 64);
        wire.last().frame.icrc(right -> 0x12345678 + change);
        assertThat(Captures.rules(wire.analyze()).contains(Rule.PAYLOAD_NOT_MTU))
                .isEqualTo(judged);
        assertThat(wire.finding(Rule.ICRC_MISMATCH).cause()).isEqualTo(judged ? Cause.ICRC_NOT_COMPUTED : null);
    }

    @Test
    void damageGetsBothValuesAndNoCause() {
        String[] good = new String[1];
        Finding finding = findingAfter(frame -> {
            good[0] = "0x" + HexFormat.of().formatHex(frame, frame.length - 4, frame.length);
            return ViolationCases.flip(frame, frame.length - 1, 1);
        });
        assertThat(finding.cause()).isNull();
        assertThat(finding.details()).containsEntry("expected", good[0]).containsKey("found");
    }
}
