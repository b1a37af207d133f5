package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Captures.dissect;
import static io.roce4j.analyzer.dissect.Captures.run;
import static io.roce4j.analyzer.dissect.Captures.sample;
import static io.roce4j.analyzer.dissect.Captures.tshark;
import static io.roce4j.analyzer.dissect.Captures.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** tshark as the judge of field values, formats, filters and files. */
@Tag("external")
class TsharkComparisonTest {
    @TempDir
    static Path directory;

    private static Path everything;
    private static List<Dissection> frames;
    private static List<String> commonFields;

    /** Joins every shared capture, and each link layer and tunnel, in one pcapng file, as tshark is slow to start. */
    @BeforeAll
    static void joinCaptures() throws Exception {
        List<Path> files;
        try (Stream<Path> all = Files.walk(Captures.ROOT.resolve("../shared/captures"))) {
            files = all.filter(file -> file.toString().endsWith(".pcap"))
                    .sorted()
                    .toList();
        }
        assertThat(files).hasSizeGreaterThanOrEqualTo(40);
        everything = directory.resolve("everything.pcapng");
        run("mergecap", "-a", "-w", everything, files, encapsulations());
        frames = dissect(everything);
        Set<String> theirs = run("tshark", "-G", "fields")
                .lines()
                .filter(line -> line.startsWith("F\t"))
                .map(line -> line.split("\t")[2])
                .collect(Collectors.toSet());
        commonFields = Fields.names().stream().filter(theirs::contains).toList();
    }

    private static Path encapsulations() throws IOException {
        Path file = directory.resolve("encapsulations.pcapng");
        try (CaptureWriter writer = CaptureWriter.pcapng(Files.newOutputStream(file))) {
            for (String line :
                    Files.readAllLines(Captures.ROOT.resolve("codec/src/test/resources/encapsulations.csv"))) {
                // tshark has other names for the inner addresses of PBB, and expects an FCS after FabricPath.
                if (!line.matches("(#|pbb,|fabricpath,).*")) {
                    String[] cells = line.split(",");
                    LinkType link = LinkType.of(Integer.parseInt(cells[1]));
                    writer.write(StoredFrame.of(
                            link,
                            1_700_000_000_123_456_789L,
                            Unpooled.wrappedBuffer(HexFormat.of().parseHex(cells[2]))));
                }
            }
        }
        return file;
    }

    private static List<String> options(List<String> fields) {
        return fields.stream().flatMap(field -> Stream.of("-e", field)).toList();
    }

    @Test
    void everyFieldThatBothKnowIsEqualInEveryRoceFrame() throws Exception {
        List<String> lines = tshark(
                        everything,
                        "-T",
                        "fields",
                        "-e",
                        "_ws.malformed",
                        "-e",
                        "frame.protocols",
                        options(commonFields))
                .lines()
                .toList();
        assertThat(lines).hasSameSizeAs(frames);
        Map<String, String> firstDifference = new TreeMap<>();
        long compared = 0;
        for (Dissection frame : frames.stream().filter(Dissection::isRoce).toList()) {
            String[] cells = lines.get((int) frame.number() - 1).split("\t", -1);
            for (int i = 0; i < commonFields.size(); i++) {
                String field = commonFields.get(i);
                String ours = value(frame, field);
                String theirs = cells[i + 2];
                if (!ours.equals(theirs)
                        && !isKnownFaultOfTshark(frame, field, theirs, !cells[0].isEmpty(), cells[1])) {
                    firstDifference.putIfAbsent(
                            field,
                            "frame " + frame.number() + " (" + frame.summary() + "): " + ours + " but tshark "
                                    + theirs);
                }
                compared += ours.isEmpty() ? 0 : 1;
            }
        }
        assertThat(firstDifference).isEmpty();
        assertThat(commonFields).hasSizeGreaterThan(200);
        assertThat(compared).isGreaterThan(100_000);
    }

    /** Left out are the two fields that tshark shifts, and reserved bytes, which it also finds in IPoIB's payload. */
    @Test
    void nativeInfiniBandHasEqualFieldsAndGoodCrcs() throws Exception {
        Path file = Captures.ROOT.resolve("../shared/field-captures/infiniband-rping-erf.pcap");
        List<String> fields = commonFields.stream()
                .filter(name ->
                        name.matches("(frame|infiniband)\\..*") && !name.matches(".*(flowlabel|pktrate|\\.reserved)"))
                .toList();
        assertSameColumns(file, fields);
        assertThat(dissect(file).stream().map(frame -> value(frame, "roce.icrc") + " " + value(frame, "roce.vcrc")))
                .hasSize(127)
                .containsOnly("good good");
    }

    @Test
    void sflowSamplesHaveEqualFields() throws Exception {
        assertSameColumns(
                Captures.ROOT.resolve("../shared/situations/formats/sflow-samples.pcap"),
                List.of("sflow.flow_sample.sampling_rate", "ip.src", "udp.dstport", "infiniband.bth.psn"));
    }

    private static void assertSameColumns(Path file, List<String> fields) throws Exception {
        StringWriter ours = new StringWriter();
        try (CaptureReader reader = CaptureReader.open(file);
                CaptureDissector dissector = new CaptureDissector(Filter.parse(""))) {
            dissector.printTo(Printer.fields(ours, fields, List.of())).run(reader, () -> true);
        }
        assertThat(ours).hasToString(tshark(file, "-T", "fields", options(fields)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"nokiapcap", "rh6_1pcap"})
    void oldVariantsOfPcapGiveTheSameFrames(String format) throws Exception {
        run("editcap", "-F", format, sample("cm-rping"), directory.resolve(format));
        assertThat(dissect(directory.resolve(format)).stream()
                        .map(Dissection::summary)
                        .toList())
                .isEqualTo(dissect(sample("cm-rping")).stream()
                        .map(Dissection::summary)
                        .toList());
    }

    private static boolean isKnownFaultOfTshark(
            Dissection frame, String field, String theirs, boolean gaveUp, String protocols) {
        // It takes some payloads for an EtherType and a packet, and then finds fields in them or gives up.
        if (gaveUp || protocols.matches(".*infiniband:(ethertype|infiniband.eoib).*")) {
            boolean inOrAfterPayload = field.startsWith("data.") || field.equals("infiniband.invariant.crc");
            return inOrAfterPayload
                    || (field.matches("ip\\..*|infiniband.reserved") && theirs.startsWith(value(frame, field)));
        }
        // It does not know the CNP's opcode, nor SIDR messages.
        if (frame.summary().startsWith("CNP") || frame.summary().startsWith("CM SIDR")) {
            return theirs.isEmpty()
                    && (field.equals("infiniband.invariant.crc") || field.startsWith("infiniband.cm.req.ip_cm"));
        }
        // It reads three of the four bytes that these two share, so that both come out shifted.
        String flowLabel = value(frame, "infiniband.cm.req.prim_flowlabel");
        return field.equals("infiniband.cm.req.prim_pktrate")
                || (field.equals("infiniband.cm.req.prim_flowlabel")
                        && Long.decode(theirs) == Long.decode(flowLabel) >> 8);
    }

    @Test
    void libpcapOpensAFileWithoutFrames() throws Exception {
        Path empty = directory.resolve("empty.pcapng");
        CaptureWriter.pcapng(Files.newOutputStream(empty)).close();
        assertThat(run("sh", "-c", "tcpdump -r - < \"$0\"", empty)).isEmpty();
    }

    @Test
    void bothFindRoceInTheSameFramesAndEveryIcrcIsGood() throws Exception {
        assertSameFrames("infiniband");
        assertThat(frames.stream().filter(Dissection::isRoce).map(frame -> value(frame, "roce.icrc")))
                .containsOnly("good");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "infiniband.bth.opcode == 17 and infiniband.aeth.syndrome >= 0x60",
                "infiniband.bth.opcode eq 4 || infiniband.bth.opcode == 012 && infiniband.reth.dmalen gt 0",
                "(infiniband.bth.opcode == 4 or infiniband.bth.opcode == 10) and not infiniband.reth.dmalen > 0",
                "infiniband && !(infiniband.bth.opcode in {0..5, 0x11, 100})",
                "infiniband && infiniband.aeth.syndrome not in {31, 0..8}",
                "infiniband.aeth.syndrome != 31",
                "infiniband and not infiniband.aeth.syndrome == 31",
                "infiniband && ip.addr != 198.51.100.11",
                "infiniband && ip.addr !== 198.51.100.11",
                "infiniband && ip.addr === 198.51.100.0/24",
                "infiniband && ip.src in {198.51.100.12/31, 192.0.2.0/25}",
                "infiniband && ip.dst > 198.51.100.11",
                "infiniband && ipv6.addr == 2001:db8:4791::/48",
                "infiniband.grh.sgid == ::ffff:15.0.0.2",
                "infiniband.reth && infiniband.bth.a == 0",
                "infiniband.bth.se == True",
                "infiniband.bth.se",
                "infiniband.aeth.syndrome & 0x60",
                "infiniband.bth.opcode & 0xe0 == 0x20",
                "infiniband.reth.va >= 0x7f0000000000 or infiniband.atomiceth.swapdt == 9",
                "infiniband.immdt == 00:c0:ff:ee",
                "infiniband.bth[4] == 10 || infiniband.bth[0:2] == 0a:10 || infiniband.bth[10-11] == cb:56",
                "infiniband && frame contains \"abcd\"",
                "infiniband && frame contains \"\\xe0\\341\\xE2\"",
                "infiniband && udp.payload contains \"\\a\\b\\t\\n\\v\\f\\r\"",
                "infiniband && udp.payload contains \"!\\\"#$%&\\'\" && udp.payload contains \"[\\\\]\"",
                "infiniband && udp.payload contains e0:e1:e2:e3",
                "infiniband && frame matches \"RDMA-PING-[01]\"",
                "infiniband && udp.srcport < udp.dstport",
                "udp.port == 4791 && frame.len ge 1000",
                "infiniband && eth.addr == 02-00-00-00-00-11",
                "frame.time >= \"2026-12-25 11:25:50.2133\"",
                "frame.time < \"Dec 25, 2026 11:25:50.3 UTC\" and frame.time > \"2026-12-25\"",
                "frame.time in {\"2026-12-25T12:25:50.21+01:00\"..\"2026-12-25 10:25:51-0100\"}",
                "frame.time_delta > 0.05 && frame.time_delta <= 1 or frame.time_relative < -1",
                "vlan.id == 5 or vxlan.vni == 42 or erspan.spanid == 3 or sll.pkttype == 4",
                "infiniband.cm.req.serviceid.dport == 4420 or infiniband.cm.rej.reason == 8",
                "infiniband.bth.opcode == '\\x04' or infiniband.bth.opcode == +6 or infiniband.bth[0] == a",
                "infiniband && eth.dst[5] & 1",
                "infiniband.immdt > 00:ff and not infiniband.immdt < 01",
                "infiniband.aeth && infiniband.bth[0:2] > f0",
                "tcp or arp"
            })
    void aFilterSelectsTheSameFrames(String filter) throws Exception {
        assertSameFrames(filter);
    }

    @Test
    void everyFieldThatBothKnowHasTheSameKindOfType() throws Exception {
        Map<Format, String> types = Map.of(
                Format.PROTOCOL,
                "P",
                Format.BYTES,
                "FT_BYTES|P",
                Format.MAC,
                "FT_ETHER",
                Format.IPV4,
                "FT_IPv4",
                Format.IPV6,
                "FT_IPv6",
                Format.FLAG,
                "FT_BOOLEAN|FT_NONE",
                Format.SECONDS,
                "FT_RELATIVE_TIME",
                Format.MILLISECONDS,
                "FT_DOUBLE",
                Format.DATE,
                "FT_ABSOLUTE_TIME",
                Format.TEXT,
                "FT_STRING");
        SoftAssertions all = new SoftAssertions();
        for (String line : run("tshark", "-G", "fields").lines().toList()) {
            String[] cells = line.split("\t");
            Field ours = Fields.find(cells[2]);
            // A command may have 65,536 blocks, which do not fit the type that tshark gives the field.
            if (ours != null && !ours.name().equals("nvme.cmd.nlb")) {
                all.assertThat(cells[0].equals("P") ? "P" : cells[3])
                        .as(ours.name())
                        .matches(types.getOrDefault(
                                ours.format(), "FT_U?INT" + ours.bits() + (ours.bits() == 32 ? "|FT_FRAMENUM" : "")));
            }
        }
        all.assertAll();
    }

    private static void assertSameFrames(String filter) throws Exception {
        List<Long> theirs = tshark(everything, "-Y", filter, "-T", "fields", "-e", "frame.number")
                .lines()
                .map(Long::valueOf)
                .toList();
        assertThat(theirs).as("a filter that tells frames apart").isNotEmpty().hasSizeLessThan(frames.size());
        Filter ours = Filter.parse(filter);
        Set<Long> selected = Set.copyOf(theirs);
        assertThat(frames.stream()
                        .filter(frame -> ours.test(frame) != selected.contains(frame.number()))
                        .limit(5)
                        .map(frame -> frame.number() + " " + frame.summary()))
                .as("frames on which we disagree about %s", filter)
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "header=y separator=, quote=d",
                "occurrence=l separator=/s",
                "occurrence=f quote=s",
                "aggregator=;"
            })
    void columnOptionsGiveTheSameText(String settings) throws Exception {
        List<String> fields = List.of("frame.number", "ip.addr", "infiniband.reth.va", "infiniband.bth.psn");
        List<String> each = List.of(settings.split(" "));
        StringWriter ours = new StringWriter();
        Printer printer = Printer.fields(ours, fields, each);
        for (Dissection frame : dissect(sample("rc-every-operation"))) {
            printer.print(frame);
        }
        List<String> flags =
                each.stream().flatMap(option -> Stream.of("-E", option)).toList();
        assertThat(ours).hasToString(tshark(sample("rc-every-operation"), "-T", "fields", flags, options(fields)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip -9", "zstd -1", "zstd -19"})
    void compressedFilesReadAsThePlainOne(String compressor) throws Exception {
        Path packed = directory.resolve("packed");
        run("sh", "-c", compressor + " -c < \"$0\" > \"$1\"", everything, packed);
        assertThat(dissect(packed).stream().map(Dissection::summary).toList())
                .isEqualTo(frames.stream().map(Dissection::summary).toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"tshark -n -x", "tshark -n -x -V", "tcpdump -n -xx", "tcpdump -n -e -vv -XX"})
    void hexAsToolsPrintItGivesTheSameFrames(String command) throws Exception {
        Path capture = withOtherTraffic();
        List<byte[]> read = HexReaderTest.read(run("sh", "-c", command + " -r \"$0\"", capture));
        assertThat(read)
                .containsExactlyElementsOf(
                        dissect(capture).stream().map(Dissection::bytes).toList());
    }

    @Test
    void hexWithoutLinkHeadersKeepsEveryFramesNumber() throws Exception {
        Path capture = withOtherTraffic();
        List<Dissection> expected = dissect(capture);
        List<StoredFrame> read = HexReader.read(
                new ByteArrayInputStream(
                        run("tcpdump", "-n", "-x", "-r", capture).getBytes(StandardCharsets.UTF_8)),
                "text");
        assertThat(read.stream()
                        .map(frame -> value(new Dissector().dissect(1, frame, FrameNotes.NONE), "infiniband.bth")))
                .containsExactlyElementsOf(expected.stream()
                        .map(frame -> value(frame, "infiniband.bth"))
                        .toList());
    }

    /** RoCE among TCP, ARP, ICMP and pause frames. */
    private static Path withOtherTraffic() throws Exception {
        Path mixed = directory.resolve("mixed.pcap");
        List<Path> others = Stream.of(
                        "situations/silence/nobody-acknowledges",
                        "situations/silence/port-unreachable",
                        "situations/fabric/short-pauses",
                        "field-captures/rxe-nccl-node0")
                .map(name -> Captures.ROOT.resolve("../shared/" + name + ".pcap"))
                .toList();
        run("mergecap", "-a", "-F", "pcap", "-w", mixed, sample("rc-every-operation"), others);
        return mixed;
    }

    @ParameterizedTest
    @ValueSource(strings = {"axi-stream.log", "cocotb.log", "one-line.txt"})
    void simulatorsLogsGiveTheirThreeFrames(String name) throws Exception {
        List<byte[]> read =
                HexReaderTest.read(Files.readString(Captures.ROOT.resolve("../shared/situations/logs/" + name)));
        assertThat(read.stream().map(frame -> value(dissect(frame), "roce.icrc")))
                .containsExactly("good", "bad", "good");
    }

    @ParameterizedTest
    @ValueSource(strings = {"od -Ax -tx1 -v", "od -An -tx1 -v"})
    void hexDumpsOfSingleFramesAreReadBack(String command) throws Exception {
        List<byte[]> originals =
                dissect(sample("cm-rping")).stream().map(Dissection::bytes).toList();
        StringBuilder text = new StringBuilder();
        for (byte[] frame : originals) {
            text.append(run("sh", "-c", command + " \"$0\"", Files.write(directory.resolve("frame"), frame)));
        }
        assertThat(HexReaderTest.read(text.toString())).containsExactlyElementsOf(originals);
    }
}
