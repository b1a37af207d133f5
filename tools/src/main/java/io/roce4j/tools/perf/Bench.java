package io.roce4j.tools.perf;

import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Sge;
import java.io.IOException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * One side's queue pairs and memory. The memory is a row of message-sized slots. Timed messages all use slot 0, which keeps
 * them in the cache as other benchmarks do. Before them a full pipeline of messages goes through a slot each, so that the
 * data check at the end sees more than the last message.
 */
final class Bench implements AutoCloseable {
    private static final int CHECKED_BYTES = 32 << 20;
    private static final int POLLS_BEFORE_YIELD = 64;
    private static final int PIECE = 1 << 16;
    private static final int SPARE_REQUESTS = 16;

    final Workload workload;
    /** How many messages on each queue pair have a slot of their own. */
    final int checkRounds;

    final int receiveDepth;
    final MemoryRegion region;
    final List<QueuePair> queuePairs;

    /** Is asked while nothing completes. */
    Watch watch = () -> {};

    private final ProtectionDomain domain;
    private final CompletionQueue cq;
    private int emptyPolls;
    private long lastLook = System.nanoTime();

    Bench(Device device, Workload workload, boolean checked, Access... remoteRights) {
        this(device, workload, checked, Optional.empty(), remoteRights);
    }

    Bench(Device device, Workload workload, boolean checked, Optional<FixedPeer> fixed, Access... remoteRights) {
        this.workload = workload;
        int count = workload.queuePairs();
        checkRounds = checked ? Math.max(1, Math.min(workload.depth(), CHECKED_BYTES / workload.size() / count)) : 0;
        receiveDepth = workload.operation() == Operation.SEND ? 2 * workload.depth() + SPARE_REQUESTS : 0;
        int sendDepth = workload.depth() + SPARE_REQUESTS;
        domain = device.allocateDomain();
        cq = device.createCompletionQueue(count * (sendDepth + receiveDepth));
        Set<Access> rights = EnumSet.of(Access.LOCAL_WRITE, remoteRights);
        Memory memory =
                Memory.allocate(checked ? offset(checkRounds, 0) : Math.max(workload.size(), Handshake.CYCLE_BUFFER));
        region = fixed.map(FixedPeer::buffer)
                .map(buffer -> domain.register(memory, buffer.address(), rights, buffer.rkey()))
                .orElseGet(() -> domain.register(memory, rights));
        QpConfig config = QpConfig.of(QpType.RC, cq)
                .sendDepth(sendDepth)
                .receiveDepth(receiveDepth)
                .maxSendSge(1)
                .maxReceiveSge(1)
                .maxInline(0);
        fixed.ifPresent(peer -> config.number(peer.ownQpNumber()));
        queuePairs = Stream.generate(() -> domain.createQueuePair(config))
                .limit(count)
                .toList();
    }

    /** Polls, and now and then yields: if both sides share a core, each would else spin through its whole time slice. */
    @SuppressWarnings("ThreadPriorityCheck")
    int poll(Completion[] into) throws IOException {
        int count = cq.poll(into);
        emptyPolls = count == 0 ? emptyPolls + 1 : 0;
        if (emptyPolls == POLLS_BEFORE_YIELD) {
            emptyPolls = 0;
            Thread.yield();
            if (System.nanoTime() - lastLook > Watch.INTERVAL_MILLIS * 1_000_000L) {
                watch.look();
                lastLook = System.nanoTime();
            }
        }
        return count;
    }

    /** Returns where the slot of one message of the check starts. */
    long offset(int round, int qp) {
        return (1 + (long) round * workload.queuePairs() + qp) * workload.size();
    }

    Sge slot(long offset) {
        return region.slice(offset, workload.size());
    }

    /** Fills the memory with the random bytes that both sides can make. */
    void fill() {
        SplittableRandom random = new SplittableRandom(workload.size());
        for (long offset = 0; offset < region.length(); offset += PIECE) {
            region.memory().write(offset, nextPiece(random, offset));
        }
    }

    /** Tells whether the memory now holds what {@link #fill} put into the peer's. */
    boolean holdsFill() {
        SplittableRandom random = new SplittableRandom(workload.size());
        for (long offset = 0; offset < region.length(); offset += PIECE) {
            byte[] expected = nextPiece(random, offset);
            if (!Arrays.equals(expected, region.memory().read(offset, expected.length))) {
                return false;
            }
        }
        return true;
    }

    private byte[] nextPiece(SplittableRandom random, long offset) {
        byte[] piece = new byte[(int) Math.min(PIECE, region.length() - offset)];
        random.nextBytes(piece);
        return piece;
    }

    @Override
    public void close() {
        queuePairs.forEach(QueuePair::close);
        region.close();
        cq.close();
        domain.close();
    }
}
