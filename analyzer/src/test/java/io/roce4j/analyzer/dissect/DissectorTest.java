package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Captures.dissect;
import static io.roce4j.analyzer.dissect.Captures.sample;
import static io.roce4j.analyzer.dissect.Captures.value;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class DissectorTest {
    private static final FrameBuilder PATH = FrameBuilder.between("192.0.2.1", "192.0.2.2");

    @Test
    void summarisesRealPacketsWithTheValuesThatTsharkShows() throws IOException {
        assertThat(dissect(sample("cm-rping")).get(0).summary()).isEqualTo("CM REQ port=7174 qpn=28 startpsn=16503615");
        assertThat(dissect(sample("rc-every-operation")).get(39).summary())
                .isEqualTo(
                        "RC WRITE Only with immediate qp=17 psn=7654252 va=0x10002000 rkey=0x000002ec dmalen=7 imm=0x00000007 payload=7 ackreq");
    }

    @Test
    void showsTheHeadersThatTsharkLacks() {
        Dissection flush = dissect(PATH.build(
                PacketBuilder.of(Operation.FLUSH.on(Transport.RC)).feth(1, 2).reth(3, 4, 5)));
        assertThat(List.of("feth.selectivity", "feth.placement", "reth.dmalen").stream()
                        .map(name -> value(flush, "infiniband." + name)))
                .containsExactly("1", "2", "5");
        assertThat(value(
                        dissect(PATH.build(PacketBuilder.of(Operation.SEND_ONLY.on(Transport.XRC))
                                .xrceth(0xABCDEF))),
                        "infiniband.xrceth.srq"))
                .isEqualTo("0xabcdef");
        assertThat(value(dissect(PATH.build(PacketBuilder.of(Opcode.CNP))), "infiniband.bth.becn"))
                .isEqualTo("1");
    }

    @Test
    void checksTheIcrcUnlessTheFrameIsCut() throws IOException {
        byte[] frame = dissect(sample("rc-every-operation")).get(39).bytes();
        assertThat(value(dissect(frame), "roce.icrc")).isEqualTo("good");
        frame[frame.length - 1] ^= 1;
        assertThat(dissect(frame).summary()).endsWith("[bad ICRC 0x751a9da5, expected 0x751a9da4]");
        Dissection cut = dissect(Arrays.copyOf(frame, 64));
        assertThat(cut.summary())
                .contains("va=0x10002000")
                .doesNotContain("rkey")
                .endsWith("[cut short, ICRC unchecked]");
    }

    @Test
    void namesPausesAndMalformedPackets() {
        assertThat(dissect(HexFormat.of()
                                .parseHex("0180c2000001020000000001880801010008" + "0000".repeat(3) + "ffff"
                                        + "0000".repeat(4)))
                        .summary())
                .isEqualTo("PFC pause, 34 bytes priority3=65535");
        assertThat(dissect(PATH.build(HexFormat.of().parseHex("0c00ffff0000001100000001")))
                        .summary())
                .endsWith("[malformed: 16 bytes are too few for the headers, pad and ICRC of RC READ Request]");
    }

    @Test
    void jsonHasALayerForEachHeader() throws IOException {
        StringWriter text = new StringWriter();
        Printer printer = Printer.json(text, false);
        printer.print(dissect(sample("rc-every-operation")).get(39));
        printer.finish();
        JsonNode layers = new ObjectMapper().readTree(text.toString()).at("/frames/0/layers");
        assertThat(layers.findValuesAsText("name"))
                .containsExactly(
                        "frame",
                        "eth",
                        "ip",
                        "udp",
                        "infiniband.bth",
                        "infiniband.reth",
                        "infiniband.immdt",
                        "data",
                        "roce.trailer");
        assertThat(layers.get(5).toString())
                .isEqualTo(
                        "{'name':'infiniband.reth','offset':54,'length':16,'fields':{'infiniband.reth.va':'0x0000000010002000',"
                                .concat("'infiniband.reth.r_key':748,'infiniband.reth.dmalen':7}}")
                                .replace('\'', '"'));
    }

    @Test
    void anyBytesAreDissectedWithinTheFrameAndPrintedWithoutControlCharacters() throws IOException {
        List<Dissection> real = new ArrayList<>();
        for (String name : List.of("cm-rping", "cm-udaddy", "cm-no-listener", "rc-ipv6")) {
            real.addAll(dissect(sample(name)));
        }
        for (int seed = 0; seed < 6000; seed++) {
            Random random = new Random(seed);
            byte[] bytes = real.get(random.nextInt(real.size())).bytes();
            for (int changes = random.nextInt(6); changes > 0; changes--) {
                bytes[random.nextInt(Math.min(bytes.length, 110))] = (byte) (random.nextInt() >> random.nextInt(32));
            }
            int captured = random.nextBoolean() ? bytes.length : random.nextInt(bytes.length);
            StringWriter text = new StringWriter();
            try {
                Dissection frame = new Dissector()
                        .dissect(
                                1,
                                new StoredFrame(
                                        Unpooled.wrappedBuffer(bytes),
                                        0,
                                        captured,
                                        bytes.length,
                                        random.nextLong(),
                                        0,
                                        LinkType.ETHERNET),
                                FrameNotes.NONE);
                assertThat(frame.nodes)
                        .allMatch(node -> node.length() >= 0
                                && node.offset() + node.length() <= captured
                                && Fields.find(node.name()) != null);
                Printer.text(text, Set.of(seed % 10 == 0 ? Printer.Detail.BYTES : Printer.Detail.TREE))
                        .print(frame);
                assertThat(text.toString().chars().allMatch(c -> c == '\n' || (c >= ' ' && c <= '~')))
                        .isTrue();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
    }

    private static Dissection dissectHex(LinkType link, String hex) {
        return new Dissector()
                .dissect(
                        1,
                        StoredFrame.of(
                                link, 0, Unpooled.wrappedBuffer(HexFormat.of().parseHex(hex))),
                        FrameNotes.NONE);
    }

    @Test
    void flagsAWrongIpChecksum() {
        byte[] frame = FrameBuilder.between("192.0.2.1", "192.0.2.2")
                .build(PacketBuilder.of(Operation.SEND_ONLY.on(Transport.RC)));
        String right = Captures.value(Captures.dissect(frame), "ip.checksum");
        assertThat(Captures.dissect(frame).find("roce.ip_checksum.expected")).isEmpty();
        frame[24] = 0;
        frame[25] = 1;
        assertThat(Captures.dissect(frame).summary()).endsWith("[bad IP checksum 0x0001, expected " + right + "]");
    }

    @Test
    void namesAndDecodesDc() {
        String write = "4a40ffff000001008000000a" + "11" + "22".repeat(19) + "0000000000001000" + "00000abc00000008"
                + "33".repeat(8);
        FrameBuilder path = FrameBuilder.between("192.0.2.1", "192.0.2.2");
        assertThat(Captures.dissect(path.build(HexFormat.of().parseHex(write))).summary())
                .isEqualTo("DC WRITE Only qp=256 psn=10 va=0x1000 rkey=0x00000abc dmalen=8 payload=8 ackreq");
        assertThat(Captures.dissect(path.build(HexFormat.of().parseHex("44" + write.substring(2))))
                        .summary())
                .isEqualTo("DC SEND Only qp=256 psn=10 ackreq");
    }

    @Test
    void showsTheCommonHeaderOfAnyManagementDatagram() {
        String mad = "01810101" + "00".repeat(12) + "0015" + "00".repeat(238);
        Dissection frame = dissectHex(
                LinkType.INFINIBAND,
                "f002ffff0048ffff" + "6400ffff0000000000000001" + "00".repeat(8) + mad + "00".repeat(6));
        assertThat(frame.summary())
                .startsWith("UD SEND Only qp=0 psn=1 srcqp=0 MAD class=0x81 method=0x1 attribute=0x15")
                .contains("[bad ICRC 0x00000000", "[bad VCRC 0x0000,");
        assertThat(frame.find("infiniband.mad.attributeid").get(0).display()).isEqualTo("0x0015");
    }

    @Test
    void describesEverySampleOfAnSflowDatagram() {
        StringBuilder samples = new StringBuilder();
        for (int psn = 1; psn <= 2; psn++) {
            byte[] frame = FrameBuilder.between("192.0.2." + psn, "192.0.2.9")
                    .build(PacketBuilder.of(Operation.SEND_ONLY.on(Transport.RC))
                            .psn(psn));
            samples.append("0000000100000074" + "00".repeat(32) + "000000010000004c"
                            + "000000010000003a000000000000003a")
                    .append(HexFormat.of().formatHex(frame))
                    .append("0000");
        }
        String datagram = "45000130000000004011" + "0000c6336401c6336402" + "c00018c7011c0000" + "0000000500000001"
                + "00".repeat(20);
        assertThat(dissectHex(LinkType.RAW, datagram + samples).summary())
                .isEqualTo("RC SEND Only qp=0 psn=1 | 192.0.2.2 -> 192.0.2.9  RC SEND Only qp=0 psn=2");
    }
}
