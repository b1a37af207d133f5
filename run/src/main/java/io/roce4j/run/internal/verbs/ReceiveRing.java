package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.check.QpWatch;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.Sge;
import io.roce4j.transport.internal.host.Host;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A program's posted receives. Posting one rings no doorbell, so each is taken when a packet needs it. */
final class ReceiveRing {
    // struct rxe_recv_wqe
    private static final int SGE_COUNT = 28;
    private static final int SGES = 40;

    private static final int REMEMBERED = 16;

    private final int maxSge;
    private final ProtectionDomain domain;
    /** The last that were taken, since one of them may yet fail. */
    private final QpWatch.@Nullable Receive[] taken = new QpWatch.Receive[REMEMBERED];
    /** Under {@code --check}: where each entry was posted. */
    private final Map<Integer, Stack> stacks = new HashMap<>();

    private Ring ring;
    private int announced;

    ReceiveRing(Rings rings, ProtectionDomain domain, int depth, int maxSge) {
        this.domain = domain;
        this.maxSge = maxSge;
        ring = rings.create(depth, SGES + maxSge * ScatterList.ENTRY_SIZE);
    }

    Ring ring() {
        return ring;
    }

    int maxSge() {
        return maxSge;
    }

    /** Gives {@code sink} the oldest receive, and tells whether there was one. */
    boolean take(Host.ReceiveSink sink) {
        if (ring.waiting() == 0) {
            return false;
        }
        int index = ring.own();
        long id = ring.bytes().getLong(ring.slot(index));
        Sge[] buffers = buffersOf(index);
        taken[index % REMEMBERED] =
                new QpWatch.Receive(id, Arrays.asList(buffers), stacks.getOrDefault(index, Stack.NONE), domain);
        ring.consumeUpTo(ring.next(index));
        sink.post(id, buffers);
        return true;
    }

    void resize(int depth) {
        ring = ring.resized(depth, false);
        stacks.clear();
        announced = ring.posted();
    }

    /** Notes where the entries since the last call were posted. */
    void announce(Stack call) {
        for (int end = ring.posted(); announced != end; announced = ring.next(announced)) {
            stacks.put(announced, call);
        }
    }

    /** Returns the newest receive with this id that was taken a moment ago. */
    Optional<QpWatch.Receive> taken(long id) {
        return IntStream.rangeClosed(1, REMEMBERED)
                .mapToObj(age -> taken[((ring.own() - age) & ring.capacity()) % REMEMBERED])
                .filter(Objects::nonNull)
                .filter(receive -> receive.id() == id)
                .findFirst();
    }

    /** Returns where a receive was posted that waits and has this key. */
    Optional<Stack> userOf(int key) {
        for (int index = ring.own(), end = ring.posted(); index != end; index = ring.next(index)) {
            if (Arrays.stream(buffersOf(index)).anyMatch(buffer -> buffer.lkey() == key)) {
                return Optional.of(stacks.getOrDefault(index, Stack.NONE));
            }
        }
        return Optional.empty();
    }

    private Sge[] buffersOf(int index) {
        int at = ring.slot(index);
        int count = ring.bytes().getInt(at + SGE_COUNT);
        return count < 0 || count > maxSge ? ScatterList.unusable() : ScatterList.read(ring.bytes(), at + SGES, count);
    }
}
