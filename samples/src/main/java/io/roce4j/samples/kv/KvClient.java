package io.roce4j.samples.kv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionManager;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Reads and changes values by one-sided requests. Its operations run one after the other, on its event loop. */
public final class KvClient {
    private static final Duration LOCK_PAUSE = Duration.ofNanos(200_000);

    private final EventLoop loop;
    private final QueuePair qp;
    private final MemoryRegion scratch;
    private final Map<String, Slot> slots = new HashMap<>();
    private final CompletableFuture<Connection> connected;
    private CompletableFuture<?> previous;
    private CompletableFuture<Completion> answer = new CompletableFuture<>();

    /** Starts to connect. {@code loop} belongs to {@code device}. */
    public KvClient(Device device, EventLoop loop, InetAddress server) {
        this.loop = loop;
        ConnectionManager manager = ConnectionManager.open(device);
        CompletionQueue cq = device.createCompletionQueue(4);
        qp = manager.createQueuePair(device.allocateDomain(), QpConfig.of(QpType.RC, cq));
        scratch = qp.domain().register(Memory.allocate(Slot.SIZE), Access.LOCAL_WRITE);
        loop.onCompletion(cq, completion -> answer.complete(completion));
        connected = manager.connectAsync(
                loop,
                qp,
                new InetSocketAddress(server, Slot.PORT),
                new ConnectOptions().keepAlive(Duration.ofSeconds(1)));
        previous = connected;
    }

    /** Returns the value of {@code key}, which is empty until it is set. It takes no lock. */
    public CompletableFuture<String> get(String key) {
        return inTurn(key, this::read);
    }

    /** Replaces the value of {@code key} under its lock, and returns the new one. */
    public CompletableFuture<String> update(String key, UnaryOperator<String> change) {
        return inTurn(
                key,
                slot -> lock(slot)
                        .thenCompose(locked -> read(slot)
                                .thenApply(change)
                                .thenCompose(value -> write(slot, value))
                                .exceptionallyCompose(failure ->
                                        unlock(slot).thenCompose(unlocked -> CompletableFuture.failedFuture(failure))))
                        .thenCompose(value -> unlock(slot).thenApply(unlocked -> value)));
    }

    private synchronized CompletableFuture<String> inTurn(
            String key, Function<Slot, CompletableFuture<String>> operation) {
        CompletableFuture<String> result = previous.handle((value, failure) -> key)
                .thenCompose(ready -> connected)
                .thenComposeAsync(connection -> locate(key), loop)
                .thenCompose(operation);
        previous = result;
        return result;
    }

    private CompletableFuture<Slot> locate(String key) {
        Slot known = slots.get(key);
        if (known != null) {
            return completedFuture(known);
        }
        byte[] bytes = fitting("key", key, Slot.MAX_KEY);
        answer = new CompletableFuture<>();
        qp.postReceive(0, scratch.all());
        return loop.submit(qp, SendRequest.sendInline(bytes))
                .thenCompose(sent -> answer)
                .thenApply(received -> {
                    if (!received.isSuccess() || received.length() == 0) {
                        throw new IllegalStateException(
                                received.isSuccess() ? "the table is full" : "the connection has ended");
                    }
                    Slot slot = Slot.decode(scratch.memory().read(0, Slot.ENCODED_LENGTH));
                    slots.put(key, slot);
                    return slot;
                });
    }

    private CompletableFuture<Slot> lock(Slot slot) {
        CompletableFuture<Slot> locked = new CompletableFuture<>();
        tryLock(slot, locked);
        return locked;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // its outcome goes to the other future
    private void tryLock(Slot slot, CompletableFuture<Slot> locked) {
        swapLock(slot, Slot.UNLOCKED, slot.clientId()).whenComplete((completion, failure) -> {
            if (failure != null) {
                locked.completeExceptionally(failure);
            } else if (scratch.memory().getLong(0) == Slot.UNLOCKED) {
                locked.complete(slot);
            } else {
                loop.schedule(LOCK_PAUSE, () -> tryLock(slot, locked));
            }
        });
    }

    private CompletableFuture<Completion> unlock(Slot slot) {
        return swapLock(slot, slot.clientId(), Slot.UNLOCKED);
    }

    private CompletableFuture<Completion> swapLock(Slot slot, long expected, long replacement) {
        return loop.submit(
                qp, SendRequest.compareSwap(scratch.slice(0, Long.BYTES), slot.lock(), expected, replacement));
    }

    private CompletableFuture<String> read(Slot slot) {
        return loop.submit(qp, SendRequest.read(scratch.slice(0, 1 + Slot.MAX_VALUE), slot.value()))
                .thenApply(done ->
                        new String(scratch.memory().read(1, scratch.memory().getByte(0) & 0xFF), UTF_8));
    }

    private CompletableFuture<String> write(Slot slot, String value) {
        byte[] bytes = fitting("value", value, Slot.MAX_VALUE);
        byte[] counted = ByteBuffer.allocate(1 + bytes.length)
                .put((byte) bytes.length)
                .put(bytes)
                .array();
        return loop.submit(qp, SendRequest.writeInline(counted, slot.value())).thenApply(done -> value);
    }

    private static byte[] fitting(String what, String text, int most) {
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > most) {
            throw new IllegalArgumentException("a " + what + " has at most " + most + " bytes, not " + bytes.length);
        }
        return bytes;
    }
}
