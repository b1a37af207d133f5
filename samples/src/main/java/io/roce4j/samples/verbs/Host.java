package io.roce4j.samples.verbs;

import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import java.io.IOException;
import java.time.Duration;

/**
 * One end of a sample's connection.
 *
 * @param device a device on a loopback address
 * @param domain its protection domain
 * @param cq the completion queue of both directions
 * @param qp an RC queue pair
 */
record Host(Device device, ProtectionDomain domain, CompletionQueue cq, QueuePair qp) implements AutoCloseable {
    static Host open() throws IOException {
        Device device = Device.openLoopback();
        ProtectionDomain domain = device.allocateDomain();
        CompletionQueue cq = device.createCompletionQueue(64);
        return new Host(device, domain, cq, domain.createQueuePair(QpConfig.of(QpType.RC, cq)));
    }

    /** Connects two hosts, from whatever state their queue pairs are in. */
    static void connect(Host a, Host b) {
        a.qp.modify(QpState.RESET);
        b.qp.modify(QpState.RESET);
        QueuePair.connect(a.qp, b.qp, new QpAttributes().timeout(18));
    }

    MemoryRegion register(Access... access) {
        return domain.register(Memory.allocate(4096), access);
    }

    Completion next() throws InterruptedException {
        return cq.await(Duration.ofSeconds(30)).orElseThrow();
    }

    /** Posts {@code request} and waits for its end. */
    CompletionStatus run(SendRequest request) throws InterruptedException {
        qp.post(request);
        return next().status();
    }

    @Override
    public void close() {
        device.close();
    }
}
