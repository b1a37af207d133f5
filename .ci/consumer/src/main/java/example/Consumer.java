package example;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.JsonReport;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.html.HtmlReport;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.probe.Probe;
import io.roce4j.probe.Target;
import io.roce4j.tools.perf.PerfClient;
import io.roce4j.tools.perf.PerfServer;
import io.roce4j.tools.perf.PerfSettings;
import io.roce4j.tools.perf.Workload;
import io.roce4j.transport.Access;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.FutureTask;

/** Uses each installed library, and each library that one of them embeds or reads by reflection. */
public final class Consumer {
    private Consumer() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        try (Device a = Device.openLoopback();
                Device b = Device.openLoopback()) {
            System.out.println(String.join(
                    ", ",
                    write(a, b),
                    Operation.SEND_ONLY.on(Transport.RC).toString(),
                    analyze(Path.of(args[0])),
                    probe(),
                    measure(a, b)));
        }
    }

    private static String write(Device a, Device b) throws InterruptedException {
        ProtectionDomain remote = b.allocateDomain();
        CompletionQueue cq = a.createCompletionQueue(16);
        QueuePair qp = a.allocateDomain().createQueuePair(QpConfig.of(QpType.RC, cq));
        QueuePair.connect(qp, remote.createQueuePair(QpConfig.of(QpType.RC, b.createCompletionQueue(16))));
        MemoryRegion target = remote.register(Memory.allocate(64), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        qp.post(SendRequest.writeInline(new byte[8], target.remote(0)));
        return cq.await(Duration.ofSeconds(30)).orElseThrow().status().name();
    }

    private static String analyze(Path capture) throws IOException {
        AnalyzerOptions options = new AnalyzerOptions();
        StringWriter html = new StringWriter();
        Report report;
        try (HtmlReport page = new HtmlReport(options);
                CaptureReader frames = CaptureReader.open(capture)) {
            report = Analyzer.analyze(capture, options);
            page.show(report);
            page.read(frames);
            page.write("sample", html);
        }
        String rule = report.findings().get(0).rule().id();
        StringWriter json = new StringWriter();
        JsonReport.write(report, json);
        return rule + ", JSON " + json.toString().contains(rule) + ", HTML "
                + html.toString().contains(rule);
    }

    private static String probe() throws IOException {
        return Probe.run(Target.self(), Probe.standardCases().subList(0, 1))
                .results()
                .get(0)
                .outcome()
                .name();
    }

    private static String measure(Device a, Device b) throws IOException, InterruptedException {
        Workload workload = new Workload(Workload.Operation.WRITE, 8, 1, 1, true);
        PerfSettings settings =
                new PerfSettings(workload, 1024, OptionalInt.empty(), Duration.ZERO, Duration.ZERO, OptionalLong.of(9));
        try (PerfServer server = new PerfServer(b, 0)) {
            new Thread(new FutureTask<>(() -> server.serve(settings))).start();
            return String.valueOf(PerfClient.run(a, new InetSocketAddress(b.address(), server.port()), settings)
                    .latency()
                    .isPresent());
        }
    }
}
