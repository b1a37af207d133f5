package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Damage that another IPv4 Identification would explain. A socket hides that field, so the sender here may claim any. */
@Timeout(120)
class IdentificationTest {
    private static final int LENGTH = 128;

    private Device device;
    private RawPort peer;
    private Side side;
    private int psn;

    @BeforeEach
    void connect() throws IOException {
        device = Device.openLoopback();
        peer = RawPort.open(Side.address("127.0.9.6"));
        side = new Side(device, QpType.RC);
        side.qp.connect(new Endpoint(peer.address(), 20, 0));
    }

    @AfterEach
    void close() {
        device.close();
        peer.close();
    }

    private void write(int identification, int damage) {
        byte[] payload = new byte[LENGTH];
        ByteBuf packet = Unpooled.buffer()
                .writeBytes(PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                        .destinationQp(side.qp.number())
                        .psn(psn)
                        .ackRequest(true)
                        .reth(side.region.address(), side.region.rkey(), LENGTH)
                        .payload(payload)
                        .toBytes());
        int damaged = packet.writerIndex() - LENGTH + 65;
        new DatagramIcrc(new InetSocketAddress(peer.address(), 4791), new InetSocketAddress(device.address(), 4791))
                .append(packet, 0, identification & 0xFFFF);
        peer.send(device.address(), packet.setByte(damaged, damage));
    }

    private void awaitAck() throws InterruptedException {
        ByteBuf ack;
        do {
            ack = peer.await(Side.PATIENCE).orElseThrow().bytes();
        } while (new PacketView().wrap(ack, 0, ack.readableBytes()).psn() != psn);
        psn++;
    }

    private void writeAll(int count, IntUnaryOperator identification) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            write(identification.applyAsInt(psn), 0);
            awaitAck();
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "4660, 0", "0, 1", "65530, 1", "30000, 256"})
    void isRefusedOnceTheValuesAreConstantOrCounting(int first, int step) throws InterruptedException {
        writeAll(20, n -> first + n * step);
        write(first + psn * step, 0x11);
        write(first + (psn + 1) * step, 0x11);
        while (device.counters().get(Counter.PACKETS_RECEIVED) < 22) {
            device.progress();
        }
        assertThat(side.memory.getByte(65)).isZero();
        assertThat(device.counters()).containsEntry(Counter.ICRC_ERRORS, 2L);
        writeAll(20, n -> first + n * step);
    }

    @Test
    void aPeerWhoseValuesJumpLosesNothing() throws InterruptedException {
        SplittableRandom random = new SplittableRandom(1);
        writeAll(500, n -> random.nextInt());
        assertThat(device.counters()).containsEntry(Counter.ICRC_ERRORS, 0L);
    }

    @Test
    void norDoesOneThatStartsToJumpLater() throws InterruptedException {
        writeAll(20, n -> n);
        write(40_000, 0);
        psn++;
        writeAll(20, n -> n * 7777);
        assertThat(device.counters())
                .containsEntry(Counter.ICRC_ERRORS, 0L)
                .containsEntry(Counter.OUT_OF_SEQUENCE_REQUESTS, 0L);
    }

    /** Linux adds up to one for each tick of a pause, and GSO starts at 0 in each datagram. */
    @Test
    void norDoesLinuxOrASenderWithGso() throws InterruptedException {
        writeAll(200, n -> n % 3 == 0 ? 0 : n % 63);
        side.qp.close();
        side = new Side(device, QpType.RC);
        side.qp.connect(new Endpoint(peer.address(), 20, psn));
        writeAll(20, n -> 9000 + n);
        Thread.sleep(700);
        writeAll(20, n -> 9700 + n);
        assertThat(device.counters()).containsEntry(Counter.ICRC_ERRORS, 0L);
    }
}
