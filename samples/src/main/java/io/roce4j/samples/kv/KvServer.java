package io.roce4j.samples.kv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.WindowType;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.ConnectionRequest;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;

/**
 * Tells clients where the slot of a key is, and cleans up after them. It is all callbacks on one event loop, so it needs no
 * lock, and runs on a simulated network as it does on UDP.
 */
public final class KvServer {
    private static final int SLOTS = 4096;
    private static final int RECEIVES = 64;
    private static final int MAX_CLIENTS = 1024;
    private static final int SEND_DEPTH = 4;
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(1);

    private final EventLoop loop;
    private final ConnectionManager manager;
    private final ProtectionDomain domain;
    private final MemoryRegion table;
    private final MemoryRegion inbox;
    private final SharedReceiveQueue receives;
    private final CompletionQueue cq;
    private final Map<String, Long> offsets = new HashMap<>();
    private final Map<Integer, Client> clients = new HashMap<>();
    private long lastClientId;

    private record Client(long id, Connection connection, MemoryWindow window) {}

    /** Serves until the device is closed. */
    public KvServer(Device device) {
        loop = EventLoop.start(device);
        manager = ConnectionManager.open(device);
        domain = device.allocateDomain();
        // The table has no remote rights of its own: only windows reach it.
        table = domain.register(Memory.allocate((long) SLOTS * Slot.SIZE), Access.LOCAL_WRITE, Access.WINDOW_BIND);
        inbox = domain.register(Memory.allocate((long) RECEIVES * Slot.MAX_KEY), Access.LOCAL_WRITE);
        receives = domain.createSharedReceiveQueue(RECEIVES, 1);
        cq = device.createCompletionQueue(RECEIVES + MAX_CLIENTS * SEND_DEPTH);
        LongStream.range(0, RECEIVES).forEach(this::postReceive);
        loop.onCompletion(cq, this::onCompletion);
        manager.listen(Slot.PORT).onRequest(loop, this::onRequest);
    }

    /** Counts the clients that are connected or connecting. */
    public CompletableFuture<Integer> clients() {
        return CompletableFuture.supplyAsync(clients::size, loop);
    }

    private void onRequest(ConnectionRequest request) {
        if (clients.size() == MAX_CLIENTS) {
            request.reject(new byte[0]);
            return;
        }
        QueuePair qp = manager.createQueuePair(
                domain, QpConfig.of(QpType.RC, cq).sharedReceiveQueue(receives).sendDepth(SEND_DEPTH));
        Connection connection = request.startAccept(qp, new ConnectOptions().keepAlive(KEEP_ALIVE));
        Client client = new Client(++lastClientId, connection, domain.allocateWindow(WindowType.TYPE_2B));
        clients.put(qp.number(), client);
        connection.onStateChange(loop, state -> {
            if (state == Connection.State.CLOSED) {
                remove(client);
            }
        });
    }

    private void onCompletion(Completion completion) {
        // Answers are unsignalled, and one that fails ends its connection anyway.
        if (completion.opcode() != CompletionOpcode.RECEIVE
                && completion.opcode() != CompletionOpcode.RECEIVE_WRITE_IMMEDIATE) {
            return;
        }
        byte[] key =
                inbox.memory().read(completion.id() * Slot.MAX_KEY, (int) Math.min(completion.length(), Slot.MAX_KEY));
        postReceive(completion.id());
        Client client = clients.get(completion.qpNumber());
        if (client != null && completion.isSuccess()) {
            try {
                answer(client, new String(key, ISO_8859_1));
            } catch (VerbsException asksWithoutWaiting) {
                client.connection.disconnect();
            }
        }
    }

    /** An empty answer says that the table is full. */
    private void answer(Client client, String key) {
        QueuePair qp = client.connection.queuePair();
        int rkey = client.window.isBound() ? client.window.rkey() : client.window.nextKey();
        if (!client.window.isBound()) {
            WindowBinding all = WindowBinding.of(
                    table, 0, table.length(), Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
            qp.post(SendRequest.bind(client.window, rkey, all).signaled(false));
        }
        if (offsets.size() < SLOTS) {
            offsets.putIfAbsent(key, (long) offsets.size() * Slot.SIZE);
        }
        Long offset = offsets.get(key);
        byte[] answer = offset == null
                ? new byte[0]
                : new Slot(new RemoteAddress(table.address() + offset, rkey), client.id).encode();
        qp.post(SendRequest.sendInline(answer).signaled(false));
    }

    /** Once its window is closed, no late packet of the client reaches the table, and its locks can go. */
    private void remove(Client client) {
        clients.remove(client.connection.queuePair().number());
        client.window.close();
        client.connection.queuePair().close();
        for (long offset : offsets.values()) {
            if (table.memory().getLong(offset) == client.id) {
                table.memory().putLong(offset, Slot.UNLOCKED);
            }
        }
    }

    private void postReceive(long id) {
        receives.postReceive(id, inbox.slice(id * Slot.MAX_KEY, Slot.MAX_KEY));
    }
}
