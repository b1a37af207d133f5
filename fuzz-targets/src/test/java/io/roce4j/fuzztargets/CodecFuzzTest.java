package io.roce4j.fuzztargets;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import java.util.Arrays;
import java.util.List;

/** The views stay inside any frame, and the builders write back what the views read. */
class CodecFuzzTest {
    private static final List<LinkType> LINKS = List.of(
            LinkType.ETHERNET,
            LinkType.RAW,
            LinkType.LINUX_SLL,
            LinkType.LINUX_SLL2,
            LinkType.NULL,
            LinkType.LOOP,
            LinkType.IPV4,
            LinkType.IPV6);

    /** The first byte chooses the link type and how much of the frame the capture lacks. */
    @FuzzTest
    void decode(byte[] input) {
        if (input.length == 0) {
            return;
        }
        int captured = input.length - 1;
        ByteBuf buffer = Unpooled.wrappedBuffer(input);
        FrameView frame = new FrameView();
        FrameView.Content content =
                frame.wrap(LINKS.get(input[0] & 7), buffer, 1, captured, captured + (input[0] & 0xF8));
        for (int layer = 0; layer < frame.layerCount(); layer++) {
            assertThat(frame.layerOffset(layer)).isBetween(1, input.length);
        }
        if (!content.isRoce()) {
            return;
        }
        int length = frame.capturedTransportLength();
        assertThat(length).isBetween(0, Math.min(frame.transportLength(), input.length - frame.transportOffset()));
        assertThat(frame.hopLimit()).isBetween(0, 255);
        assertThat(frame.trafficClass()).isBetween(0, 255);
        assertThat(frame.sourcePort()).isBetween(-1, 0xFFFF);
        if (length >= PacketView.BTH_LENGTH + Icrc.LENGTH && length == frame.transportLength()) {
            icrcIgnoresCongestionBits(frame, input);
            packet(new PacketView().wrap(buffer, frame.transportOffset(), length));
        }
    }

    private static void icrcIgnoresCongestionBits(FrameView frame, byte[] input) {
        byte[] marked = input.clone();
        marked[frame.transportOffset() + 4] ^= (byte) 0xC0;
        assertThat(icrc(frame, marked)).isEqualTo(icrc(frame, input));
    }

    private static int icrc(FrameView frame, byte[] bytes) {
        return new Icrc()
                .compute(
                        Unpooled.wrappedBuffer(bytes),
                        frame.networkOffset(),
                        frame.transportOffset(),
                        frame.transportLength());
    }

    private static void packet(PacketView packet) {
        assertThat(packet.toString()).isNotEmpty();
        if (!packet.isComplete()) {
            return;
        }
        byte[] rebuilt = PacketBuilder.from(packet).toBytes();
        PacketView again = PacketView.of(Arrays.copyOf(rebuilt, rebuilt.length + Icrc.LENGTH));
        assertThat(again.length()).isEqualTo(packet.length());
        assertThat(Arrays.copyOf(rebuilt, PacketView.BTH_LENGTH))
                .isEqualTo(ByteBufUtil.getBytes(packet.buffer(), packet.offset(), PacketView.BTH_LENGTH));
        assertThat(again.payload()).isEqualTo(packet.payload());
        assertThat(again).hasToString(packet.toString());
        CmMessage.read(packet.buffer(), packet.payloadOffset(), packet.payloadLength())
                .ifPresent(CodecFuzzTest::message);
    }

    private static void message(CmMessage message) {
        assertThat(message.toString()).isNotEmpty();
        CmMessage copy = CmMessage.of(message.type());
        for (CmField field : message.type().fields()) {
            if (field.isNumber()) {
                assertThat(copy.set(field, message.get(field)).get(field)).isEqualTo(message.get(field));
            } else {
                assertThat(copy.setBytes(field, message.getBytes(field)).getBytes(field))
                        .isEqualTo(message.getBytes(field));
            }
        }
        assertThat(copy.serviceId()).isEqualTo(message.serviceId());
        assertThat(AddressHeader.from(copy)).isEqualTo(AddressHeader.from(message));
    }
}
