package io.roce4j.samples.peers;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.WindowType;
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.Listener;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Copies a file the way storage protocols move data. For each chunk the receiver binds a memory window and sends its key.
 * The sender WRITEs through it and replies with a SEND that invalidates the key, so the chunk cannot change once the
 * receiver looks at it. The receiver's buffer itself has no remote rights.
 */
public final class FileTransfer {
    private static final int PORT = 7472;
    private static final int CHUNK = 1 << 20;

    private final ConnectionManager manager;
    private final ProtectionDomain domain;
    private final CompletionQueue sent;
    private final CompletionQueue received;
    private final QueuePair qp;
    private final byte[] chunk = new byte[CHUNK];
    private final MemoryRegion chunkRegion;
    /** Each message is one number: a key from the receiver, a chunk's length from the sender. */
    private final ByteBuffer message = ByteBuffer.allocate(Integer.BYTES);

    private final MemoryRegion messageRegion;

    private FileTransfer(Device device, ConnectionManager manager) {
        this.manager = manager;
        domain = device.allocateDomain();
        sent = device.createCompletionQueue(4);
        received = device.createCompletionQueue(4);
        qp = manager.createQueuePair(domain, QpConfig.of(QpType.RC, sent, received));
        chunkRegion = domain.register(Memory.wrap(chunk), Access.LOCAL_WRITE, Access.WINDOW_BIND);
        messageRegion = domain.register(Memory.wrap(message), Access.LOCAL_WRITE);
        qp.postReceive(0, messageRegion.all());
    }

    /** Takes {@code receive FILE ADDRESS} or {@code send FILE ADDRESS RECEIVER}. */
    public static void main(String[] args) throws InterruptedException {
        boolean sending = args.length == 4 && args[0].equals("send");
        boolean receiving = args.length == 3 && args[0].equals("receive");
        Peers.run(sending || receiving, "FileTransfer (receive NEW-FILE ADDRESS | send FILE ADDRESS RECEIVER)", () -> {
            try (Device device = Device.open(InetAddress.getByName(args[2]));
                    ConnectionManager manager = ConnectionManager.open(device)) {
                FileTransfer transfer = new FileTransfer(device, manager);
                Path file = Path.of(args[1]);
                long bytes = sending ? transfer.send(file, args[3]) : transfer.receiveWholeOrNothing(file);
                System.out.println((sending ? "sent " : "received ") + bytes + " bytes");
            }
        });
    }

    /** A chunk that is not full is the last. One more message from the receiver says that the file is stored. */
    private long send(Path file, String receiver) throws IOException, InterruptedException {
        long total = 0;
        try (InputStream in = Files.newInputStream(file)) {
            manager.connect(qp, new InetSocketAddress(receiver, PORT));
            int length;
            do {
                length = in.readNBytes(chunk, 0, CHUNK);
                awaitMessage();
                int key = message.getInt(0);
                qp.post(SendRequest.write(chunkRegion.slice(0, length), new RemoteAddress(0, key))
                        .signaled(false));
                qp.post(messageOf(length).invalidate(key));
                Peers.next(sent);
                total += length;
            } while (length == CHUNK);
        }
        Peers.next(received);
        return total;
    }

    private long receiveWholeOrNothing(Path file) throws IOException, InterruptedException {
        OutputStream out = Files.newOutputStream(file, CREATE_NEW, WRITE);
        Connection connection;
        long total;
        try (out) {
            Listener listener = manager.listen(PORT);
            System.out.println("listening");
            connection = listener.take().accept(qp);
            total = receive(out);
        } catch (IOException e) {
            Files.delete(file);
            throw e;
        }
        qp.post(messageOf(0));
        connection.awaitClosed(Peers.PATIENCE);
        return total;
    }

    private long receive(OutputStream out) throws IOException, InterruptedException {
        MemoryWindow window = domain.allocateWindow(WindowType.TYPE_2B);
        WindowBinding grant = WindowBinding.of(chunkRegion, 0, CHUNK, Access.REMOTE_WRITE, Access.ZERO_BASED);
        long total = 0;
        int length;
        do {
            int key = window.nextKey();
            qp.post(SendRequest.bind(window, key, grant));
            qp.post(messageOf(key));
            Peers.next(sent, 2);
            boolean revoked = awaitMessage().invalidatedKey().stream().anyMatch(invalidated -> invalidated == key);
            length = message.getInt(0);
            if (!revoked || length < 0 || length > CHUNK) {
                throw new IOException("the sender kept the window open, or claims more than it holds");
            }
            out.write(chunk, 0, length);
            total += length;
        } while (length == CHUNK);
        return total;
    }

    /** The peer sends nothing more until it has our answer, so the buffer can be posted again before it is read. */
    private Completion awaitMessage() throws IOException, InterruptedException {
        Completion completion = Peers.next(received);
        qp.postReceive(0, messageRegion.all());
        return completion;
    }

    private static SendRequest messageOf(int number) {
        return SendRequest.sendInline(
                ByteBuffer.allocate(Integer.BYTES).putInt(number).array());
    }
}
