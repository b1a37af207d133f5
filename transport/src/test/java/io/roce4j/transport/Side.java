package io.roce4j.transport;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** One end of a test: a queue pair with one completion queue, and a region with every right. */
final class Side {
    static final int SIZE = 1 << 16;
    static final int QKEY = 0x1111;
    static final Duration PATIENCE = Duration.ofSeconds(30);

    final Device device;
    final ProtectionDomain pd;
    final CompletionChannel channel;
    final CompletionQueue cq;
    final Memory memory = Memory.wrap(new byte[SIZE]);
    final MemoryRegion region;
    final QueuePair qp;

    Side(Device device, QpType type) {
        this(device, type, config -> config);
    }

    Side(Device device, QpType type, UnaryOperator<QpConfig> change) {
        this.device = device;
        pd = device.allocateDomain();
        channel = device.createCompletionChannel();
        cq = device.createCompletionQueue(1024, channel);
        region = pd.register(memory, allRights());
        qp = pd.createQueuePair(change.apply(QpConfig.of(type, cq)));
    }

    static Set<Access> allRights() {
        Set<Access> access = Access.readWrite();
        access.addAll(List.of(Access.WINDOW_BIND, Access.FLUSH_GLOBAL));
        return access;
    }

    static InetAddress address(String literal) {
        return NetUtil.createInetAddressFromIpAddressString(literal);
    }

    Sge slice(long offset, long length) {
        return region.slice(offset, length);
    }

    byte[] fill(long offset, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(offset + length).nextBytes(bytes);
        memory.write(offset, bytes);
        return bytes;
    }

    Completion next() {
        try {
            return cq.await(PATIENCE).orElseThrow(() -> new AssertionError("no completion"));
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Posts {@code request} and returns how it ended. */
    CompletionStatus run(SendRequest request) {
        qp.post(request);
        return next().status();
    }

    /** Drains the completion queue into entries such as "3 FLUSHED". */
    List<String> drained() {
        return cq.drain().stream()
                .map(completion -> completion.id() + " " + completion.status())
                .toList();
    }

    List<AsyncEvent.Type> events() {
        return device.drainEvents().stream().map(AsyncEvent::type).toList();
    }

    SendRequest datagramTo(InetAddress address, int qpNumber, Sge... buffers) {
        return SendRequest.send(buffers).to(pd.createAddressHandle(AddressVector.to(address)), qpNumber, QKEY);
    }
}
