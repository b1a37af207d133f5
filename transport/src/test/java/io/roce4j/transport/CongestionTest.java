package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CongestionTest extends ScriptedPeer {
    @Test
    void aCnpSlowsTheSenderWhichThenRecovers() {
        connect(QpType.UC, new QpAttributes());
        for (int i = 0; i < 8; i++) {
            inject(PacketBuilder.of(Opcode.CNP).destinationQp(side.qp.number()));
            network.advance(Duration.ofNanos(50_000));
        }
        assertThat(side.device.counters()).containsEntry(Counter.CNPS_RECEIVED, 8L);
        assertThat(timeToWrite())
                .as("64 KiB from 40 Gbit/s / 256, doubling at once and then rising")
                .isBetween(1_000_000L, 2_000_000L);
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

    @ParameterizedTest
    @CsvSource({"PT0.0001S,100,25", "PT0.0001S,16,4", "PT0.0001S,4,1", "PT0.02S,100,16"})
    void aDeepQueueOnAFastPathAsksForFewerAcks(Duration roundTrip, int depth, int firstToAsk) {
        timeOneRoundTrip(roundTrip);
        postTogether(smallWrites(depth));
        List<PacketView> sent = packets();
        assertThat(sent).hasSize(depth).last().matches(PacketView::ackRequest);
        assertThat(sent.stream().takeWhile(packet -> !packet.ackRequest()).count() + 1)
                .isEqualTo(firstToAsk);
    }

    @Test
    void theMessageBeforeOneWithABadKeyAsksForAnAck() {
        List<SendRequest> requests = smallWrites(40);
        requests.set(2, SendRequest.write(new Sge(0, 8, side.region.lkey() + 1), REMOTE));
        postTogether(requests);
        assertThat(packets()).extracting(PacketView::ackRequest).containsExactly(false, true);
    }

    @Test
    void theMessageBeforeOneThatMustWaitAsksForAnAck() {
        List<SendRequest> requests = smallWrites(40);
        requests.set(0, SendRequest.read(side.slice(0, 8), REMOTE));
        requests.get(3).fenced(true);
        postTogether(requests);
        assertThat(packets()).extracting(PacketView::ackRequest).containsExactly(true, false, true);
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

    private void timeOneRoundTrip(Duration roundTrip) {
        side.qp.post(SendRequest.write(side.slice(0, 8), REMOTE));
        network.advance(roundTrip);
        packets();
        inject(acknowledge(PSN, Syndrome.ACK));
    }

    private List<SendRequest> smallWrites(int count) {
        return Stream.generate(() -> SendRequest.write(side.slice(0, 8), REMOTE))
                .limit(count)
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private void postTogether(List<SendRequest> requests) {
        SendBatch batch = side.qp.startBatch();
        requests.forEach(batch::add);
        batch.complete();
    }

    private long timeToWrite() {
        long start = network.nanoTime();
        assertThat(side.run(SendRequest.write(side.region.all(), REMOTE))).isEqualTo(SUCCESS);
        return network.nanoTime() - start;
    }
}
