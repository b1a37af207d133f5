package io.roce4j.lab.verbs;

import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/**
 * One of two processes that move a stream of SENDs: {@code send|receive MEBIBYTES}. It prints its endpoint, reads the
 * peer's, prints "ready", waits for a line, prints "flowing", and then its user and checksum or the status that ended it.
 */
final class StreamProcess {
    private static final int MESSAGE = 1 << 20;
    private static final int SLOTS = 8;

    private StreamProcess() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        boolean sending = args[0].equals("send");
        long messages = Long.parseLong(args[1]);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        // What Linux grants without privileges where net.core.rmem_max has its default.
        try (Device device = Device.openLoopback(new DeviceOptions().socketBuffer(104 << 10))) {
            ProtectionDomain domain = device.allocateDomain();
            CompletionQueue cq = device.createCompletionQueue(2 * SLOTS);
            QueuePair qp = domain.createQueuePair(QpConfig.of(QpType.RC, cq));
            byte[] bytes = new byte[SLOTS * MESSAGE];
            MemoryRegion region = domain.register(Memory.wrap(bytes), Access.LOCAL_WRITE);
            SplittableRandom random = new SplittableRandom(1);
            if (sending) {
                random.nextBytes(bytes);
            }
            System.out.println(device.address().getHostAddress() + " " + qp.number() + " "
                    + qp.endpoint().psn());
            String[] peer = in.readLine().split(" ", -1);
            qp.connect(
                    new Endpoint(InetAddress.getByName(peer[0]), Integer.parseInt(peer[1]), Integer.parseInt(peer[2])),
                    new QpAttributes().timeout(16));
            System.out.println("ready");
            in.readLine();

            CRC32C checksum = new CRC32C();
            for (long posted = 0, done = 0; done < messages; done++) {
                for (; posted < Math.min(messages, done + SLOTS); posted++) {
                    // Each message is another part of the random bytes, so a lost or misplaced one changes the sum.
                    long offset = sending ? random.nextInt(bytes.length - MESSAGE) : posted % SLOTS * MESSAGE;
                    if (sending) {
                        qp.post(SendRequest.send(region.slice(offset, MESSAGE)).id(offset));
                    } else {
                        qp.postReceive(offset, region.slice(offset, MESSAGE));
                    }
                }
                Completion completion = cq.await(Duration.ofSeconds(60)).orElseThrow();
                if (!completion.isSuccess()) {
                    System.out.println(completion.status());
                    return;
                }
                checksum.update(bytes, (int) completion.id(), (int) completion.length());
                if (done == 0) {
                    System.out.println("flowing");
                }
            }
            System.out.println(System.getProperty("user.name") + " " + checksum.getValue());
            // The last ACK may have to be sent again.
            in.readLine();
        }
    }
}
