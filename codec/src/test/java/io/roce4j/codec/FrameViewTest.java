package io.roce4j.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.capture.LinkType;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;

class FrameViewTest {
    private static final String MACS = "020000000002020000000001";
    private static final String ADDRESSES = "c0000201c0000202";
    private static final PacketBuilder SEND = PacketBuilder.of(Operation.SEND_ONLY.on(Transport.RC));

    private final FrameView view = new FrameView();

    private Content wrap(byte[] frame) {
        return view.wrap(LinkType.ETHERNET, Unpooled.wrappedBuffer(frame), 0, frame.length, frame.length);
    }

    private Content wrap(String hex) {
        return wrap(HexFormat.of().parseHex(hex));
    }

    @ParameterizedTest
    @CsvFileSource(resources = "/encapsulations.csv")
    void findsThePacketThatScapyWrapped(String name, int link, String hex) {
        ByteBuf buffer = Unpooled.wrappedBuffer(HexFormat.of().parseHex("ffffff" + hex));
        int length = hex.length() / 2;
        assertThat(view.wrap(LinkType.of(link), buffer, 3, length, length)).isEqualTo(Content.ROCE_V2);
        assertThat(view.sourceLow()).isEqualTo(0xFFFF_C0000201L);
        assertThat(view.destinationLow()).isEqualTo(0xFFFF_C0000202L);
        assertThat(new int[] {view.sourcePort(), view.trafficClass(), view.hopLimit(), view.identification()})
                .containsExactly(50000, 0x6A, 63, 0x1234);
        assertThat(view.vlanPriority()).isEqualTo(name.equals("vlan") || name.equals("qinq") ? 3 : -1);
        assertThat(view.udpLengthAgrees() && view.frameLengthAgrees() && !view.hasIpOptions())
                .isTrue();
        assertThat(view.capturedTransportLength()).isEqualTo(20);
        assertThat(new Icrc().compute(buffer, view.networkOffset(), view.transportOffset(), view.transportLength()))
                .isEqualTo(buffer.getIntLE(view.transportOffset() + 16));

        int throughBth = view.transportOffset() + 12 - 3;
        for (int snap = 0; snap < length; snap++) {
            assertThat(view.wrap(LinkType.of(link), buffer.slice(3, snap), 0, snap, length))
                    .as("snap length %d", snap)
                    .isEqualTo(snap < throughBth ? Content.CUT_SHORT : Content.ROCE_V2);
        }
    }

    @ParameterizedTest
    @CsvFileSource(resources = "/encapsulations.csv")
    void changedBytesNeverLeadOutsideTheFrame(String name, int link, String hex) {
        for (int seed = 0; seed < 3000; seed++) {
            Random random = new Random(seed);
            byte[] bytes = HexFormat.of().parseHex(hex);
            for (int changes = 1 + random.nextInt(4); changes > 0; changes--) {
                bytes[random.nextInt(bytes.length)] = (byte) (random.nextBoolean() ? random.nextInt() : 0);
            }
            byte[] frame = random.nextBoolean() ? bytes : Arrays.copyOf(bytes, random.nextInt(bytes.length));
            try {
                if (view.wrap(LinkType.of(link), Unpooled.wrappedBuffer(frame), 0, frame.length, bytes.length)
                        .isRoce()) {
                    view.pathTag();
                    assertThat(view.capturedTransportLength())
                            .isBetween(Math.min(12, view.transportLength()), frame.length - view.transportOffset());
                }
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError(name + ", seed " + seed, e);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "08060001, ARP",
        "88cc0000, LLDP",
        "12340000, OTHER_ETHERNET",
        "08004500001c0000000040060000" + ADDRESSES + "0000000000000000, TCP",
        "08004500001c0000000040010000" + ADDRESSES + "0000000000000000, ICMP",
        "08004500001c0000000040110000" + ADDRESSES + "12b7003500080000, OTHER_UDP",
        "08004500001c0000200040110000" + ADDRESSES + "c00012b700ff0000, IP_FRAGMENT",
        "08004400001c0000000040110000" + ADDRESSES + "c00012b700080000, MALFORMED",
        "0800450000, MALFORMED"
    })
    void namesWhatIsNotRoce(String afterAddresses, Content expected) {
        assertThat(wrap(MACS + afterAddresses)).isEqualTo(expected);
    }

    @Test
    void readsPauseQuanta() {
        assertThat(wrap(MACS + "880801010009" + "0000" + "0001" + "0002" + "ffff" + "0000".repeat(4)))
                .isEqualTo(Content.PFC);
        assertThat(IntStream.range(0, 8).map(view::pauseQuanta)).containsExactly(0, -1, -1, 0xFFFF, -1, -1, -1, -1);
        assertThat(wrap(MACS + "880800010123")).isEqualTo(Content.PAUSE);
        assertThat(view.pauseQuanta(5)).isEqualTo(0x123);
        assertThat(view.sourceMac()).isEqualTo(0x020000000001L);
    }

    @Test
    void readsIpv6AndTheGrh() {
        FrameBuilder path = FrameBuilder.between("2001:db8::1", "2001:db8:1::2")
                .trafficClass(0x6B)
                .hopLimit(9);
        assertThat(wrap(path.build(SEND))).isEqualTo(Content.ROCE_V2);
        assertThat(new long[] {view.sourceHigh(), view.sourceLow(), view.destinationHigh(), view.destinationLow()})
                .containsExactly(0x20010db8_00000000L, 1, 0x20010db8_00010000L, 2);
        assertThat(wrap(path.roceV1().build(SEND))).isEqualTo(Content.ROCE_V1);
        assertThat(new int[] {
                    view.trafficClass(),
                    view.hopLimit(),
                    view.sourcePort(),
                    view.transportOffset(),
                    view.transportLength()
                })
                .containsExactly(0x6B, 9, -1, 54, 16);
    }

    @Test
    void stepsOverIpOptionsAndExtensionHeaders() {
        String udp = "c00012b700180000" + "00".repeat(16);
        assertThat(wrap(MACS + "0800460000300000400040110000" + ADDRESSES + "01010100" + udp))
                .isEqualTo(Content.ROCE_V2);
        assertThat(view.hasIpOptions()).isTrue();
        assertThat(wrap(MACS + "86dd6000000000203c40" + "00".repeat(32) + "1100010400000000" + udp))
                .isEqualTo(Content.ROCE_V2);
        assertThat(view.hasIpOptions()).isTrue();
        assertThat(view.transportOffset()).isEqualTo(14 + 40 + 8 + 8);
    }

    @Test
    void saysWhichLengthsDisagree() {
        byte[] frame = FrameBuilder.between("192.0.2.1", "192.0.2.2").build(SEND);
        wrap(Arrays.copyOf(frame, frame.length - 1));
        assertThat(new boolean[] {view.udpLengthAgrees(), view.frameLengthAgrees()})
                .containsExactly(true, false);
        frame[39] -= 4;
        wrap(frame);
        assertThat(new boolean[] {view.udpLengthAgrees(), view.frameLengthAgrees()})
                .containsExactly(false, true);
        assertThat(view.transportLength()).isEqualTo(12);
    }

    @Test
    void opensFourTunnelsAndNoMore() {
        String packet = HexFormat.of()
                .formatHex(FrameBuilder.between("192.0.2.1", "192.0.2.2").build(SEND));
        for (int depth = 1; depth <= 5; depth++) {
            packet = MACS + "08004500%04x00000000402f0000".formatted(24 + packet.length() / 2) + ADDRESSES + "00006558"
                    + packet;
            assertThat(wrap(packet)).isEqualTo(depth <= 4 ? Content.ROCE_V2 : Content.TUNNEL_TOO_DEEP);
        }
    }

    @Test
    void thePathTagFollowsThePlaceAndNotThePacket() {
        FrameBuilder path = FrameBuilder.between("192.0.2.1", "192.0.2.2");
        int first = mirroredTag(path.build(SEND), 1, 100);
        assertThat(mirroredTag(path.identification(7).build(SEND), 1, 101)).isEqualTo(first);
        assertThat(mirroredTag(path.build(SEND), 2, 100)).isNotEqualTo(first);
        assertThat(mirroredTag(path.macs(5, 6).build(SEND), 1, 100)).isNotEqualTo(first);
    }

    private int mirroredTag(byte[] frame, int session, int sequence) {
        wrap(MACS
                + "08004500%04x%04x0000402f0000".formatted(36 + frame.length, sequence)
                + ADDRESSES
                + "100088be%08x1000%04x00000000".formatted(sequence, session)
                + HexFormat.of().formatHex(frame));
        return view.pathTag();
    }
}
