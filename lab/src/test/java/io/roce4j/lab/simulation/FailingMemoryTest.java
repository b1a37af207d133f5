package io.roce4j.lab.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.Device;
import io.roce4j.transport.Faults;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryStore;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.SimulatedNetwork;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Queue pairs between the same two devices move data through memory that fails at random moments, on a lossy network. Each
 * store holds one byte value, so data that crossed from one queue pair to another would show.
 */
class FailingMemoryTest {
    private static final int SIZE = 40_000;

    @Test
    void aFaultEndsItsOwnQueuePairAndNoOther() {
        int faults = 0;
        for (long seed : SimulationTest.seeds(300)) {
            try (SimulatedNetwork network = SimulatedNetwork.create(seed)) {
                faults += run(network, new SplittableRandom(seed));
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("replay with -Droce4j.seed=" + seed + ": " + e.getMessage(), e);
            }
        }
        assertThat(Long.getLong("roce4j.seed") != null || faults > 200)
                .as("%d faults", faults)
                .isTrue();
    }

    private static int run(SimulatedNetwork network, SplittableRandom random) {
        network.setFaults(Faults.NONE
                .withLoss(random.nextDouble(0.01))
                .withDuplication(0.01)
                .withDelay(Duration.ofNanos(20_000)));
        Device a = network.openDevice();
        Device b = network.openDevice();
        List<Pair> pairs = IntStream.rangeClosed(1, 4)
                .mapToObj(value -> new Pair(a, b, (byte) value, random))
                .toList();
        network.advance(Duration.ofMinutes(1));
        List<AsyncEvent> events = Stream.concat(a.drainEvents().stream(), b.drainEvents().stream())
                .toList();
        return (int) pairs.stream().filter(pair -> pair.verify(events)).count();
    }

    private static final class Pair {
        private static final int REQUESTS = 10;

        private final Station from;
        private final Station to;
        private final Store local;
        private final Store remote;

        Pair(Device a, Device b, byte value, SplittableRandom random) {
            from = Station.on(a, QpType.RC);
            to = Station.on(b, QpType.RC);
            local = new Store(value, random);
            remote = new Store(value, random);
            QueuePair.connect(from.qp(), to.qp(), new QpAttributes().pathMtu(1024 << random.nextInt(3)));
            MemoryRegion here = from.domain().register(Memory.of(local), Access.LOCAL_WRITE);
            MemoryRegion there = to.domain().register(Memory.of(remote), Access.readWrite());
            for (int id = 0; id < REQUESTS; id++) {
                Sge range = here.slice(0, random.nextInt(1, SIZE));
                to.qp().postReceive(id, there.all());
                SendRequest request = switch (random.nextInt(4)) {
                    case 0 -> SendRequest.send(range);
                    case 1 -> SendRequest.write(range, there.remote(0));
                    case 2 -> SendRequest.read(range, there.remote(0));
                    default -> SendRequest.fetchAdd(here.slice(0, 8), there.remote(0), 0);
                };
                from.qp().post(request.id(id));
            }
        }

        /** Tells whether a store failed. */
        boolean verify(List<AsyncEvent> events) {
            List<Completion> done = from.sendCq().drain();
            assertThat(done)
                    .extracting(Completion::id)
                    .isEqualTo(LongStream.range(0, REQUESTS).boxed().toList());
            assertThat(local.foreign || remote.foreign)
                    .as("bytes of another store arrived")
                    .isFalse();
            assertThat(events.contains(new AsyncEvent(AsyncEvent.Type.QP_FATAL, from.qp())))
                    .isEqualTo(from.qp().failure().orElse("").contains("memory"));
            // A write that was held back fails the next packet, which a sender that has failed itself never sends.
            if (!local.failed) {
                assertThat(events.contains(new AsyncEvent(AsyncEvent.Type.QP_FATAL, to.qp())))
                        .isEqualTo(remote.failed);
            }
            // Only a packet that is sent again can meet a fault after its request has succeeded.
            if (local.failedWrite || remote.failedWrite) {
                assertThat(done).anyMatch(completion -> !completion.isSuccess());
            }
            if (!local.failed && !remote.failed) {
                assertThat(done).allMatch(Completion::isSuccess);
            }
            return local.failed || remote.failed;
        }
    }

    /** It fails for good after some accesses, and then leaves the caller's buffer as it was. */
    private static final class Store implements MemoryStore {
        private final byte[] bytes = new byte[SIZE];
        private int accessesLeft;
        private boolean failed;
        private boolean failedWrite;
        private boolean foreign;

        Store(byte value, SplittableRandom random) {
            Arrays.fill(bytes, value);
            accessesLeft = random.nextInt(4) == 0 ? random.nextInt(40) : Integer.MAX_VALUE;
        }

        @Override
        public long length() {
            return SIZE;
        }

        @Override
        public void read(long offset, ByteBuffer target, int index, int length) throws IOException {
            access();
            target.put(index, bytes, 0, length);
        }

        @Override
        public void write(long offset, ByteBuffer source, int index, int length) throws IOException {
            failedWrite |= accessesLeft <= 0;
            access();
            foreign |= !source.slice(index, length).equals(ByteBuffer.wrap(bytes, 0, length));
        }

        private void access() throws IOException {
            if (accessesLeft-- <= 0) {
                failed = true;
                throw new IOException("unmapped");
            }
        }
    }
}
