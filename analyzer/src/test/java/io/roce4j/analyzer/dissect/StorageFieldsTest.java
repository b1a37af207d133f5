package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Captures.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.roce4j.codec.capture.CaptureReader;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fields of NVMe-oF and NFS, with tshark as the judge where it decodes them. */
class StorageFieldsTest {
    private static Path recording(String name) {
        return Captures.ROOT.resolve("samples/captures/storage/" + name + ".pcap.gz");
    }

    private static List<String> ours(Path file, String filter, List<String> fields) throws IOException {
        StringWriter text = new StringWriter();
        print(file, filter, Printer.fields(text, fields, List.of()));
        return text.toString().lines().toList();
    }

    private static void print(Path file, String filter, Printer printer) throws IOException {
        try (CaptureReader reader = CaptureReader.open(file);
                CaptureDissector dissector = new CaptureDissector(Filter.parse(filter))) {
            dissector.printTo(printer).run(reader, () -> true);
        }
    }

    private static List<String> theirs(Path file, List<String> fields) throws Exception {
        return run(
                        "tshark",
                        "-n",
                        "--disable-protocol",
                        "tftp",
                        "-r",
                        file,
                        "-T",
                        "fields",
                        fields.stream().map(field -> "-e" + field).toList())
                .lines()
                .toList();
    }

    private static List<String> fields(String pattern) {
        return Fields.names().stream().filter(name -> name.matches(pattern)).toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"nvme", "nvme-lossy", "nfs3", "nfs3-lossy", "nfs4", "nfs4-lossy"})
    void everyReadAndWriteNamesItsCommand(String name) throws IOException {
        assertThat(ours(recording(name), "infiniband.bth.opcode in {6..16}", List.of("roce.command.frame")))
                .hasSizeGreaterThan(400)
                .doesNotContain("");
    }

    @Test
    void filtersFindTheSlowAndTheFailed() throws IOException {
        Path file = recording("nvme-slow-target");
        assertThat(ours(file, "nvme.cmd_latency > 299.5 && roce.command == \"Write\"", List.of("roce.command.status")))
                .containsExactly("success", "success", "success", "success");
        assertThat(ours(file, "nvme.cqe.status.sc != 0 && nvme-rdma.cmd.qid == 1", List.of("nvme.cmd_pkt")))
                .isEqualTo(ours(file, "nvme.cmd.slba == 100000000", List.of("frame.number")))
                .hasSize(1);
    }

    @Test
    void jsonHasArraysForWhatRepeats() throws IOException {
        StringWriter text = new StringWriter();
        print(recording("nfs4"), "nfs.opcode == 25", Printer.json(text, false));
        JsonNode document = JsonMapper.builder()
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .build()
                .readTree(text.toString());
        assertThat(document.findValues("nfs.opcode"))
                .hasSize(60)
                .allMatch(codes -> codes.toString().equals("[53,22,25]"));
    }

    @Test
    @Timeout(30)
    void aSilentPipeDoesNotHoldFramesBack() throws Exception {
        byte[] capture = Files.readAllBytes(Captures.sample("nvme-over-fabrics"));
        PipedOutputStream writer = new PipedOutputStream();
        PipedInputStream pipe = new PipedInputStream(writer, capture.length);
        writer.write(capture);
        StringWriter text = new StringWriter();
        CompletableFuture<Void> printed = new CompletableFuture<>();
        CompletableFuture<Void> closed = printed.thenRun(() -> {
            try {
                writer.close();
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        });
        try (CaptureReader reader = CaptureReader.open(pipe, "pipe");
                CaptureDissector dissector = new CaptureDissector(Filter.parse("nvme.cmd.opc == 1"))) {
            dissector
                    .printTo(Printer.fields(text, List.of("nvme.cmd.nlb"), List.of()))
                    .run(reader, () -> {
                        printed.complete(null);
                        return true;
                    });
        }
        closed.join();
        assertThat(text).hasToString("64\n64\n");
    }

    /** tshark passes over the REQ, and over five completions that the sniffer recorded before their commands. */
    @Test
    @Tag("external")
    void nvmeFromHardwareEqualsTshark() throws Exception {
        assertThat(framesWithMoreThanTshark(
                        Captures.ROOT.resolve("../shared/field-captures/connectx-nvme-discover.pcap"), 200))
                .containsExactly(5, 15, 17, 27, 29, 61);
    }

    /** tshark passes over the REQs and a Connect's data in its capsule, and has other names for two Set Features. */
    @Test
    @Tag("external")
    void nvmeFromLinuxEqualsTshark() throws Exception {
        assertThat(framesWithMoreThanTshark(recording("nvme-slow-target"), 1000))
                .containsExactly(1, 60, 62, 64, 67, 71);
    }

    private static Set<Integer> framesWithMoreThanTshark(Path file, int leastCompared) throws Exception {
        List<String> fields = fields("nvme.+");
        List<String> ours = ours(file, "", fields);
        List<String> theirs = theirs(file, fields);
        assertThat(ours).hasSameSizeAs(theirs);
        Set<Integer> more = new TreeSet<>();
        int compared = 0;
        for (int frame = 1; frame <= ours.size(); frame++) {
            String[] our = ours.get(frame - 1).split("\t", -1);
            String[] their = theirs.get(frame - 1).split("\t", -1);
            for (int i = 0; i < our.length; i++) {
                if (!their[i].isEmpty()) {
                    assertThat(our[i])
                            .as("%s in frame %d", fields.get(i), frame)
                            .isEqualTo(their[i]);
                    compared++;
                } else if (!our[i].isEmpty()) {
                    more.add(frame);
                }
            }
        }
        assertThat(compared).isGreaterThan(leastCompared);
        return more;
    }

    /** tshark shows a message where its chunks end, and some twice. So this compares by XID, without repeats. */
    @ParameterizedTest
    @Tag("external")
    @ValueSource(strings = {"nfs3", "nfs4"})
    void nfsEqualsTshark(String name) throws Exception {
        List<String> transport = fields("rpcordma\\.(?!cm).+");
        assertThat(ours(recording(name), "", transport)).isEqualTo(theirs(recording(name), transport));
        List<String> fields = new ArrayList<>(List.of("rpc.xid", "rpc.msgtyp"));
        fields.addAll(fields("(rpc|nfs)\\.(?!xid|msgtyp|time|repframe).+"));
        assertThat(byMessage(ours(recording(name), "", fields)))
                .hasSizeGreaterThan(160)
                .isEqualTo(byMessage(theirs(recording(name), fields)));
    }

    private static Map<String, List<String>> byMessage(List<String> lines) {
        Map<String, List<String>> messages = new TreeMap<>();
        for (String line : lines) {
            List<String> cells = List.of(line.split("\t", -1)).stream()
                    .map(cell -> cell.replaceFirst("^(.+?)(,\\1)+$", "$1"))
                    .toList();
            messages.put(cells.get(0) + " " + cells.get(1), cells);
        }
        return messages;
    }
}
