package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class LimitsTest {
    /** Analyzes the given number of connections, each with a request and a NAK or an ACK, and prints the report's totals. */
    public static void main(String[] args) throws IOException {
        Report report = manyConnections(Integer.parseInt(args[0]));
        JsonReport.write(report, Writer.nullWriter());
        System.out.print(report.connections().size() + report.omitted().connections() + " "
                + Captures.rules(report).contains(Rule.CAPTURE_LIMIT));
    }

    private static Report manyConnections(int count) throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        FrameBuilder there = FrameBuilder.between(Wire.A, Wire.B);
        FrameBuilder back = FrameBuilder.between(Wire.B, Wire.A);
        for (int qp = 2; qp < count + 2; qp++) {
            PacketBuilder write = PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                    .destinationQp(qp)
                    .reth(8, qp << 8, 4)
                    .payload(new byte[4]);
            PacketBuilder reply = PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                    .destinationQp(qp)
                    .aeth(qp % 10 == 0 ? Syndrome.NAK_REMOTE_ACCESS : Syndrome.ACK, 1);
            there.sourcePort(0xC000 | qp & 0x3FFF);
            back.sourcePort(0xC000 | qp & 0x3FFF);
            analyzer.accept(Captures.frame(there.build(write), qp * 1000L, Integer.MAX_VALUE));
            analyzer.accept(Captures.frame(back.build(reply), qp * 1000L + 500, Integer.MAX_VALUE));
        }
        return analyzer.finish();
    }

    @Test
    void aMillionConnectionsFitIn512MiB() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java,
                        "-Xmx512m",
                        "-XX:+UseSerialGC",
                        "-Droce4j.root=" + Captures.ROOT,
                        "-cp",
                        System.getProperty("java.class.path"),
                        LimitsTest.class.getName(),
                        "1000000")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        assertThat(process.getInputStream()).hasContent("1000000 true");
    }

    @Test
    void withinTheLimitsNothingIsLeftOutAndTheWorstComeFirst() throws IOException {
        Report report = manyConnections(3000);
        assertThat(report.connections()).hasSize(3000);
        assertThat(report.connections().subList(0, 300)).allMatch(connection -> connection.worst() == Severity.ERROR);
        assertThat(Captures.rules(report)).hasSize(300).containsOnly(Rule.NAK_REMOTE_ACCESS);
        StringWriter text = new StringWriter();
        TextReport.write(report, new PrintWriter(text), false, false);
        assertThat(text.toString().lines())
                .hasSizeLessThanOrEqualTo(30)
                .first()
                .asString()
                .contains("300 of 3000 connections");
    }

    @Test
    void steadyTrafficAllocatesNothingPerPacket() {
        Wire wire = new Wire();
        for (int message = 0; message < 10_000; message++) {
            int psn = 4 * message;
            wire.request(Operation.WRITE_FIRST, psn, 256).reth(Wire.VA, Wire.KEY, 300);
            wire.request(Operation.WRITE_LAST, psn + 1, 44);
            wire.ack(psn + 1, 2 * message + 1);
            wire.read(psn + 2, 300);
            wire.response(Operation.READ_RESPONSE_FIRST, psn + 2, 256, 2 * message + 2);
            wire.response(Operation.READ_RESPONSE_LAST, psn + 3, 44, 2 * message + 2);
        }
        List<StoredFrame> frames = wire.frames();
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        frames.subList(0, 6000).forEach(analyzer::accept);
        List<StoredFrame> rest = frames.subList(6000, frames.size());
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        rest.forEach(analyzer::accept);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(rest.size());
    }
}
