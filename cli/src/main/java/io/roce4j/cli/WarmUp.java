package io.roce4j.cli;

import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.TextReport;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;

/** Runs the common commands on sample captures, so that the launcher can record which classes they load. */
final class WarmUp {
    private WarmUp() {}

    public static void main(String[] args) throws IOException {
        for (String name : new String[] {"lossy-link", "nvme-over-fabrics", "rereg-access", "rereg-pd-receive"}) {
            String capture = Path.of(args[0], name + ".pcap").toString();
            run("analyze", capture);
            run("analyze", "--json", capture);
            run("dissect", capture);
            run("compare", Path.of(args[0], "rc-four-connections.pcap").toString(), capture);
        }
        analyzeFabric();
        System.exit(ExitStatus.DONE);
    }

    /** The rules about the fabric run only among several hosts, which no sample has. */
    private static void analyzeFabric() throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        for (int step = 0; step < 4096; step++) {
            int qp = 2 + step % 64;
            int psn = step / 64;
            String one = "192.0.2." + (1 + qp % 8);
            String other = "192.0.2." + (11 + qp / 8);
            FrameBuilder there =
                    FrameBuilder.between(one, other).trafficClass(3).identification(step);
            PacketBuilder send = PacketBuilder.of(Operation.SEND_ONLY.on(Transport.RC))
                    .destinationQp(qp)
                    .psn(psn)
                    .ackRequest(true);
            PacketBuilder reply = PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                    .destinationQp(qp)
                    .psn(psn);
            // Every eighth is lost once.
            for (int tries = psn % 8 == 7 ? 2 : 1; tries > 0; tries--) {
                long time = step * 100_000L - tries * 20_000L + 50_000;
                reply.aeth(tries == 1 ? Syndrome.ACK : Syndrome.NAK_SEQUENCE, psn + 2 - tries);
                analyzer.accept(frame(time, there.build(send)));
                analyzer.accept(
                        frame(time + 9000, FrameBuilder.between(other, one).build(reply)));
            }
        }
        TextReport.write(analyzer.finish(), new PrintWriter(Writer.nullWriter()), false, false);
    }

    private static Frame frame(long nanos, byte[] bytes) {
        return StoredFrame.of(LinkType.ETHERNET, nanos, Unpooled.wrappedBuffer(bytes));
    }

    private static void run(String... args) {
        Main.commandLine(args).execute(args);
    }
}
