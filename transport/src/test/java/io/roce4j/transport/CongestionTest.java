package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CongestionTest extends ScriptedPeer {
    @Test
    void aCnpSlowsTheSenderWhichThenRecovers() {
        connect(QpType.UC, new QpAttributes());
        for (int i = 0; i < 8; i++) {
            inject(PacketBuilder.of(Opcode.CNP).destinationQp(side.qp.number()));
            network.advance(Duration.ofNanos(50_000));
        }
        assertThat(side.device.counters()).containsEntry(Counter.CNPS_RECEIVED, 8L);
        assertThat(timeToWrite()).as("64 KiB at about 16 MB/s").isBetween(2_000_000L, 5_000_000L);
        network.advance(Duration.ofMillis(100));
        assertThat(timeToWrite()).isZero();
    }

    @Test
    void theWindowGrowsWithAcksAndShrinksWithLoss() {
        connect(QpType.RC, new QpAttributes().pathMtu(4096));
        IntStream.range(0, 100).forEach(id -> side.qp.post(SendRequest.write(side.region.all(), REMOTE)));
        List<PacketView> first = packets();
        assertThat(first.size() * 4096).isLessThan(208 << 10);
        inject(acknowledge(first.get(first.size() - 1).psn(), Syndrome.ACK));
        List<PacketView> second = packets();
        assertThat(second).hasSize(2 * first.size());
        inject(acknowledge(second.get(0).psn(), Syndrome.NAK_SEQUENCE));
        assertThat(packets()).hasSizeLessThan(second.size());
    }

    @Test
    void aSilentPeerOrQueuePairDoesNotStallTheOthers() {
        Side healthy = new Side(network.openDevice(), QpType.RC);
        for (InetAddress silent : List.of(port.address(), healthy.device.address())) {
            QueuePair stuck = side.pd.createQueuePair(QpConfig.of(QpType.RC, side.cq));
            stuck.connect(new Endpoint(silent, PEER_QP, 0), new QpAttributes().timeout(0));
            IntStream.range(0, 100).forEach(id -> stuck.post(SendRequest.write(side.region.all(), REMOTE)));
        }
        QueuePair working = side.pd.createQueuePair(QpConfig.of(QpType.RC, side.cq));
        QueuePair.connect(working, healthy.qp);
        IntStream.range(0, 100)
                .forEach(id -> working.post(SendRequest.write(side.region.all(), healthy.region.remote(0))));
        network.advance(Duration.ofMillis(20));
        assertThat(side.cq.drain()).hasSize(100).allMatch(Completion::isSuccess);
    }

    private long timeToWrite() {
        long start = network.nanoTime();
        assertThat(side.run(SendRequest.write(side.region.all(), REMOTE))).isEqualTo(SUCCESS);
        return network.nanoTime() - start;
    }
}
