package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequesterTest extends ScriptedPeer {
    private static final byte[] FULL_PAYLOAD = new byte[MTU];

    @Test
    void aSequenceNakResumesInTheMiddleOfAMessage() {
        write(1, 3 * MTU);
        assertThat(expect("WRITE First 100", "WRITE Middle 101", "WRITE Last 102"))
                .extracting(PacketView::ackRequest)
                .containsExactly(false, false, true);
        inject(acknowledge(101, Syndrome.NAK_SEQUENCE));
        expect("WRITE Middle 101", "WRITE Last 102");
        inject(acknowledge(101, Syndrome.NAK_SEQUENCE));
        expect();
        inject(acknowledge(102, Syndrome.ACK));
        assertThat(side.drained()).containsExactly("1 SUCCESS");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2, 7})
    void aRetryCountOfNAllowsNResends(int count) {
        connect(QpType.RC, new QpAttributes().retryCount(count));
        write(1, 8);
        for (int sent = 0; sent <= count; sent++) {
            network.advance(TIMEOUT.minusNanos(1));
            expect("WRITE Only 100");
            assertThat(side.drained()).isEmpty();
            network.advance(Duration.ofNanos(1));
        }
        expect();
        assertThat(side.drained()).containsExactly("1 RETRY_EXCEEDED");
    }

    @Test
    void timeoutZeroWaitsForEver() {
        connect(QpType.RC, new QpAttributes().timeout(0));
        write(1, 8);
        network.advance(Duration.ofDays(1));
        expect("WRITE Only 100");
    }

    @Test
    void afterALossSilenceIsAnsweredSoonButStillCounts() {
        write(1, 2 * MTU);
        packets();
        inject(acknowledge(101, Syndrome.NAK_SEQUENCE));
        network.advance(Duration.ofMillis(5));
        assertThat(packets()).hasSize(4);
        network.advance(TIMEOUT.multipliedBy(4));
        assertThat(packets()).hasSize(3);
        assertThat(side.drained()).containsExactly("1 RETRY_EXCEEDED");
    }

    @Test
    void anRnrNakIsWaitedOutAndCounted() {
        connect(QpType.RC, new QpAttributes().rnrRetry(1));
        side.qp.post(SendRequest.send().id(1));
        expect("SEND Only 100");
        // rxe follows an RNR NAK with a sequence NAK. Code 14 is 1.28 ms.
        inject(acknowledge(100, Syndrome.rnrNak(14)), acknowledge(100, Syndrome.NAK_SEQUENCE));
        network.advance(Duration.ofNanos(1_279_999));
        expect();
        network.advance(Duration.ofNanos(1));
        expect("SEND Only 100");
        inject(acknowledge(100, Syndrome.rnrNak(14)));
        assertThat(side.drained()).containsExactly("1 RNR_RETRY_EXCEEDED");
    }

    @Test
    void anAckPastAReadIsAnImpliedNak() {
        read(1, 8);
        write(2, 8);
        expect("READ Request 100", "WRITE Only 101");
        inject(acknowledge(101, Syndrome.ACK));
        expect("READ Request 100", "WRITE Only 101");
        assertThat(side.drained()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"READ_RESPONSE_FIRST", "READ_RESPONSE_MIDDLE"})
    void aGapInAReadAsksForTheRest(Operation resumedWith) {
        read(1, 3 * MTU);
        packets();
        inject(response(Operation.READ_RESPONSE_FIRST, 100), response(Operation.READ_RESPONSE_LAST, 102));
        assertThat(expect("READ Request 101").get(0))
                .extracting(PacketView::virtualAddress, PacketView::dmaLength)
                .containsExactly(REMOTE.address() + MTU, 2L * MTU);
        inject(response(resumedWith, 101), response(Operation.READ_RESPONSE_LAST, 102));
        assertThat(side.drained()).containsExactly("1 SUCCESS");
    }

    @Test
    void theReadDepthStallsTheQueue() {
        connect(QpType.RC, new QpAttributes().readDepth(2));
        IntStream.range(0, 3).forEach(id -> read(id, MTU));
        write(3, 8);
        expect("READ Request 100", "READ Request 101");
        inject(response(Operation.READ_RESPONSE_ONLY, 100));
        expect("READ Request 102", "WRITE Only 103");
    }

    @Test
    void withoutCreditsOneMessageGoesAtATime() {
        write(0, 8);
        inject(acknowledge(100, Syndrome.ack(2)));
        packets();
        IntStream.range(0, 4).forEach(id -> side.qp.post(SendRequest.send()));
        expect("SEND Only 101", "SEND Only 102");
        inject(acknowledge(102, Syndrome.ack(0)));
        expect("SEND Only 103");
        inject(acknowledge(103, Syndrome.ack(1)));
        expect("SEND Only 104");
    }

    @Test
    void psnsWrap() {
        connect(QpType.RC, new QpAttributes().sendPsn(0xFFFFFF));
        write(1, 2 * MTU);
        expect("WRITE First 16777215", "WRITE Last 0");
        inject(acknowledge(0, Syndrome.ACK));
        assertThat(side.drained()).containsExactly("1 SUCCESS");
        assertThat(side.qp.query().sendPsn()).isEqualTo(1);
    }

    @Test
    void anAckForWhatWasNeverSentCompletesNothing() {
        write(1, 8);
        inject(
                acknowledge(101, Syndrome.ACK),
                acknowledge(99, Syndrome.ACK),
                acknowledge(99, Syndrome.NAK_REMOTE_ACCESS));
        assertThat(side.drained()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "0x61,REMOTE_INVALID_REQUEST",
        "0x62,REMOTE_ACCESS_ERROR",
        "0x63,REMOTE_OPERATION_ERROR",
        "0x64,BAD_RESPONSE",
        "0x40,BAD_RESPONSE"
    })
    void aFatalNakCompletesTheEarlierAndFlushesTheLater(int syndrome, String status) {
        IntStream.range(0, 3).forEach(id -> write(id, 8));
        inject(acknowledge(101, syndrome));
        assertThat(side.drained()).containsExactly("0 SUCCESS", "1 " + status, "2 FLUSHED");
    }

    @Test
    void aReadMayBeRefusedPartWayByItsFirstPsn() {
        read(1, 2 * MTU);
        inject(response(Operation.READ_RESPONSE_FIRST, 100), acknowledge(100, Syndrome.NAK_REMOTE_ACCESS));
        assertThat(side.drained()).containsExactly("1 REMOTE_ACCESS_ERROR");
    }

    @ParameterizedTest
    @CsvSource({
        "READ_RESPONSE_ONLY,12",
        "READ_RESPONSE_ONLY,4",
        "READ_RESPONSE_LAST,8",
        "READ_RESPONSE_FIRST,8",
        "ATOMIC_ACKNOWLEDGE,0"
    })
    void aResponseThatDoesNotFitIsBadAndPlacesNothing(Operation operation, int length) {
        byte[] before = side.fill(0, 16);
        read(1, 8);
        inject(packet(operation, 100).payload(new byte[length]));
        assertThat(side.drained()).containsExactly("1 BAD_RESPONSE");
        assertThat(side.memory.read(0, 16)).isEqualTo(before);
    }

    @Test
    void aLocalInvalidateWaitsForAllBeforeIt() {
        MemoryWindow window = side.pd.allocateWindow(WindowType.TYPE_2B);
        write(1, 8);
        side.qp.post(
                SendRequest.bind(window, 0, WindowBinding.of(side.region, 0, 8)).id(2));
        side.qp.post(SendRequest.localInvalidate(window.rkey()).id(3));
        assertThat(window.isBound()).isTrue();
        inject(acknowledge(100, Syndrome.ACK));
        assertThat(side.drained()).containsExactly("1 SUCCESS", "2 SUCCESS", "3 SUCCESS");
    }

    private PacketBuilder response(Operation operation, int psn) {
        return packet(operation, psn).payload(FULL_PAYLOAD);
    }

    private void write(long id, int length) {
        side.qp.post(SendRequest.write(side.slice(0, length), REMOTE).id(id));
    }

    private void read(long id, int length) {
        side.qp.post(SendRequest.read(side.slice(0, length), REMOTE).id(id));
    }
}
