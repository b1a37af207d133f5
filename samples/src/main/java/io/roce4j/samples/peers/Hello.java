package io.roce4j.samples.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;

/** Connects to a host and port and sends one message; or, with no host, waits for it. */
public final class Hello {
    private Hello() {}

    /** Takes this side's address and, for the client, the server's. */
    public static void main(String[] args) throws InterruptedException {
        Peers.run(args.length == 1 || args.length == 2, "Hello ADDRESS [SERVER]", () -> {
            if (args.length == 1) {
                receive(args[0]);
            } else {
                send(args[0], args[1]);
            }
        });
    }

    private static void send(String local, String host) throws IOException, InterruptedException {
        // README
        try (Device device = Device.open(InetAddress.getByName(local));
                ConnectionManager manager = ConnectionManager.open(device)) {
            CompletionQueue cq = device.createCompletionQueue(16);
            QueuePair qp = manager.createQueuePair(device.allocateDomain(), QpConfig.of(QpType.RC, cq));
            manager.connect(qp, new InetSocketAddress(host, 7471));
            qp.post(SendRequest.sendInline("hello".getBytes(UTF_8)));
            System.out.println(cq.await(Duration.ofSeconds(10)).orElseThrow().status());
        }
        // README
    }

    private static void receive(String local) throws IOException, InterruptedException {
        try (Device device = Device.open(InetAddress.getByName(local));
                ConnectionManager manager = ConnectionManager.open(device)) {
            ProtectionDomain domain = device.allocateDomain();
            CompletionQueue cq = device.createCompletionQueue(16);
            QueuePair qp = manager.createQueuePair(domain, QpConfig.of(QpType.RC, cq));
            MemoryRegion inbox = domain.register(Memory.allocate(256), Access.LOCAL_WRITE);
            qp.postReceive(0, inbox.all());
            Listener listener = manager.listen(7471);
            System.out.println("listening");
            Connection connection = listener.take().accept(qp);
            String text = new String(inbox.memory().read(0, (int) Peers.next(cq).length()), UTF_8);
            System.out.println(connection.peer().getHostString() + " says " + text.replaceAll("\\p{Cc}", "?"));
            connection.awaitClosed(Peers.PATIENCE);
        }
    }
}
