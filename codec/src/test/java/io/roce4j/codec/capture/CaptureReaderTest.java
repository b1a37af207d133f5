package io.roce4j.codec.capture;

import static io.roce4j.codec.capture.CaptureBytes.read;
import static io.roce4j.codec.capture.CaptureBytes.resolution;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.roce4j.codec.capture.CaptureBytes.Seen;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CaptureReaderTest {
    private static final int MICROS = 0xA1B2C3D4;
    private static final int NANOS = 0xA1B23C4D;
    private static final byte[] FRAME = {1, 2, 3, 4, 5};

    private static CaptureBytes pcap() {
        return new CaptureBytes().pcap(LITTLE_ENDIAN, MICROS, 1);
    }

    private static CaptureBytes pcapng() {
        return new CaptureBytes().section(LITTLE_ENDIAN).describeInterface(1, 0);
    }

    @Test
    void readsPcapInBothByteOrdersAndKeepsNineDigits() throws IOException {
        for (ByteOrder order : List.of(LITTLE_ENDIAN, BIG_ENDIAN)) {
            assertThat(read(new CaptureBytes()
                            .pcap(order, NANOS, 276)
                            .record(0xF0000000, 123456789, 60, FRAME)
                            .bytes()))
                    .containsExactly(new Seen(4026531840_123456789L, 0, LinkType.LINUX_SLL2, 60, "0102030405"));
            assertThat(read(new CaptureBytes()
                            .pcap(order, MICROS, 0x24000001)
                            .record(7, 123456, 5, FRAME)
                            .bytes()))
                    .containsExactly(new Seen(7_123456000L, 0, LinkType.ETHERNET, 5, "0102030405"));
        }
    }

    @Test
    void readsSectionsWhoseInterfacesDifferInLinkTypeSnapLengthAndClock() throws IOException {
        CaptureBytes file = new CaptureBytes()
                .section(LITTLE_ENDIAN)
                .describeInterface(1, 262144)
                .describeInterface(276, 5, resolution(9))
                .packet(1, 1_700_000_000_123_456_789L, 90, FRAME)
                .block(0x7777, 1, 2, 3)
                .packet(0, 5, 5, FRAME)
                .section(BIG_ENDIAN)
                .describeInterface(101, 4, (short) 14, (short) 8, 100L)
                .block(2, (short) 0, (short) 0, 0, 7, 4, 4, 0x0A0B0C0D)
                .block(3, 9, 0x01020304);
        assertThat(read(file.bytes()))
                .containsExactly(
                        new Seen(1_700_000_000_123_456_789L, 1, LinkType.LINUX_SLL2, 90, "0102030405"),
                        new Seen(5000, 0, LinkType.ETHERNET, 5, "0102030405"),
                        new Seen(100_000_007_000L, 2, LinkType.RAW, 4, "0a0b0c0d"),
                        new Seen(100_000_007_000L, 2, LinkType.RAW, 9, "01020304"));
    }

    @ParameterizedTest
    @CsvSource({
        "0, 3, 3000000000",
        "3, 1500, 1500000000",
        "12, 1500000000999, 1500000000",
        "0x8A, 1536, 1500000000",
        "0xA0, 0x6553F10080000000, 1700000000500000000",
        "0x80, 2, 2000000000"
    })
    void convertsEveryTimeResolution(int option, long ticks, long nanos) throws IOException {
        CaptureBytes file = new CaptureBytes().section(BIG_ENDIAN).describeInterface(1, 0, resolution(option));
        assertThat(read(file.packet(0, ticks, 5, FRAME).bytes()).get(0).nanos()).isEqualTo(nanos);
    }

    @Test
    void countsDropsOnceThoughPacketsAndStatisticsBothReportThem() throws IOException {
        CaptureBytes file = pcapng().describeInterface(1, 0)
                .packet(0, 0, 5, FRAME, (short) 4, (short) 8, 3L)
                .packet(1, 0, 5, FRAME, (short) 4, (short) 8, 100L)
                .block(5, 0, 0, 0, (short) 5, (short) 8, 4L)
                .block(5, 0, 0, 0, (short) 5, (short) 8, 7L, (short) 7, (short) 8, 2L);
        try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(file.bytes()), "test")) {
            assertThat(reader.next()).isTrue();
            assertThat(reader.droppedFrames()).isEqualTo(3);
            assertThat(List.of(reader.next(), reader.next())).containsExactly(true, false);
            assertThat(reader.droppedFrames()).isEqualTo(109);
        }
    }

    @Test
    void aFileCutAtAnyByteGivesItsWholeFramesAndTheOffset() {
        for (boolean classic : List.of(true, false)) {
            CaptureBytes file = classic ? pcap() : pcapng();
            List<Integer> ends = new ArrayList<>(List.of(file.size()));
            for (int i = 0; i < 3; i++) {
                ends.add((classic ? file.record(i, 0, 5, FRAME) : file.packet(0, i, 5, FRAME)).size());
            }
            for (int cut = ends.get(0); cut <= file.size(); cut++) {
                InputStream part = new ByteArrayInputStream(file.bytes(), 0, cut);
                List<Seen> frames = new ArrayList<>();
                DamagedCaptureException damage =
                        catchThrowableOfType(DamagedCaptureException.class, () -> read(part, frames));
                int whole = ends.get(frames.size());
                assertThat(cut - whole).isBetween(0, ends.get(1) - ends.get(0) - 1);
                assertThat(damage == null ? cut : damage.offset()).isEqualTo(whole);
            }
        }
    }

    @Test
    void namesEachKindOfDamage() {
        assertDamage(pcap().raw(0, 0, 0x7FFFFFFF, 9), "at byte 24, a frame claims 2147483647 bytes");
        assertDamage(pcap().raw(new byte[64]), "zeros");
        assertDamage(pcap().pcap(LITTLE_ENDIAN, MICROS, 1), "another pcap file starts");
        assertDamage(pcapng().raw(6, 1 << 25, 0), "at byte 48, a block claims 33554432 bytes");
        assertDamage(pcapng().raw(6, 12, 16), "starts with the length 12 and ends with 16");
        assertDamage(pcapng().packet(1, 0, 5, FRAME), "interface 1, which is not described");
        assertDamage(pcapng().block(6, 0, 0, 0, 100, 100), "too short for what it declares");
        assertDamage(pcapng().describeInterface(1, 0, resolution(20)), "time resolution");
    }

    private static void assertDamage(CaptureBytes file, String words) {
        assertThatThrownBy(() -> read(file.bytes()))
                .isInstanceOf(DamagedCaptureException.class)
                .hasMessageContaining(words);
    }

    @Test
    void saysWhatOtherFilesSeemToBe() throws IOException {
        assertForeign(new byte[0], "it is empty");
        assertForeign("12:00:01 IP a > b: UDP\n".getBytes(UTF_8), "text; tcpdump writes a capture only when given -w");
        assertForeign("02 00 ".repeat(20).getBytes(UTF_8), "dissect --hex");
        assertForeign(HexFormat.of().parseHex("504b03040000"), "zip archive");
        assertForeign(new byte[] {0, 1, 2, 3, 4}, "binary data that starts with 00 01 02 03 04");
        assertForeign(gzip(new byte[] {'h', 'i'}), "once decompressed, it seems to be text");
    }

    private static void assertForeign(byte[] file, String words) {
        assertThatThrownBy(() -> read(file))
                .isInstanceOf(NotACaptureException.class)
                .hasMessageContaining(words);
    }

    private static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain);
        }
        return packed.toByteArray();
    }

    @Test
    void readsEveryGzipMemberFromAPipe() throws IOException {
        byte[] plain = pcap().record(1, 0, 5, FRAME).record(2, 0, 5, FRAME).bytes();
        InputStream pipe = new SequenceInputStream(
                new ByteArrayInputStream(gzip(Arrays.copyOf(plain, 45))),
                new ByteArrayInputStream(gzip(Arrays.copyOfRange(plain, 45, plain.length))));
        assertThat(read(pipe, new ArrayList<>())).hasSize(2);
    }

    @Test
    void deliversAFrameFromAPipeWithoutWaitingForTheNext() throws IOException {
        for (CaptureBytes file : List.of(pcap().record(1, 0, 5, FRAME), pcapng().packet(0, 0, 5, FRAME))) {
            InputStream silence = new InputStream() {
                @Override
                public int read() {
                    throw new AssertionError("this read would wait");
                }
            };
            CaptureReader reader = CaptureReader.open(
                    new SequenceInputStream(new ByteArrayInputStream(file.bytes()), silence), "pipe");
            assertThat(reader.next()).isTrue();
            assertThat(reader.hasBufferedFrame()).isFalse();
        }
    }

    @Test
    void readsBeyondFourGibibytesWithoutAllocatingAndPlacesDamageThere() throws IOException {
        CaptureBytes chunk = pcap();
        IntStream.range(0, 1024).forEach(i -> chunk.record(i, 0, 4096, new byte[4096]));
        byte[] bytes = chunk.bytes();
        List<InputStream> parts = new ArrayList<>(List.of(new ByteArrayInputStream(bytes, 0, 24)));
        IntStream.range(0, 1030).forEach(i -> parts.add(new ByteArrayInputStream(bytes, 24, bytes.length - 24)));
        parts.add(new ByteArrayInputStream(bytes, 24, 100));
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (CaptureReader reader =
                CaptureReader.open(new SequenceInputStream(Collections.enumeration(parts)), "large")) {
            long before = threads.getCurrentThreadAllocatedBytes();
            int frames = 0;
            while (frames < 1030 * 1024 && reader.next()) {
                frames++;
            }
            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(frames);
            assertThat(catchThrowableOfType(DamagedCaptureException.class, reader::next)
                            .offset())
                    .isEqualTo(24 + 1030L * 1024 * 4112)
                    .isGreaterThan(1L << 32);
        }
    }
}
