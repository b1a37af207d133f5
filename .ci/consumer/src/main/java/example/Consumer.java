package example;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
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
import java.nio.file.Path;
import java.time.Duration;

/** Uses each of the three installed libraries once. */
public final class Consumer {
    private Consumer() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        try (Device a = Device.openLoopback();
                Device b = Device.openLoopback()) {
            ProtectionDomain remote = b.allocateDomain();
            CompletionQueue cq = a.createCompletionQueue(16);
            QueuePair qp = a.allocateDomain().createQueuePair(QpConfig.of(QpType.RC, cq));
            QueuePair.connect(qp, remote.createQueuePair(QpConfig.of(QpType.RC, b.createCompletionQueue(16))));
            MemoryRegion target = remote.register(Memory.allocate(64), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
            qp.post(SendRequest.writeInline(new byte[8], target.remote(0)));
            System.out.println(cq.await(Duration.ofSeconds(30)).orElseThrow().status() + ", "
                    + Analyzer.analyze(Path.of(args[0])).findings().get(0).rule().id() + ", "
                    + Operation.SEND_ONLY.on(Transport.RC));
        }
    }
}
