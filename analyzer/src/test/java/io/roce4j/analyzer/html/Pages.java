package io.roce4j.analyzer.html;

import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Makes pages for the tests. */
final class Pages {
    private Pages() {}

    static Path sample(String name) {
        return Path.of(System.getProperty("roce4j.root"), "samples/captures", name + ".pcap");
    }

    static List<Path> samples() throws IOException {
        try (Stream<Path> files = Files.list(sample("uc").getParent())) {
            return files.filter(file -> file.toString().endsWith(".pcap"))
                    .sorted()
                    .toList();
        }
    }

    /** Such as "silence/zero-mac". */
    static Path situation(String name) {
        return Path.of(System.getProperty("roce4j.root"), "../shared/situations", name + ".pcap");
    }

    static Path write(Path capture, Path directory) throws IOException {
        return write(capture, capture.getFileName().toString(), new HtmlReport.Contents(true, List.of()), directory);
    }

    static Path write(Path capture, String title, HtmlReport.Contents contents, Path directory) throws IOException {
        return write(capture, title, contents, new AnalyzerOptions(), directory);
    }

    static Path write(Path capture, String title, HtmlReport.Contents contents, AnalyzerOptions options, Path directory)
            throws IOException {
        Path file = Files.createTempFile(directory, "report", ".html");
        try (HtmlReport page = new HtmlReport(options, contents);
                CaptureReader reader = CaptureReader.open(capture);
                Writer out = Files.newBufferedWriter(file)) {
            page.show(Analyzer.analyze(capture, options));
            page.read(reader);
            page.write(title, out);
        }
        return file;
    }

    /**
     * Connections that meet congestion and end in a refusal, in 4 KiB packets whose payload repeats a text. The nth
     * goes from QP 17 of 10.1.0.n to QP 99 + n of 10.0.0.1, and takes the 24 frames after those of the one before.
     */
    static Path troubledCapture(Path directory, int connections, String payloadText) throws IOException {
        return troubledCapture(directory, connections, payloadText, 8);
    }

    /** The last connection has some other number of WRITEs than eight. */
    static Path troubledCapture(Path directory, int connections, String payloadText, int lastWrites)
            throws IOException {
        Path file = Files.createTempFile(directory, "trouble", ".pcapng");
        byte[] payload = Arrays.copyOf(payloadText.repeat(4096).getBytes(StandardCharsets.UTF_8), 4096);
        long nanos = 0;
        try (CaptureWriter writer = CaptureWriter.pcapng(Files.newOutputStream(file))) {
            for (int i = 0; i < connections; i++) {
                String host = "10.1." + i / 250 + "." + (1 + i % 250);
                FrameBuilder there = FrameBuilder.between(host, "10.0.0.1").trafficClass(3);
                FrameBuilder back = FrameBuilder.between("10.0.0.1", host);
                int last = i == connections - 1 ? lastWrites - 1 : 7;
                for (int psn = 0; psn <= last; psn++) {
                    PacketBuilder write = PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                            .destinationQp(100 + i)
                            .psn(psn);
                    PacketBuilder reply = PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                            .destinationQp(17)
                            .psn(psn);
                    write.ackRequest(true)
                            .reth(4096L * psn, 256 * (i + 1), 4096)
                            .payload(payload);
                    reply.aeth(psn < last ? Syndrome.ACK : Syndrome.NAK_REMOTE_ACCESS, Math.min(psn + 1, last));
                    writer.write(nanos += 1000, Unpooled.wrappedBuffer(there.build(write)));
                    writer.write(
                            nanos += 1000,
                            Unpooled.wrappedBuffer(
                                    back.build(PacketBuilder.of(Opcode.CNP).destinationQp(17))));
                    writer.write(nanos += 1000, Unpooled.wrappedBuffer(back.build(reply)));
                }
            }
        }
        return file;
    }
}
