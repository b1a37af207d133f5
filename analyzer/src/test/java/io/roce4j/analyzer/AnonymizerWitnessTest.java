package io.roce4j.analyzer;

import static io.roce4j.analyzer.dissect.Captures.tshark;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import io.roce4j.analyzer.Extracts.Result;
import io.roce4j.analyzer.Extracts.Sample;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** tshark says what the originals hold, and what is left of it in the anonymous extract of each. */
@Tag("external")
class AnonymizerWitnessTest {
    private static final List<String> ADDRESSES = List.of(
            "eth.addr",
            "sll.src.eth",
            "ip.addr",
            "ip.empty_rt",
            "ipv6.addr",
            "ipv6.routing.srh.addr",
            "arp.src.hw_mac",
            "arp.dst.hw_mac",
            "arp.src.proto_ipv4",
            "arp.dst.proto_ipv4",
            "icmpv6.nd.ns.target_address",
            "icmpv6.nd.na.target_address",
            "icmpv6.opt.linkaddr",
            "sflow_245.agent",
            "ieee8021ah.csrc",
            "ieee8021ah.cdst",
            "macsec.SCI.system_identifier",
            "vmlab.addr",
            "infiniband.grh.sgid",
            "infiniband.grh.dgid",
            "infiniband.cm.req.localcaguid",
            "infiniband.cm.rep.localcaguid",
            "infiniband.cm.req.prim_localgid",
            "infiniband.cm.req.prim_remotegid",
            "infiniband.cm.req.prim_localgid_ipv4",
            "infiniband.cm.req.prim_remotegid_ipv4",
            "infiniband.cm.req.ip_cm.sip4",
            "infiniband.cm.req.ip_cm.dip4",
            "infiniband.cm.req.ip_cm.sip6",
            "infiniband.cm.req.ip_cm.dip6");

    private static final List<String> CHECKSUMS = List.of(
            "ip.checksum.status",
            "udp.checksum.status",
            "tcp.checksum.status",
            "icmp.checksum.status",
            "icmpv6.checksum.status",
            "gre.checksum.status");
    private static final List<String> PRIVATE = List.of(
            "infiniband.cm.req.private",
            "infiniband.cm.req.ip_cm.private",
            "infiniband.cm.rep.private",
            "infiniband.cm.rej.private",
            "infiniband.cm.rej.ari",
            "infiniband.cm.rtu.private",
            "infiniband.cm.dreq.private",
            "infiniband.cm.drsp.private",
            "tcp.payload");
    private static final List<String> FIELDS = Stream.of(
                    ADDRESSES, CHECKSUMS, PRIVATE, List.of("data.data", "infiniband.bth.psn", "frame.len"))
            .flatMap(List::stream)
            .toList();
    /** Nobody, everybody, and where pause frames and LLDP go. */
    private static final String NO_SECRET = "0+|(ff)+|0+1|0180c20000..|0+ffff0{8}";

    /** A sample with its extract, and what tshark says of each frame that both have. */
    private record Pair(String name, byte[] extract, List<Row> before, List<Row> after) {}

    private record Row(String[] cells) {
        List<String> of(List<String> fields) {
            return fields.stream()
                    .flatMap(field -> Arrays.stream(cells[FIELDS.indexOf(field)].split(",")))
                    .filter(value -> !value.isEmpty())
                    .toList();
        }
    }

    private static final List<Pair> PAIRS = new ArrayList<>();

    /** Joins all samples in two files, as tshark is slow to start. */
    @BeforeAll
    static void askTshark(@TempDir Path directory) throws Exception {
        byte[] constructed = Extracts.pcapng(Extracts.constructed().values());
        List<Sample> samples = Stream.of(
                        Extracts.own(),
                        Extracts.shared(),
                        Stream.of(new Sample("constructed", constructed, AnalyzerOptions::new)))
                .flatMap(each -> each)
                .toList();
        Path before = directory.resolve("before.pcapng");
        Path after = directory.resolve("after.pcapng");
        Map<Sample, Result> results = new HashMap<>();
        try (CaptureWriter originals = CaptureWriter.pcapng(Files.newOutputStream(before));
                CaptureWriter copies = CaptureWriter.pcapng(Files.newOutputStream(after))) {
            for (Sample sample : samples) {
                results.put(sample, AnonymizerTest.anonymize(sample));
                join(sample, results.get(sample), originals, copies);
            }
        }
        List<Row> was = rows(before);
        List<Row> is = rows(after);
        assertThat(is).hasSameSizeAs(was);
        int at = 0;
        for (Sample sample : samples) {
            int end = at
                    + (int) Extracts.frames(results.get(sample).file()).stream()
                            .filter(frame -> frame.capturedLength() > 0)
                            .count();
            PAIRS.add(new Pair(sample.name(), results.get(sample).file(), was.subList(at, end), is.subList(at, end)));
            at = end;
        }
        assertThat(PAIRS).hasSizeGreaterThan(250);
        assertThat(FIELDS)
                .as("fields that no sample has")
                .filteredOn(field -> values(was, List.of(field)).isEmpty())
                .isEmpty();
    }

    private static void join(Sample sample, Result result, CaptureWriter originals, CaptureWriter copies)
            throws IOException {
        List<StoredFrame> all = Extracts.frames(sample.file());
        List<StoredFrame> kept = Extracts.frames(result.file());
        for (int i = 0; i < all.size(); i++) {
            int number = (int) result.cut().numberOf(i + 1);
            if (number > 0) {
                originals.write(all.get(i));
                copies.write(kept.get(number - 1));
            }
        }
    }

    private static List<Row> rows(Path file) throws Exception {
        return tshark(
                        file,
                        Stream.of("ip", "udp", "tcp")
                                .flatMap(name -> Stream.of("-o", name + ".check_checksum:TRUE"))
                                .toList(),
                        List.of("--disable-protocol", "nvme-rdma", "-T", "fields"),
                        FIELDS.stream().flatMap(field -> Stream.of("-e", field)).toList())
                .lines()
                .map(line -> new Row(line.split("\t", -1)))
                .toList();
    }

    private static Set<String> values(List<Row> rows, List<String> fields) {
        Set<String> values = new TreeSet<>();
        rows.forEach(row -> values.addAll(row.of(fields)));
        return values;
    }

    private static byte[] bytesOf(String address) {
        return address.matches("0x.*|(..:){5}..")
                ? HexFormat.of().parseHex(address.replaceAll("0x|:", ""))
                : NetUtil.createByteArrayFromIpAddressString(address);
    }

    @Test
    void noAddressIsLeftAnywhereInTheFileAsBytesOrAsText() {
        List<String> leaks = new ArrayList<>();
        for (Pair pair : PAIRS) {
            String file = new String(pair.extract(), StandardCharsets.ISO_8859_1);
            for (String address : values(pair.before(), ADDRESSES)) {
                byte[] bytes = bytesOf(address);
                if (!HexFormat.of().formatHex(bytes).matches(NO_SECRET)
                        && (file.contains(address) || file.contains(new String(bytes, StandardCharsets.ISO_8859_1)))) {
                    leaks.add(pair.name() + " " + address);
                }
            }
        }
        assertThat(leaks).isEmpty();
    }

    @Test
    void payloadAndPrivateDataAreZerosButForAMarkAndThePad() {
        Set<String> leaks = new TreeSet<>();
        for (Pair pair : PAIRS) {
            for (Row row : pair.after()) {
                // In a merged frame, tshark takes the headers of later packets for data.
                boolean isRoce = !row.of(List.of("infiniband.bth.psn")).isEmpty()
                        && !pair.name().equals("capture-offload");
                Stream.concat(
                                row.of(PRIVATE).stream().filter(data -> !data.matches("0*")),
                                row.of(List.of("data.data")).stream()
                                        .filter(data -> isRoce && !data.matches("0*+.{0,14}")))
                        .limit(1)
                        .forEach(data -> leaks.add(pair.name() + " " + data));
            }
        }
        assertThat(leaks).isEmpty();
    }

    @Test
    void goodChecksumsStayGoodAndBadOnesBad() {
        List<String> same =
                Stream.concat(CHECKSUMS.stream(), Stream.of("frame.len")).toList();
        List<String> changed = new ArrayList<>();
        for (Pair pair : PAIRS) {
            for (int i = 0; i < pair.before().size(); i++) {
                List<String> before = pair.before().get(i).of(same);
                if (!before.equals(pair.after().get(i).of(same))) {
                    changed.add(pair.name() + " frame " + (i + 1) + ": " + before + " "
                            + pair.after().get(i).of(same));
                }
            }
        }
        assertThat(changed).isEmpty();
    }
}
