package io.roce4j.samples.peers;

import io.roce4j.transport.Access;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Completion;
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
import io.roce4j.transport.cm.DatagramService;
import io.roce4j.transport.cm.Listener;
import io.roce4j.transport.cm.MulticastGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;

/**
 * A peer for three examples of librdmacm, with their defaults of ten messages of 100 bytes: {@code ucmatose} (connections),
 * {@code udaddy} (datagram services) and {@code mckey} (multicast).
 */
public final class CmExamplePeer {
    private static final List<String> ROLES = List.of("ucmatose", "udaddy", "mckey-send", "mckey-receive");
    private static final int UCMATOSE_PORT = 7471;
    private static final int UDADDY_PORT = 7174;
    private static final int COUNT = 10;
    private static final int SIZE = 100;

    private final ConnectionManager manager;
    private final ProtectionDomain domain;
    private final CompletionQueue sent;
    private final CompletionQueue received;
    private final QueuePair qp;

    private CmExamplePeer(Device device, ConnectionManager manager, QpType type) {
        this.manager = manager;
        domain = device.allocateDomain();
        sent = device.createCompletionQueue(COUNT);
        received = device.createCompletionQueue(COUNT);
        qp = manager.createQueuePair(domain, QpConfig.of(type, sent, received));
        MemoryRegion inbox = domain.register(Memory.allocate(QueuePair.GRH_LENGTH + SIZE), Access.LOCAL_WRITE);
        for (int i = 0; i < COUNT; i++) {
            qp.postReceive(i, inbox.all());
        }
    }

    /** Takes the role, this side's address, and the server (left out to be the server) or the multicast group. */
    public static void main(String[] args) throws InterruptedException {
        boolean fit = (args.length == 3 || (args.length == 2 && args[0].startsWith("u"))) && ROLES.contains(args[0]);
        Peers.run(
                fit,
                "CmExamplePeer (ucmatose|udaddy ADDRESS [SERVER] | mckey-send|mckey-receive ADDRESS GROUP)",
                () -> {
                    try (Device device = Device.open(InetAddress.getByName(args[1]));
                            ConnectionManager manager = ConnectionManager.open(device)) {
                        CmExamplePeer peer =
                                new CmExamplePeer(device, manager, args[0].equals("ucmatose") ? QpType.RC : QpType.UD);
                        switch (args[0] + (args.length == 2 ? " server" : "")) {
                            case "ucmatose server" -> peer.acceptConnection();
                            case "ucmatose" -> peer.makeConnection(args[2]);
                            case "udaddy server" -> peer.offerDatagramService();
                            case "udaddy" -> peer.useDatagramService(args[2]);
                            default -> peer.joinGroup(InetAddress.getByName(args[2]), args[0].equals("mckey-send"));
                        }
                    }
                    System.out.println("test complete");
                });
    }

    /** ucmatose's server sends first, and is the one to disconnect. */
    private void acceptConnection() throws IOException, InterruptedException {
        Listener listener = manager.listen(UCMATOSE_PORT);
        System.out.println("listening");
        Connection connection = listener.take().accept(qp);
        sendAll(message());
        receiveAll();
        connection.close();
    }

    private void makeConnection(String server) throws IOException, InterruptedException {
        Connection connection = manager.connect(qp, new InetSocketAddress(server, UCMATOSE_PORT));
        receiveAll();
        sendAll(message());
        if (!connection.awaitClosed(Peers.PATIENCE)) {
            throw new IOException("the server did not disconnect");
        }
    }

    /** udaddy's client sends first, with its QP number as immediate data. */
    private void offerDatagramService() throws IOException, InterruptedException {
        manager.publish(UDADDY_PORT, qp, new byte[0]);
        System.out.println("listening");
        Completion last = receiveAll();
        sendAll(datagram(Objects.requireNonNull(last.source()), last.sourceQp(), ConnectionManager.DATAGRAM_QKEY));
    }

    private void useDatagramService(String server) throws IOException, InterruptedException {
        DatagramService service = manager.resolve(new InetSocketAddress(server, UDADDY_PORT));
        sendAll(datagram(service.address(), service.qpNumber(), service.qkey()));
        receiveAll();
    }

    private void joinGroup(InetAddress address, boolean sender) throws IOException, InterruptedException {
        try (MulticastGroup group = manager.join(qp, address)) {
            System.out.println("listening");
            if (sender) {
                sendAll(group.address(message()));
            } else {
                receiveAll();
            }
        }
    }

    private static SendRequest message() {
        return SendRequest.sendInline(new byte[SIZE]);
    }

    private SendRequest datagram(InetAddress address, int qpNumber, int qkey) {
        return message()
                .immediate(qp.number())
                .to(domain.createAddressHandle(AddressVector.to(address)), qpNumber, qkey);
    }

    private void sendAll(SendRequest request) throws IOException, InterruptedException {
        for (int i = 0; i < COUNT; i++) {
            qp.post(request);
        }
        Peers.next(sent, COUNT);
    }

    private Completion receiveAll() throws IOException, InterruptedException {
        return Peers.next(received, COUNT);
    }
}
