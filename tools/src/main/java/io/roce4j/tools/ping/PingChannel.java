package io.roce4j.tools.ping;

import io.roce4j.tools.internal.Completions;
import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.Resource;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.cm.ConnectionManager;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** A queue pair that carries rping's only message: 16 big-endian bytes that name a buffer. */
final class PingChannel implements AutoCloseable {
    private static final int MESSAGE_LENGTH = 16;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** The server's "go ahead" has the same form, and its content means nothing. */
    record Offer(RemoteAddress place, long length) {
        static final Offer GO_AHEAD = new Offer(new RemoteAddress(0, 0), 0);
    }

    final QueuePair qp;

    private final Deque<Resource> resources = new ArrayDeque<>();
    private final ProtectionDomain domain;
    private final CompletionQueue cq;
    private final MemoryRegion inbox;

    PingChannel(Device device, ConnectionManager manager) {
        domain = own(device.allocateDomain());
        cq = own(device.createCompletionQueue(64));
        inbox = register(MESSAGE_LENGTH, Access.LOCAL_WRITE);
        qp = own(manager.createQueuePair(
                domain, QpConfig.of(QpType.RC, cq).sendDepth(32).receiveDepth(1)));
        qp.postReceive(0, inbox.all());
    }

    MemoryRegion register(int length, Access... access) {
        return own(domain.register(Memory.allocate(length), access));
    }

    void send(Offer offer) {
        qp.post(SendRequest.sendInline(ByteBuffer.allocate(MESSAGE_LENGTH)
                .putLong(offer.place.address())
                .putInt(offer.place.rkey())
                .putInt((int) offer.length)
                .array()));
    }

    /** Waits for the peer's next message. */
    Offer receive() throws IOException, InterruptedException {
        long length = await(CompletionOpcode.RECEIVE).length();
        if (length != MESSAGE_LENGTH) {
            throw new IOException("the peer sent " + length + " bytes where rping sends " + MESSAGE_LENGTH);
        }
        ByteBuffer message = ByteBuffer.wrap(inbox.memory().read(0, MESSAGE_LENGTH));
        qp.postReceive(0, inbox.all());
        return new Offer(
                new RemoteAddress(message.getLong(), message.getInt()), Integer.toUnsignedLong(message.getInt()));
    }

    void complete(SendRequest request) throws IOException, InterruptedException {
        qp.post(request);
        await(request.opcode().completion());
    }

    /** Skips the completions of our own messages, and throws {@link EOFException} once the connection has ended. */
    private Completion await(CompletionOpcode wanted) throws IOException, InterruptedException {
        while (true) {
            Completion completion = cq.await(PATIENCE)
                    .orElseThrow(() -> new IOException("the peer was silent for " + PATIENCE.toSeconds()
                            + " s: is it rping or roce ping, and still running?"));
            if (completion.status() == CompletionStatus.FLUSHED) {
                throw new EOFException();
            }
            if (Completions.require(completion).opcode() == wanted) {
                return completion;
            }
            if (completion.opcode() != CompletionOpcode.SEND) {
                throw new IOException("the peer sent a message out of turn: it does not speak rping's protocol");
            }
        }
    }

    private <T extends Resource> T own(T resource) {
        resources.push(resource);
        return resource;
    }

    @Override
    public void close() {
        resources.forEach(Resource::close);
    }
}
