package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What is this responder's own choice. The probe's cases cover what any responder must do. */
class ResponderTest extends ScriptedPeer {
    @Test
    void coalescesAcksAndStatesItsCredits() {
        IntStream.range(0, 8).forEach(id -> side.qp.postReceive(id));
        inject(packet(Operation.SEND_ONLY, 100), packet(Operation.SEND_ONLY, 101), packet(Operation.SEND_ONLY, 102));
        PacketView ack = expect("ACK 102").get(0);
        assertThat(ack.msn()).isEqualTo(3);
        assertThat(Syndrome.credits(ack.syndrome())).as("5, rounded down").isEqualTo(4);
    }

    @Test
    void reportsAGapOnceAndIsSilentAfterAnRnrNak() {
        inject(packet(Operation.SEND_ONLY, 101), packet(Operation.SEND_ONLY, 102));
        expect("0x60 100");
        inject(packet(Operation.SEND_ONLY, 100), packet(Operation.SEND_ONLY, 101));
        expect("0x2c 100");
    }

    @Test
    void anAtomicNeverRunsTwice() {
        PacketBuilder add = packet(Operation.FETCH_ADD, 100).atomicEth(side.region.address(), side.region.rkey(), 5, 0);
        inject(add);
        inject(add);
        assertThat(expect("Atomic Acknowledge 100", "Atomic Acknowledge 100"))
                .extracting(PacketView::originalValue)
                .containsOnly(0L);
        assertThat(side.memory.getLong(0)).isEqualTo(5);
    }

    @Test
    void answersAReadAgainEvenAnEmptyOne() {
        inject(read(100, 0, 0), read(101, 0, 3 * MTU));
        packets();
        inject(read(100, 0, 0), read(102, MTU, 2 * MTU));
        expect("READ Response Only 100", "READ Response First 102", "READ Response Last 103");
        inject(read(103, 2 * MTU, MTU + 1), read(102, -1, MTU));
        expect();
    }

    @Test
    void aFatalNakWaitsBehindTheAnswersBeforeIt() {
        inject(read(100, 0, 200 * MTU), read(300, Side.SIZE, 1));
        List<PacketView> packets = packets();
        assertThat(packets)
                .extracting(PacketView::psn)
                .isEqualTo(IntStream.rangeClosed(100, 300).boxed().toList());
        assertThat(packets.get(200).syndrome()).isEqualTo(Syndrome.NAK_REMOTE_ACCESS);
        assertThat(side.qp.state()).isEqualTo(QpState.ERR);
    }

    @Test
    void refusesMoreReadsThanItsDepth() {
        connect(QpType.RC, new QpAttributes().responderReadDepth(1));
        inject(read(100, 0, 200 * MTU), read(300, 0, 1));
        assertThat(packets().get(200).syndrome()).isEqualTo(Syndrome.NAK_INVALID_REQUEST);
    }

    @Test
    void refusesAnyReadAtDepthZero() {
        connect(QpType.RC, new QpAttributes().responderReadDepth(0));
        inject(read(100, 0, 1));
        expect("0x61 100");
    }

    @Test
    void sendsTheAckThatIsDueBeforeItCloses() {
        side.qp.postReceive(1);
        port.send(
                side.device.address(),
                Unpooled.wrappedBuffer(seal(packet(Operation.SEND_ONLY, 100), port.address(), side.device.address())));
        network.step();
        side.qp.close();
        expect("ACK 100");
    }

    @Test
    void ucDropsABrokenMessageAndReusesItsReceive() {
        connect(QpType.UC, new QpAttributes());
        side.qp.postReceive(1, side.slice(0, 4 * MTU));
        byte[] full = new byte[MTU];
        inject(
                packet(Operation.SEND_FIRST, 100).payload(full),
                packet(Operation.SEND_LAST, 102).payload(full));
        inject(
                packet(Operation.SEND_FIRST, 7).payload(full),
                packet(Operation.SEND_ONLY, 8).payload(new byte[3]));
        expect();
        assertThat(side.cq.drain())
                .extracting(Completion::id, Completion::length)
                .containsExactly(tuple(1L, 3L));
    }

    private PacketBuilder read(int psn, long offset, long length) {
        return packet(Operation.READ_REQUEST, psn).reth(side.region.address() + offset, side.region.rkey(), length);
    }
}
