package io.roce4j.codec;

import static io.roce4j.codec.Operation.SEND_ONLY;
import static io.roce4j.codec.Transport.RC;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.LinkType;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IcrcTest {
    private static final int IP = 14;
    private static final int BTH_V4 = IP + 28;
    private static final int BTH_V6 = IP + 48;

    private static PacketBuilder send(int bytes) {
        byte[] payload = new byte[bytes];
        new Random(bytes).nextBytes(payload);
        return PacketBuilder.of(SEND_ONLY.on(RC)).destinationQp(17).psn(5).payload(payload);
    }

    private static boolean isGood(byte[] frame, int bth) {
        ByteBuf buffer = Unpooled.wrappedBuffer(frame);
        return new Icrc().compute(buffer, IP, bth, frame.length - bth) == buffer.getIntLE(frame.length - 4);
    }

    /** The definition, without any of the tricks. */
    private static int byDefinition(byte[] frame) {
        byte[] covered = Arrays.copyOfRange(frame, IP - 8, frame.length - 4);
        for (int masked : new int[] {0, 1, 2, 3, 4, 5, 6, 7, 9, 16, 18, 19, 34, 35, 40}) {
            covered[masked] = -1;
        }
        CRC32 crc = new CRC32();
        crc.update(covered);
        return (int) crc.getValue();
    }

    @Test
    void everyLengthAndKindOfBufferMatchesTheDefinition() {
        Icrc icrc = new Icrc();
        ByteBuf direct = Unpooled.directBuffer(2048);
        for (int size = 0; size < 1100; size++) {
            byte[] frame = FrameBuilder.between("192.0.2.1", "192.0.2.2")
                    .build(send(size).padLength(0));
            int half = frame.length / 2;
            ByteBuf split =
                    Unpooled.wrappedBuffer(Arrays.copyOf(frame, half), Arrays.copyOfRange(frame, half, frame.length));
            for (ByteBuf buffer :
                    new ByteBuf[] {Unpooled.wrappedBuffer(frame), direct.clear().writeBytes(frame), split}) {
                assertThat(icrc.compute(buffer, IP, BTH_V4, frame.length - BTH_V4))
                        .as("%d bytes in %s", size, buffer)
                        .isEqualTo(byDefinition(frame));
            }
        }
        direct.release();
    }

    @ParameterizedTest
    @CsvSource({"1,3", "2,2", "3,1", "4,0"})
    void thePadIsInsideTheIcrc(int bytes, int pad) {
        byte[] frame = FrameBuilder.between("192.0.2.1", "192.0.2.2").build(send(bytes));
        PacketView packet = PacketView.of(Arrays.copyOfRange(frame, BTH_V4, frame.length));
        assertThat(packet.padCount()).isEqualTo(pad);
        assertThat(packet.payloadLength()).isEqualTo(bytes);
        assertThat(packet.length()).isEqualTo(12 + 4 + 4);
        assertThat(isGood(frame, BTH_V4)).isTrue();
        frame[frame.length - 5] ^= 1;
        assertThat(isGood(frame, BTH_V4)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "traffic class, 0, true",
        "flow label, 3, true",
        "hop limit, 7, true",
        "source address, 23, false",
        "destination address, 24, false",
        "source port, 41, false",
        "UDP checksum, 47, true"
    })
    void onlyVariantIpv6FieldsMayChangeOnTheWay(String field, int offset, boolean staysGood) {
        byte[] frame = FrameBuilder.between("2001:db8::1", "2001:db8::2").build(send(32));
        frame[IP + offset] ^= 5;
        assertThat(isGood(frame, BTH_V6)).as(field).isEqualTo(staysGood);
    }

    @Test
    void aSocketRecoversTheIdentificationAndSeesDamage() {
        DatagramIcrc socket =
                new DatagramIcrc(new InetSocketAddress("192.0.2.1", 1), new InetSocketAddress("192.0.2.2", 4791));
        for (int size : new int[] {0, 64, 1024, 4096, 9000}) {
            int id = (size * 31 + 7) & 0xFFFF;
            byte[] frame = FrameBuilder.between("192.0.2.1", "192.0.2.2")
                    .identification(id)
                    .sourcePort(50_000)
                    .build(send(size));
            ByteBuf buffer = Unpooled.wrappedBuffer(frame);
            int length = frame.length - BTH_V4;
            assertThat(socket.sourcePort(50_000).identification(buffer, BTH_V4, length, 3))
                    .isEqualTo(id);
            assertThat(socket.identification(buffer, BTH_V4, length, id)).isEqualTo(id);
            frame[BTH_V4 + 11] ^= 1;
            assertThat(socket.identification(buffer, BTH_V4, length, 0)).isEqualTo(DatagramIcrc.NO_MATCH);
        }
    }

    @Test
    void aSocketOnIpv6AppendsWhatTheWholeFrameHas() {
        byte[] frame = FrameBuilder.between("2001:db8::1", "2001:db8::2").build(send(700));
        ByteBuf datagram = Unpooled.buffer();
        send(700).writeTo(datagram);
        new DatagramIcrc(new InetSocketAddress("2001:db8::1", 0xC000), new InetSocketAddress("2001:db8::2", 4791))
                .append(datagram, 0, 0);
        assertThat(datagram).isEqualTo(Unpooled.wrappedBuffer(frame, BTH_V6, frame.length - BTH_V6));
    }

    @Test
    void aRunIsRightUnlessAnyOfItsPacketsIsWrong() {
        IcrcRun run = new IcrcRun();
        FrameView view = new FrameView();
        for (int wrong = -7; wrong < 200; wrong += 7) {
            for (int i = 0; i < 200; i++) {
                FrameBuilder path = i % 3 == 0
                        ? FrameBuilder.between("2001:db8::1", "2001:db8::2")
                        : FrameBuilder.between("192.0.2.1", "192.0.2.2");
                byte[] frame = (i % 9 == 0 ? path.roceV1() : path).build(send(i * 5));
                frame[frame.length - 6] ^= (byte) (i == wrong ? 1 : 0);
                view.wrap(LinkType.ETHERNET, Unpooled.wrappedBuffer(frame), 0, frame.length, frame.length);
                assertThat(run.add(view)).isTrue();
            }
            assertThat(run.check()).as("with packet %d wrong", wrong).isEqualTo(wrong < 0);
        }
        assertThat(run.check()).isTrue();
    }
}
