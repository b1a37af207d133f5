package io.roce4j.analyzer.dissect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class HexReaderTest {
    private static final String PACKET =
            "456a0030123440003f11a51bc0000201c0000202c35012b7001c00000400ffff00000011000000636162636400000000";
    private static final String FRAME = "0200000000020200000000010800" + PACKET;
    private static final String SPACED = FRAME.replaceAll("..", "$0 ");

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
    void pointsAtSlips() {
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
