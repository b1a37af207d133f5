package io.roce4j.samples.kv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.roce4j.transport.Device;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.Faults;
import io.roce4j.transport.SimulatedNetwork;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class KeyValueTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int INCREMENTS = 20;

    private static String increment(String value) {
        return String.valueOf(value.isEmpty() ? 1 : Integer.parseInt(value) + 1);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void noIncrementIsLostWhenClientsDieHoldingTheLock(long seed) throws Exception {
        try (SimulatedNetwork network = SimulatedNetwork.create(seed)) {
            network.setFaults(Faults.NONE.withLoss(0.02).withDuplication(0.02).withDelay(Duration.ofMillis(2)));
            Device host = network.openDevice();
            KvServer server = new KvServer(host);
            List<CompletableFuture<String>> survivors = new ArrayList<>();
            List<CompletableFuture<String>> doomed = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                Device device = network.openDevice();
                KvClient client = new KvClient(device, EventLoop.start(device), host.address());
                IntStream.range(0, i < 4 ? INCREMENTS : 3)
                        .forEach(n -> survivors.add(client.update("count", KeyValueTest::increment)));
                if (i >= 4) {
                    doomed.add(client.update("count", value -> {
                        network.setFaults(device.address(), Faults.NONE.withLoss(1));
                        return "never written";
                    }));
                }
            }
            assertThat(network.runUntil(
                            () -> Stream.concat(survivors.stream(), doomed.stream())
                                    .allMatch(CompletableFuture::isDone),
                            PATIENCE))
                    .isTrue();
            network.advance(Duration.ofSeconds(10));

            assertThat(survivors.stream().map(result -> Integer.valueOf(result.join())))
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.rangeClosed(1, 4 * INCREMENTS + 6).boxed().toList());
            assertThat(doomed).allMatch(CompletableFuture::isCompletedExceptionally);
            CompletableFuture<Integer> clients = server.clients();
            network.settle();
            assertThat(clients).isCompletedWithValue(4);
        }
    }

    @Test
    void theSameCodeRunsOnUdp() throws Exception {
        try (Device host = Device.openLoopback();
                Device device = Device.openLoopback()) {
            new KvServer(host);
            EventLoop loop = EventLoop.start(device);
            KvClient client = new KvClient(device, loop, host.address());
            CompletableFuture<String> tooLong = client.update("count", value -> "x".repeat(300));
            IntStream.range(0, INCREMENTS).forEach(n -> client.update("count", KeyValueTest::increment));

            assertThat(loop.await(client.get("count"), PATIENCE)).isEqualTo("20");
            assertThat(loop.await(client.get("other"), PATIENCE)).isEmpty();
            assertThatThrownBy(tooLong::join).hasMessageContaining("at most 247 bytes");
        }
    }
}
