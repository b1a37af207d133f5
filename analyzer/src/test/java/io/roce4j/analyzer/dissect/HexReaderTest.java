package io.roce4j.analyzer.dissect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.netty.buffer.ByteBufUtil;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.capture.FrameSource;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class HexReaderTest {
    private static final String PACKET =
            "456a0030123440003f11a51bc0000201c0000202c35012b7001c00000400ffff00000011000000636162636400000000";
    private static final String FRAME = "0200000000020200000000010800" + PACKET;
    private static final String SPACED = FRAME.replaceAll("..", "$0 ");

    private static final String PYTHON =
            "b'\\x02\\x00\\x00\\x00\\x00\\x02\\x02\\x00\\x00\\x00\\x00\\x01\\x08\\x00Ej\\x000\\x124@\\x00?"
                    + "\\x11\\xa5\\x1b\\xc0\\x00\\x02\\x01\\xc0\\x00\\x02\\x02\\xc3P\\x12\\xb7\\x00\\x1c\\x00\\x00\\x04\\x00\\xff\\xff"
                    + "\\x00\\x00\\x00\\x11\\x00\\x00\\x00cabcd\\x00\\x00\\x00\\x00'";
    private static final String ARP =
            "ffffffffffff0200000000010806" + "0001080006040001020000000001c0000201000000000000c0000202";

    /** The frame on a 64-bit bus. The format gets the data, a time, tkeep and tlast. */
    private static String words(String format) {
        ByteBuffer bytes =
                ByteBuffer.wrap(HexFormat.of().parseHex(FRAME + "0000")).order(ByteOrder.LITTLE_ENDIAN);
        return IntStream.range(0, 8)
                .mapToObj(i ->
                        format.formatted("%016x".formatted(bytes.getLong()), 100 + 4 * i, i < 7 ? "ff" : "3f", i / 7))
                .collect(Collectors.joining("\n"));
    }

    static List<byte[]> read(String text) throws IOException {
        return HexReader.read(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)), "dump").stream()
                .map(frame -> ByteBufUtil.getBytes(frame.buffer(), frame.offset(), frame.capturedLength()))
                .toList();
    }

    private static List<String> hex(String text) throws IOException {
        return read(text).stream().map(HexFormat.of()::formatHex).toList();
    }

    static Stream<String> spellings() {
        return Stream.of(
                FRAME,
                FRAME.toUpperCase(),
                "\uFEFF\r\n  " + SPACED + "\r\n\r\n",
                SPACED.replace(' ', '\u00a0'),
                SPACED.strip().replace(' ', ':'),
                "0x" + FRAME,
                "\u001b[1;32m" + SPACED + "\u001b[0m",
                "496'h" + FRAME.replaceAll("(.{8})(?=.)", "$1_"),
                "b'" + FRAME.replaceAll("..", "\\\\x$0") + "'",
                "uint8_t frame[] = {\n"
                        + FRAME.replaceAll("..", "0x$0, ")
                                .replace("0x0", "0x")
                                .replaceAll("(0x\\w+, ){8}", "$0 /* row */\n")
                        + "\n};",
                FRAME.replaceAll(".{16}", "$0\n"),
                FRAME.replaceAll("..", "$0\n"),
                "55555555555555d5" + FRAME,
                "Sending frame 1\n# 1250 ns tb.mac TX: " + SPACED + " // a SEND\nlength 62 sent",
                "sent " + FRAME + " on port 1",
                "len 62 " + SPACED + "ok",
                "data=" + FRAME + " len=62",
                "  12.00ns INFO  cocotb.dut.m_axis  RX frame: AxiStreamFrame(tdata=bytearray(" + PYTHON
                        + "), tkeep=None)",
                "RX frame: AxiStreamFrame(tdata=bytearray(" + PYTHON.replaceAll("'$", "zz'") + "), tkeep=["
                        + "1, ".repeat(62) + "0, 0], tid=None)",
                "Write complete b'\\x01'\nGmiiFrame(data=bytearray(b'UUUUUUU\\xd5" + PYTHON.substring(2)
                        + "), error=None)",
                words("%2$d ns tdata=%1$s tkeep=%3$s tlast=%4$d"),
                words(
                        "@%2$d: m_axis_tlast = 1'b%4$d, m_axis_tdata = 64'h%1$s, m_axis_tkeep = 8'h%3$s\ntvalid=0 tdata=xx tlast=x"),
                words("%1$s %3$s %4$d").replace("\n0000000000006463 3f", "\nxxxx000000006463 3f"),
                words("%1$s %3$s %4$d a word at %2$d ns"),
                words("data: 0x%1$s keep: 0x%3$s last: %4$d").replaceAll("0x0+(?=\\w)", "0x"),
                "[  12.5] tx len=62 data=" + FRAME,
                """
                00000000: 0200 0000 0002 0200 0000 0001 0800 456a  ..............Ej
                00000010: 0030 1234 4000 3f11 a51b c000 0201 c000  .0.4@.?.........
                00000020: 0202 c350 12b7 001c 0000 0400 ffff 0000  ...P............
                00000030: 0011 0000 0063 6162 6364 0000 0000       .....cabcd....""",
                """
                00000000  02 00 00 00 00 02 02 00  00 00 00 01 08 00 45 6a  |..............Ej|
                00000010  00 30 12 34 40 00 3f 11  a5 1b c0 00 02 01 c0 00  |.0.4@.?.........|
                00000020  02 02 c3 50 12 b7 00 1c  00 00 04 00 ff ff 00 00  |...P............|
                00000030  00 11 00 00 00 63 61 62  63 64 00 00 00 00        |.....cabcd....|
                0000003e""",
                """
                [ 7.1] rxe tx: 00000000: 02 00 00 00 00 02 02 00 00 00 00 01 08 00 45 6a 00 30 12 34 40 00 3f 11 a5 1b c0 00 02 01 c0 00
                [ 7.1] rxe tx: 00000020: 02 02 c3 50 12 b7 00 1c 00 00 04 00 ff ff 00 00 00 11 00 00 00 63 61 62 63 64 00 00 00 00""");
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void readsAFrameHoweverItIsSpelled(String text) throws IOException {
        assertThat(hex(text)).containsExactly(FRAME);
        assertThat(hex(text + "\n" + text)).containsExactly(FRAME, FRAME);
    }

    @Test
    void aLogThatIsCutGivesTheFramesBeforeTheCut() throws IOException {
        String line = HexFormat.of()
                        .formatHex(
                                FrameBuilder.between("192.0.2.1", "192.0.2.2").build(new byte[12])) + "\n";
        for (int kept = 1; kept < line.length(); kept++) {
            byte[] text = (line + line + line.substring(0, kept)).getBytes(StandardCharsets.UTF_8);
            assertThat(HexReader.read(new ByteArrayInputStream(text), "log"))
                    .as("%d digits", kept)
                    .hasSizeBetween(2, 3);
        }
    }

    @Test
    void twoBusWordsOnALineAreRefused() {
        assertThatThrownBy(() -> read(words("%1$s %3$s %4$d").replaceFirst("\n", " ")))
                .hasMessageContaining("line 1: there are two words of a bus");
    }

    @Test
    void readsItsOwnOutputBack() throws IOException {
        StringWriter text = new StringWriter();
        List<Dissection> frames = Captures.dissect(Captures.sample("cm-rping"));
        for (Dissection frame : frames) {
            Printer.text(text, Set.of(Printer.Detail.BYTES)).print(frame);
        }
        assertThat(read(text.toString()))
                .containsExactlyElementsOf(
                        frames.stream().map(Dissection::bytes).toList());
    }

    @Test
    void takesBareIpPacketsGrhsTrailersAndCutFrames() throws IOException {
        String grh = "6020000000141b40" + "00000000000000000000ffff0f000002".repeat(2)
                + "1140ffff0000010900a788c00000000525f0c038";
        assertThat(hex(PACKET + "\n" + FRAME + "\ndeadbeef\n" + FRAME.substring(0, 112) + "\n" + FRAME + "\n" + grh))
                .containsExactly(
                        PACKET, FRAME + "deadbeef", FRAME.substring(0, 112), FRAME, "00".repeat(12) + "8915" + grh);
    }

    @Test
    void findsEveryFrameOnALine() throws IOException {
        String padded = ARP + "00".repeat(18) + "deadbeef";
        assertThat(hex(FRAME + padded + FRAME + "12345678" + PACKET + FRAME))
                .containsExactly(FRAME, padded, FRAME + "12345678", PACKET, FRAME);
        assertThat(hex("first=" + FRAME + " second=" + FRAME)).containsExactly(FRAME, FRAME);
        assertThatThrownBy(() -> read(FRAME + "11".repeat(80))).hasMessageContaining("line 1: the bytes 1111");
    }

    @Test
    void keepsInterleavedStreamsApartAndTheirTimes() throws IOException {
        String text = words(
                "%2$d ns port0 tdata=%1$s tkeep=%3$s tlast=%4$d\n0.%2$d5us port1 tdata=%1$s tkeep=%3$s tlast=%4$d");
        assertThat(hex(text)).containsExactly(FRAME, FRAME);
        try (FrameSource source =
                HexReader.open(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)), "log")) {
            for (int frames = 0; frames < 2; frames++) {
                assertThat(source.next()).isTrue();
                assertThat(source.timestampNanos()).isEqualTo(100);
            }
            assertThat(source.next()).isFalse();
        }
    }

    @Test
    void keepsAFrameWhoseLastWordNeverCame() throws IOException {
        String text = words("tdata=%1$s tkeep=%3$s tlast=%4$d");
        assertThat(hex(text.substring(0, text.lastIndexOf('\n')))).containsExactly(FRAME.substring(0, 112));
    }

    @Test
    void pointsAtSlips() {
        assertThatThrownBy(() -> read("tdata=00xx tkeep=3 tlast=1"))
                .hasMessageEndingWith("line 1: byte 0 of tdata is xx, yet is kept");
        assertThatThrownBy(() -> read("\nframe: " + PYTHON.substring(0, 46)))
                .hasMessageContaining("line 2")
                .hasMessageContaining("closing quote");
        assertThatThrownBy(() -> read("Frame 1: 62 bytes on wire (496 bits)")).hasMessageContaining("give tshark -x");
        assertThatThrownBy(() -> read("\n" + SPACED.replace("12 34", "12 3g")))
                .hasMessage("dump, line 2: '3g' at column 58 is not hex");
        assertThatThrownBy(() -> read(FRAME + "0")).hasMessageContaining("odd number of hex digits");
        assertThatThrownBy(() -> read("0000 02 00\n0010 02 00"))
                .hasMessageContaining("line 2: the offset is 0x10, but 0x2 bytes");
        assertThatThrownBy(() -> read(PACKET.substring(56)))
                .hasMessageContaining("line 1")
                .hasMessageContaining("a BTH alone");
        assertThatThrownBy(() -> read("nothing here")).hasMessage("dump holds no bytes in hex");
    }

    @Test
    void changedTextGivesFramesOrAMessage() {
        List<String> texts = spellings().toList();
        for (int seed = 0; seed < 2000; seed++) {
            Random random = new Random(seed);
            StringBuilder text = new StringBuilder(texts.get(random.nextInt(texts.size())));
            for (int changes = 1 + random.nextInt(4); changes > 0; changes--) {
                text.setCharAt(random.nextInt(text.length()), "0f5x \n:#*'=".charAt(random.nextInt(11)));
            }
            Throwable thrown = catchThrowable(() -> read(text.toString()));
            assertThat(thrown == null || thrown instanceof IOException)
                    .as("seed %d: %s", seed, thrown)
                    .isTrue();
        }
    }
}
