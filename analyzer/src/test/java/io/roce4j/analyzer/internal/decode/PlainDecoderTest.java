package io.roce4j.analyzer.internal.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.FrameBatch;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The short cut must give what the general decoder gives, which other tests hold against tshark and real captures. */
class PlainDecoderTest {
    private static final int[] SIZES = {0, 1, 2, 3, 4, 8, 128, 255, 256, 256, 768, 1024, 1024, 4096, 4100, 8192};
    private static final int[] QPS = {0, 1, 2, 17, 17, 17, 17, 17, 0xFFFFFE, 0xFFFFFF};

    /** Writes down all that the tracking stage may read of each packet. */
    private static final class Transcript implements FrameSink {
        final List<List<Object>> packets = new ArrayList<>();
        int plain;

        @Override
        public void onPlainPackets(PlainPackets run, int from, int to) {
            plain += (to - from) / PlainPackets.STEP;
            FrameSink.super.onPlainPackets(run, from, to);
        }

        @Override
        public void onPacket(Packet p) {
            boolean reth = p.is(Headers.EXTENDED) && p.opcode().has(Header.RETH);
            packets.add(List.of(
                    List.of(p.frame, p.time, p.code, p.psn, p.length, p.icrc, p.ipId, p.place, p.flags),
                    List.of(Address.sourceOf(p), Address.destinationOf(p), p.sourcePort, p.destinationQp, p.sourceQp),
                    List.of(p.payloadLength, p.word, p.dmaLength, reth ? p.address : 0, reth ? p.remoteKey : 0),
                    String.valueOf(p.broken)));
        }
    }

    @Test
    void agreesOnPacketsAtTheEdgeOfEveryRule() throws IOException {
        int plain = 0;
        int seeds = Integer.getInteger("roce4j.seeds", 1000);
        for (int seed = 0; seed < seeds; seed++) {
            Random random = new Random(seed * 7919L);
            List<StoredFrame> frames = new ArrayList<>();
            for (int i = 0; i < 200; i++) {
                frames.add(disturbed(LinkType.ETHERNET, frame(random), random));
            }
            plain += countPlain(frames, "seed " + seed);
        }
        assertThat(plain).isGreaterThan(seeds * 10);
    }

    @Test
    void agreesBehindEveryLinkLayerAndTunnel() throws IOException {
        Path table = Path.of(System.getProperty("roce4j.root"), "codec/src/test/resources/encapsulations.csv");
        for (String line : Files.readAllLines(table)) {
            if (!line.startsWith("#")) {
                String[] cells = line.split(",");
                LinkType linkType = LinkType.of(Integer.parseInt(cells[1]));
                byte[] bytes = HexFormat.of().parseHex(cells[2]);
                Random random = new Random(1);
                List<StoredFrame> frames = new ArrayList<>();
                for (int i = 0; i < 3000; i++) {
                    frames.add(disturbed(linkType, bytes.clone(), random));
                }
                FrameView view = new FrameView();
                boolean bare = view.wrap(StoredFrame.of(linkType, 0, Unpooled.wrappedBuffer(bytes)))
                                == FrameView.Content.ROCE_V2
                        && !view.hasIpOptions();
                assertThat(countPlain(frames, cells[0]) > 1000).as(cells[0]).isEqualTo(bare);
            }
        }
    }

    @Test
    void aWrongBitShowsWhereverInARunItIs() throws IOException {
        byte[] good = FrameBuilder.between("192.0.2.1", "192.0.2.2")
                .build(PacketBuilder.of(Opcode.of(4)).destinationQp(17).payload(new byte[16]));
        int payloadStart = good.length - 20;
        for (int bit = 0; bit < 20 * Byte.SIZE; bit++) {
            byte[] bad = good.clone();
            bad[payloadStart + bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
            // The same fault in any choice of five packets, which must not cancel out.
            for (int choice = 0; choice < 32; choice++) {
                List<StoredFrame> frames = new ArrayList<>();
                for (int i = 0; i < 5; i++) {
                    byte[] bytes = ((choice >> i) & 1) == 0 ? good : bad;
                    frames.add(StoredFrame.of(LinkType.ETHERNET, i, Unpooled.wrappedBuffer(bytes)));
                }
                assertThat(countPlain(frames, "bit " + bit)).isEqualTo(choice == 0 ? 5 : 0);
            }
        }
    }

    private static byte[] frame(Random random) {
        Opcode opcode = Opcode.of(random.nextInt(10) == 0 ? random.nextInt(256) : random.nextInt(0x18));
        int size = opcode.isSegmented() || random.nextInt(8) == 0 ? SIZES[random.nextInt(SIZES.length)] : 0;
        long[] lengths = {size, size, size + 1, size - 1, 1L << 20, 1L << 31, (1L << 31) + 1};
        byte[] payload = new byte[size];
        random.nextBytes(payload);
        FrameBuilder frame = random.nextBoolean()
                ? FrameBuilder.between("192.0.2.1", "192.0.2.200").identification(random.nextInt(1 << 16))
                : FrameBuilder.between("2001:db8::1", "fe80::2").flowLabel(random.nextInt(1 << 20));
        if (random.nextBoolean()) {
            frame.vlan(random.nextInt(4096), random.nextInt(8));
        }
        return frame.trafficClass(random.nextInt(256))
                .hopLimit(random.nextInt(256))
                .sourcePort(random.nextInt(1 << 16))
                .build(PacketBuilder.of(opcode)
                        .destinationQp(QPS[random.nextInt(QPS.length)])
                        .partitionKey(random.nextInt(10) == 0 ? 0x8000 : 1 << random.nextInt(15))
                        .psn(random.nextInt(1 << 24))
                        .reth(random.nextLong(), random.nextInt(), Math.max(0, lengths[random.nextInt(lengths.length)]))
                        .aeth(random.nextInt(48), random.nextInt(1 << 24))
                        .immediate(random.nextInt())
                        .ieth(random.nextInt())
                        .payload(payload));
    }

    /** Flips a bit in the headers or the pad and mostly mends the ICRC, or cuts the frame, or leaves it as it is. */
    private static StoredFrame disturbed(LinkType linkType, byte[] bytes, Random random) {
        ByteBuf frame = Unpooled.wrappedBuffer(bytes);
        if (random.nextInt(3) == 0) {
            int at = random.nextInt(8) == 0
                    ? bytes.length - 5 - random.nextInt(3)
                    : random.nextInt(Math.min(bytes.length, 130));
            bytes[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
            FrameView view = new FrameView();
            if (random.nextInt(100) != 0
                    && view.wrap(linkType, frame, 0, bytes.length, bytes.length).isRoce()
                    && view.capturedTransportLength() == view.transportLength()
                    && view.transportLength() >= 16) {
                int icrc =
                        new Icrc().compute(frame, view.networkOffset(), view.transportOffset(), view.transportLength());
                frame.setIntLE(view.transportOffset() + view.transportLength() - Icrc.LENGTH, icrc);
            }
        }
        int captured = random.nextInt(5) == 0 ? Math.min(bytes.length, 30 + random.nextInt(100)) : bytes.length;
        return new StoredFrame(frame, 0, captured, bytes.length, random.nextInt(1 << 30), random.nextInt(2), linkType);
    }

    /** Decodes frames both ways, and returns how many took the short one. */
    private static int countPlain(List<StoredFrame> frames, String name) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (CaptureWriter writer = CaptureWriter.pcapng(file)) {
            for (StoredFrame frame : frames) {
                writer.write(frame);
            }
        }
        Transcript general = new Transcript();
        Transcript batched = new Transcript();
        PacketDecoder generalDecoder = new PacketDecoder();
        BatchDecoder batchDecoder = new BatchDecoder();
        FrameBatch batch = new FrameBatch();
        DecodedBatch decoded = new DecodedBatch();
        long number = 1;
        try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(file.toByteArray()), name)) {
            while (reader.read(batch)) {
                batchDecoder.decode(batch, number, decoded);
                decoded.replay(batched);
                for (int i = 0; i < batch.size(); i++) {
                    StoredFrame original = frames.get((int) number - 1);
                    assertThat(ByteBufUtil.equals(
                                    batch.select(i).buffer(),
                                    batch.offset(),
                                    original.buffer(),
                                    0,
                                    original.capturedLength()))
                            .as("%s: frame %d is as it was", name, number)
                            .isTrue();
                    generalDecoder.decode(batch, number++, general);
                }
            }
        }
        assertThat(number - 1).isEqualTo(frames.size());
        assertThat(batched.packets).as(name).isEqualTo(general.packets);
        return batched.plain;
    }
}
