package io.roce4j.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PacketTest {
    @ParameterizedTest
    @CsvSource({
        "0x00, RC SEND First, 12",
        "0x0B, RC WRITE Only with immediate, 32",
        "0x0E, RC READ Response Middle, 12",
        "0x12, RC Atomic Acknowledge, 24",
        "0x13, RC CmpSwap, 40",
        "0x17, RC SEND Only with invalidate, 16",
        "0x1C, RC FLUSH, 32",
        "0x1D, RC ATOMIC WRITE, 28",
        "0x29, UC WRITE Last with immediate, 16",
        "0x46, RD WRITE First, 40",
        "0x51, RD Acknowledge, 20",
        "0x55, RD RESYNC, 24",
        "0x65, UD SEND Only with immediate, 24",
        "0x81, CNP, 28",
        "0xAC, XRC READ Request, 32",
        "0xB1, XRC Acknowledge, 16",
        "0x15, opcode 0x15, 12",
        "0x2C, opcode 0x2c, 12",
        "0x60, opcode 0x60, 12"
    })
    void theTableHasTheHeadersOfEachTransport(int code, String name, int headerLength) {
        assertThat(Opcode.of(code)).hasToString(name);
        assertThat(Opcode.of(code).headerLength()).isEqualTo(headerLength);
    }

    @Test
    void fieldsStandWhereTheWireHasThem() {
        String wire = "4bf1abcd" + "c0123456" + "80fedcba" + "00000007" + "1111111100000022"
                + "0102030405060708090a0b0c00000001" + "deadbeef" + "55000000";
        PacketBuilder built = PacketBuilder.of(Operation.WRITE_ONLY_WITH_IMMEDIATE.on(Transport.RD))
                .solicited(true)
                .migrationRequest(true)
                .version(1)
                .partitionKey(0xABCD)
                .fecn(true)
                .becn(true)
                .destinationQp(0x123456)
                .ackRequest(true)
                .psn(0xFEDCBA)
                .rdeth(7)
                .deth(0x11111111, 0x22)
                .reth(0x0102030405060708L, 0x090A0B0C, 1)
                .immediate(0xDEADBEEF)
                .payload(new byte[] {0x55});
        assertThat(HexFormat.of().formatHex(built.toBytes())).isEqualTo(wire);
        assertThat(PacketBuilder.from(PacketView.of(HexFormat.of().parseHex(wire + "00000000")))
                        .toBytes())
                .isEqualTo(built.toBytes());
    }

    @Test
    void anyCompletePacketSurvivesReadingAndWriting() {
        for (int seed = 0; seed < 20_000; seed++) {
            Random random = new Random(seed);
            byte[] bytes = new byte[12 + random.nextInt(80)];
            random.nextBytes(bytes);
            bytes[0] = (byte) seed;
            PacketView view = PacketView.of(bytes);
            if (view.isComplete()) {
                clearReserved(view);
                assertThat(PacketBuilder.from(view).toBytes())
                        .as("seed %d", seed)
                        .isEqualTo(Arrays.copyOf(bytes, bytes.length - Icrc.LENGTH));
            }
        }
    }

    /** A builder writes zeros for the pad, and for what is reserved after the BTH. */
    private static void clearReserved(PacketView view) {
        ByteBuf bytes = view.buffer();
        bytes.setZero(view.payloadOffset() + view.payloadLength(), view.padCount());
        for (Header header : view.opcode().headers()) {
            int at = view.opcode().offsetOf(header);
            switch (header) {
                case RDETH, XRCETH -> bytes.setByte(at, 0);
                case DETH -> bytes.setByte(at + 4, 0);
                case FETH -> bytes.setInt(at, bytes.getInt(at) & 0x3F);
                case CNP -> bytes.setZero(at, header.length());
                default -> {}
            }
        }
    }

    @Test
    void aMissingHeaderIsNamed() {
        assertThatThrownBy(() -> PacketView.of(new byte[16]).remoteKey()).hasMessage("this RC SEND First has no RETH");
    }

    @Test
    void creditAndTimerCodesAreLinuxsTables() {
        assertThat(IntStream.range(0, 31).map(Syndrome::credits))
                .containsExactly(
                        0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048,
                        3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768);
        assertThat(IntStream.of(0, 5, 7, 8, 100, 1_000_000).map(Syndrome::ack).map(Syndrome::credits))
                .containsExactly(0, 4, 6, 8, 96, 32768);
        assertThat(IntStream.of(0, 1, 5, 12, 25, 31).mapToLong(code -> Syndrome.rnrDelayNanos(code) / 1000))
                .containsExactly(655_360L, 10L, 60L, 640L, 61_440L, 491_520L);
    }

    @Test
    void psnsWrapWithHalfTheSpaceBehind() {
        assertThat(Psn.add(0xFFFFFF, 1)).isZero();
        assertThat(Psn.distance(0xFFFFFF, 0x7FFFFE)).isEqualTo(0x7FFFFF);
        assertThat(Psn.distance(0xFFFFFF, 0x7FFFFF)).isEqualTo(-0x800000);
        assertThat(List.of(
                        Mtu.packets(0, 256), Mtu.packets(256, 256), Mtu.packets(257, 256), Mtu.packets(1L << 31, 256)))
                .containsExactly(1, 1, 2, 1 << 23);
    }
}
