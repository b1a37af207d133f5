package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.transport.internal.host.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The same faults on the simulator, between two devices on UDP, and within one. */
@ParameterizedClass
@ValueSource(strings = {"simulator", "udp", "memory"})
@Timeout(120)
class PacketFaultTest {
    @Parameter
    String link;

    private SimulatedNetwork network;
    private Side a;
    private Side b;

    @BeforeEach
    void open() throws IOException {
        network = SimulatedNetwork.create(1);
        boolean simulated = link.equals("simulator");
        a = new Side(simulated ? network.openDevice() : Device.openLoopback(new DeviceOptions().seed(1)), QpType.UD);
        b = new Side(
                simulated
                        ? network.openDevice()
                        : link.equals("udp") ? Device.openLoopback(new DeviceOptions().seed(2)) : a.device,
                QpType.UD);
        a.qp.activate(Side.QKEY);
        b.qp.activate(Side.QKEY);
    }

    @AfterEach
    void close() {
        a.device.close();
        b.device.close();
    }

    /** Sends datagrams of 1 to {@code count} bytes under {@code fault}, then one of 100 to end with, and returns the lengths that came. */
    private List<Long> send(int count, PacketFault fault) {
        Runnable end = link.equals("simulator")
                ? network.inject(fault)::close
                : Host.of(a.device).inject(fault);
        IntStream.rangeClosed(0, 2 * count).forEach(id -> b.qp.postReceive(id, b.region.all()));
        for (int length = 1; length <= count; length++) {
            assertThat(a.run(a.datagramTo(b.device.address(), b.qp.number(), a.slice(0, length))
                            .id(length)))
                    .isEqualTo(CompletionStatus.SUCCESS);
        }
        Host.of(a.device).run(end);
        a.run(a.datagramTo(b.device.address(), b.qp.number(), a.slice(0, 100)));
        List<Long> lengths = new ArrayList<>();
        for (long length = next(); length != 100; length = next()) {
            lengths.add(length);
        }
        return lengths;
    }

    private long next() {
        return b.next().length() - QueuePair.GRH_LENGTH;
    }

    @Test
    void dropsAndDuplicatesTheChosenPacket() {
        assertThat(send(3, PacketFault.of(PacketFault.Kind.DROP).nth(2))).containsExactly(1L, 3L);
        assertThat(send(
                        3,
                        PacketFault.of(PacketFault.Kind.DUPLICATE)
                                .at(a.device.address())
                                .nth(3)))
                .containsExactly(1L, 2L, 3L, 3L);
    }

    @Test
    void holdsBackWhatAFilterPicks() {
        long start = a.device.nanoTime();
        // 14 + 20 + 8 bytes of headers, BTH and DETH, 8 of padded payload, and the ICRC.
        PacketFault fault = PacketFault.of(PacketFault.Kind.DELAY)
                .by(Duration.ofSeconds(1))
                .matching(frame -> frame.originalLength() == 74);
        assertThat(send(5, fault)).containsExactly(1L, 2L, 3L, 4L);
        assertThat(next()).isEqualTo(5);
        assertThat(a.device.nanoTime() - start).isGreaterThanOrEqualTo(1_000_000_000);
    }

    @Test
    void corruptsAndMarks() {
        assertThat(send(3, PacketFault.of(PacketFault.Kind.CORRUPT).nth(1))).containsExactly(2L, 3L);
        assertThat(send(3, PacketFault.of(PacketFault.Kind.MARK).nth(1))).hasSize(3);
        assertThat(b.device.counters())
                .containsEntry(Counter.ICRC_ERRORS, 1L)
                .containsEntry(Counter.ECN_MARKS_RECEIVED, 1L);
    }

    @Test
    void aSeedRepeatsTheChoices() throws IOException {
        List<Long> first = send(80, PacketFault.of(PacketFault.Kind.DROP).percent(50));
        close();
        open();
        assertThat(send(80, PacketFault.of(PacketFault.Kind.DROP).percent(50)))
                .isEqualTo(first)
                .hasSizeBetween(25, 55);
    }
}
