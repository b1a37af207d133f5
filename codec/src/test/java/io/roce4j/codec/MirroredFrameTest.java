package io.roce4j.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.capture.LinkType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What switches wrap frames in, and native InfiniBand. */
class MirroredFrameTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final String WRITE = HEX.formatHex(FrameBuilder.between("192.0.2.1", "192.0.2.2")
            .build(PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC)).payload(new byte[256])));
    private static final String FIRST_128_BYTES = WRITE.substring(0, 256);
    private static final String SFLOW = udp(
            6343,
            "00000005" + "00000001c6336401" + "00".repeat(12) + "00000004"
                    + record(2, "00".repeat(12))
                    + record(
                            1,
                            "00".repeat(8) + "00001000" + "00".repeat(20) + record(1001, "00".repeat(16))
                                    + raw(1, FIRST_128_BYTES))
                    + record(1, "00".repeat(32) + record(1001, "00".repeat(16)))
                    + record(
                            3,
                            "00".repeat(12) + "00000200" + "00".repeat(28)
                                    + raw(11, FIRST_128_BYTES.substring(28, 188))));
    private static final String INFINIBAND_ACK =
            "f002000c00070012" + "1140ffff0000002900000001" + "1f000001" + "00000000" + "0000";

    private final FrameView view = new FrameView();

    private static String record(int type, String body) {
        return "%08x%08x".formatted(type, body.length() / 2) + body;
    }

    private static String raw(int protocol, String bytes) {
        return record(
                1, "%08x%08x00000004%08x".formatted(protocol, WRITE.length() / 2 + 4, bytes.length() / 2) + bytes);
    }

    /** The carrier has a VLAN tag, which is not the mirrored frame's. */
    private static String ip(int protocol, String payload) {
        return "020000000002020000000001" + "8100e005" + "0800"
                + "4500%04x0000000040%02x0000c6336401c6336402".formatted(20 + payload.length() / 2, protocol) + payload;
    }

    private static String udp(int port, String payload) {
        return ip(17, "c000%04x%04x0000".formatted(port, 8 + payload.length() / 2) + payload);
    }

    private Content wrap(LinkType link, byte[] frame) {
        return view.wrap(link, Unpooled.wrappedBuffer(frame), 0, frame.length, frame.length);
    }

    private Content wrap(String hex) {
        return wrap(LinkType.ETHERNET, HEX.parseHex(hex));
    }

    @Test
    void anNvidiaMirrorMayShortenTheFrame() {
        assertThat(wrap(ip(47, "00008949" + "00".repeat(22) + FIRST_128_BYTES))).isEqualTo(Content.ROCE_V2);
        assertThat(view.frameLengthAgrees()).isTrue();
        assertThat(List.of(view.transportLength(), view.capturedTransportLength(), view.vlanId()))
                .containsExactly(288, 86, -1);
    }

    @Test
    void stepsThroughTheSampledFramesOfADatagram() {
        List<Object> seen = new ArrayList<>(List.of(wrap(SFLOW), view.samplingRate(), view.capturedTransportLength()));
        seen.addAll(List.of(view.nextSample(), view.samplingRate(), view.capturedTransportLength(), view.sourceMac()));
        assertThat(seen).containsExactly(Content.ROCE_V2, 4096, 86, Content.ROCE_V2, 512, 52, -1L);
        assertThat(view.frameLengthAgrees()).isTrue();
        assertThat(view.hasNextSample()).isFalse();
        wrap(SFLOW);
        wrap(WRITE);
        assertThat(view.hasNextSample()).isFalse();
        assertThat(view.samplingRate()).isOne();
    }

    @Test
    void anSflowAgentNeedsNoAddress() {
        String samples = record(1, "00".repeat(8) + "00001000" + "00".repeat(20) + raw(1, FIRST_128_BYTES));
        assertThat(wrap(udp(6343, "00000005" + "00000000" + "00".repeat(12) + "00000001" + samples)))
                .isEqualTo(Content.ROCE_V2);
    }

    @ParameterizedTest
    @CsvSource({"0, -1, 0", "1, 123400, 429496729600", "2, 1234, 1000000000", "3, -1, 0"})
    void erspanTimeGoesByItsGranularity(int granularity, long nanos, long period) {
        wrap(ip(47, "100022eb00000001" + "20000001000004d20000%04x".formatted(granularity << 1) + WRITE));
        assertThat(List.of(view.mirrorNanos(), view.mirrorPeriodNanos())).containsExactly(nanos, period);
        wrap(WRITE);
        assertThat(view.mirrorNanos()).isEqualTo(-1);
    }

    @Test
    void theTenantIsTheVni() {
        wrap(udp(4789, "08000000abcdef00" + WRITE));
        assertThat(List.of(view.tenant(), view.vlanPriority())).containsExactly(0xABCDEF, 7);
        wrap(WRITE);
        assertThat(view.tenant()).isZero();
    }

    @Test
    void checksTheIpChecksum() {
        // The header of a ConnectX's CNP, from scapy's tests.
        String header = "0200000000020200000000010800" + "45c2003c718c40004011%s0a0011010a001201";
        wrap(header.formatted("9161"));
        assertThat(view.hasBadIpChecksum()).isFalse();
        wrap(header.formatted("9162"));
        assertThat(view.hasBadIpChecksum()).isTrue();
        assertThat(view.ipChecksumAt(14)).isEqualTo(0x9161);
    }

    @Test
    void nativeInfiniBandIsAddressedByLid() {
        byte[] frame = HEX.parseHex(INFINIBAND_ACK);
        assertThat(wrap(LinkType.INFINIBAND, frame)).isEqualTo(Content.INFINIBAND);
        assertThat(List.of(view.sourceHigh(), view.sourceLow(), view.destinationLow()))
                .containsExactly(FrameView.LID_PREFIX, 18L, 12L);
        assertThat(List.of(view.transportOffset(), view.transportLength(), view.sourcePort(), view.identification()))
                .containsExactly(8, 20, -1, -1);
        int icrc = view.expectedIcrc(new Icrc());
        int vcrc = view.expectedVcrc();
        frame[0] = 0x10;
        wrap(LinkType.INFINIBAND, frame);
        assertThat(view.expectedIcrc(new Icrc())).as("on another virtual lane").isEqualTo(icrc);
        assertThat(view.expectedVcrc()).isNotEqualTo(vcrc);
    }

    @Test
    void changedBytesNeverLeadOutsideTheFrame() {
        for (int seed = 0; seed < 40_000; seed++) {
            Random random = new Random(seed);
            boolean sflow = seed % 4 != 0;
            byte[] bytes = HEX.parseHex(sflow ? SFLOW : INFINIBAND_ACK + "00".repeat(50));
            for (int changes = random.nextInt(6); changes > 0; changes--) {
                bytes[random.nextInt(bytes.length)] = (byte) (random.nextBoolean() ? random.nextInt() : -1);
            }
            byte[] frame = random.nextBoolean() ? bytes : Arrays.copyOf(bytes, random.nextInt(bytes.length));
            try {
                Content content = wrap(sflow ? LinkType.ETHERNET : LinkType.INFINIBAND, frame);
                for (; content != null; content = view.hasNextSample() ? view.nextSample() : null) {
                    if (content.hasBth()) {
                        assertThat(view.capturedTransportLength()).isBetween(0, frame.length - view.transportOffset());
                    }
                }
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
    }
}
