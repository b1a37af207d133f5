package io.roce4j.samples.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.roce4j.transport.Access;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * A peer for {@code ibv_rc_pingpong -g 1}, with its defaults: 4096 bytes at MTU 1024. It shows how to connect without the
 * connection manager, by swapping endpoints over TCP.
 */
public final class RcPingPong {
    private static final int PORT = 18_515;
    private static final int SIZE = 4096;
    /** LID, QP number, PSN and GID, as a C string. */
    private static final int ENDPOINT_LENGTH = 52;

    private static final byte[] DONE = "done\0".getBytes(US_ASCII);

    private final CompletionQueue sent;
    private final CompletionQueue received;
    private final MemoryRegion buffer;
    private final QueuePair qp;

    private RcPingPong(Device device) {
        ProtectionDomain domain = device.allocateDomain();
        sent = device.createCompletionQueue(1);
        received = device.createCompletionQueue(1);
        buffer = domain.register(Memory.allocate(SIZE), Access.LOCAL_WRITE);
        qp = domain.createQueuePair(QpConfig.of(QpType.RC, sent, received));
    }

    /** Takes the peer's {@code -n}, this side's address and, for the client, the server's. */
    public static void main(String[] args) throws InterruptedException {
        Peers.run(
                (args.length == 2 || args.length == 3) && args[0].matches("[1-9]\\d{0,8}"),
                "RcPingPong ITERATIONS ADDRESS [SERVER]",
                () -> {
                    int iterations = Integer.parseInt(args[0]);
                    try (Device device = Device.open(InetAddress.getByName(args[1]))) {
                        if (args.length == 2) {
                            new RcPingPong(device).serve(device.address(), iterations);
                        } else {
                            new RcPingPong(device).call(device.address(), InetAddress.getByName(args[2]), iterations);
                        }
                    }
                    System.out.println(iterations + " round trips of " + SIZE + " bytes");
                });
    }

    private void call(InetAddress local, InetAddress server, int iterations) throws IOException, InterruptedException {
        try (Socket socket = new Socket(server, PORT, local, 0)) {
            socket.getOutputStream().write(ourEndpoint());
            connect(socket);
            socket.getOutputStream().write(DONE);
        }
        // With -c, the server wants a 0 at the start of each page. It sends back what it got.
        byte[] message = new byte[SIZE];
        for (int i = 1; i <= iterations; i++) {
            Arrays.fill(message, 1, SIZE, (byte) i);
            buffer.memory().write(0, message);
            qp.post(SendRequest.send(buffer.all()));
            Peers.next(sent);
            receive();
            if (!Arrays.equals(buffer.memory().read(0, SIZE), message)) {
                throw new IOException("message " + i + " came back changed");
            }
        }
    }

    private void serve(InetAddress local, int iterations) throws IOException, InterruptedException {
        try (ServerSocket listener = new ServerSocket(PORT, 1, local)) {
            System.out.println("listening");
            try (Socket socket = listener.accept()) {
                byte[] ours = ourEndpoint();
                connect(socket);
                socket.getOutputStream().write(ours);
                socket.getInputStream().readNBytes(DONE.length);
            }
        }
        for (int i = 0; i < iterations; i++) {
            receive();
            qp.post(SendRequest.send(buffer.all()));
            Peers.next(sent);
        }
    }

    private void receive() throws IOException, InterruptedException {
        Peers.next(received);
        qp.postReceive(0, buffer.all());
    }

    private byte[] ourEndpoint() {
        Endpoint ours = qp.endpoint();
        byte[] address = ours.address().getAddress();
        byte[] gid = ByteBuffer.allocate(16)
                .putInt(8, 0xffff)
                .put(16 - address.length, address)
                .array();
        return "0000:%06x:%06x:%s\0"
                .formatted(ours.qpNumber(), ours.psn(), HexFormat.of().formatHex(gid))
                .getBytes(US_ASCII);
    }

    private void connect(Socket socket) throws IOException {
        socket.setSoTimeout((int) Peers.PATIENCE.toMillis());
        String theirs = new String(socket.getInputStream().readNBytes(ENDPOINT_LENGTH), US_ASCII);
        if (!theirs.matches("\\p{XDigit}{4}(:\\p{XDigit}{6}){2}:\\p{XDigit}{32}\0")) {
            throw new IOException("the peer is not ibv_rc_pingpong");
        }
        Endpoint peer = new Endpoint(
                socket.getInetAddress(),
                HexFormat.fromHexDigits(theirs, 5, 11),
                HexFormat.fromHexDigits(theirs, 12, 18));
        qp.connect(peer, new QpAttributes().pathMtu(1024).timeout(18));
        qp.postReceive(0, buffer.all());
    }
}
