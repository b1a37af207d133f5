package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Link.Host;
import io.roce4j.analyzer.Link.Refusal;
import io.roce4j.codec.Syndrome;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Traffic inside the wrappers of overlays and switches, for each family of addresses inside and outside. */
@ParameterizedClass
@MethodSource("families")
class MirrorsTest {
    private static final HexFormat HEX = HexFormat.of();

    private final Wire wire = new Wire();
    private final Host a;
    private final Host b;
    private final Host device;
    private final Host collector;

    MirrorsTest(String inner, String outer) {
        a = new Host(inner + 1, 0x0200_0000_000AL);
        b = new Host(inner + 2, 0x0200_0000_000BL);
        device = new Host(outer + 101, 0x0200_0000_0101L);
        collector = new Host(outer + 102, 0x0200_0000_0102L);
    }

    static Stream<String[]> families() {
        List<String> prefixes = List.of("198.51.100.", "2001:db8::");
        return prefixes.stream().flatMap(inner -> prefixes.stream().map(outer -> new String[] {inner, outer}));
    }

    @Test
    void tenantsWithEqualAddressesQpsAndPsnsStayApart() {
        for (int vni : new int[] {7, 0xABCDEF}) {
            write(100, vxlan(vni));
        }
        reply(100, Syndrome.ACK, 1, vxlan(7));
        reply(100, Syndrome.NAK_REMOTE_ACCESS, 0, vxlan(0xABCDEF));
        Report report = wire.analyze();
        assertThat(report.connections())
                .extracting(connection -> connection.a().trafficClass().vni() + " " + connection.worst())
                .containsExactly("11259375 ERROR", "7 null");
        assertThat(Captures.rules(report)).containsExactly(Rule.NAK_REMOTE_ACCESS);
        assertThat(report.findings().get(0).cause())
                .as("the key worked only for the other tenant")
                .isNull();
        assertThat(report.fabric().hosts()).hasSize(4);
    }

    @ParameterizedTest
    @CsvSource({"7, true", "8, false"})
    void anIcmpErrorCountsOnlyForItsOwnTenant(int vni, boolean fails) {
        write(100, vxlan(7));
        byte[] refused = wire.last().frame.build(wire.last().packet);
        write(0, unused -> vxlan(vni).apply(Link.refusal(Refusal.PORT_UNREACHABLE, b, a, refused)));
        assertThat(Captures.rules(wire.analyze())).isEqualTo(fails ? List.of(Rule.UNANSWERED) : List.of());
    }

    @Test
    void sflowAtARateOfOneIsAWholeCapture() {
        converse(1, sflow(1));
        assertWhole(wire.analyze());
    }

    @Test
    void anNvidiaMirrorIsAWholeCapture() {
        converse(1, frame -> Link.ip(device, collector, 47, "00008949" + "00".repeat(22) + start(frame)));
        assertWhole(wire.analyze());
    }

    /** The larger step would be a reset of the QP, were it not for the sampling. */
    @ParameterizedTest
    @ValueSource(ints = {4096, 100_000})
    void sampledTrafficIsSparseAndAccusedOfNothing(int rate) {
        converse(rate, sflow(rate));
        Report report = wire.analyze();
        assertThat(Captures.finding(report, Rule.CAPTURE_SPARSE).message()).contains("one packet in " + rate);
        assertThat(Captures.rules(report)).isSubsetOf(Rule.CAPTURE_SPARSE, Rule.CAPTURE_GAP);
        assertThat(report.connections()).hasSize(1);
        assertThat(report.verdict()).contains("partial");
    }

    /** In units of 100 ns and of 1 ns, from the start of the clock and across its wrap. */
    @ParameterizedTest
    @CsvSource({"1, 1, 71", "1, 4294967290, 64", "2, 5000, 12000", "2, 999996000, 3000"})
    void latencyGoesByTheSwitchsClock(int granularity, long requestStamp, long replyStamp) {
        write(100, erspan(granularity, requestStamp));
        wire.waitMillis(3); // The copy of the reply waits in a queue on its way to the collector.
        reply(100, Syndrome.ACK, 1, erspan(granularity, replyStamp));
        assertThat(operations(wire.analyze()).latencyMicros().p50()).isEqualTo(7);
    }

    private void assertWhole(Report report) {
        assertThat(report.findings()).isEmpty();
        assertThat(operations(report).completed()).isEqualTo(12);
    }

    private static Connection.Operations operations(Report report) {
        return report.connections().get(0).a().operations().get(0);
    }

    private void converse(int step, UnaryOperator<byte[]> wrapper) {
        for (int i = 1; i <= 12; i++) {
            write(5_000_000 + i * step, wrapper);
            reply(5_000_000 + i * step, Syndrome.ACK, i * step, wrapper);
        }
    }

    private void write(int psn, UnaryOperator<byte[]> wrapper) {
        wire.write(psn, Wire.VA, Wire.KEY).ackRequest(true);
        wire.last().frame = a.to(b);
        wire.last().damage = wrapper;
    }

    private void reply(int psn, int syndrome, int msn, UnaryOperator<byte[]> wrapper) {
        wire.reply(psn, syndrome, msn);
        wire.last().frame = b.to(a);
        wire.last().damage = wrapper;
    }

    private UnaryOperator<byte[]> vxlan(int vni) {
        return frame -> udp(4789, "08000000%06x00".formatted(vni) + HEX.formatHex(frame));
    }

    private UnaryOperator<byte[]> erspan(int granularity, long stamp) {
        String header = "100022eb00000001" + "20000001%08x0000%04x".formatted(stamp, granularity << 1);
        return frame -> Link.ip(device, collector, 47, header + HEX.formatHex(frame));
    }

    /** One flow sample with one raw header, whose length on the wire counts the FCS. */
    private UnaryOperator<byte[]> sflow(int rate) {
        return frame -> {
            String bytes = start(frame);
            String raw = "00000001%08x00000004%08x".formatted(frame.length + 4, bytes.length() / 2)
                    + bytes
                    + "00".repeat(-(bytes.length() / 2) & 3);
            String sample = "00".repeat(8) + "%08x".formatted(rate) + "00".repeat(16) + "00000001" + record(raw);
            return udp(6343, "00000005" + "00000001c6336401" + "00".repeat(12) + "00000001" + record(sample));
        };
    }

    private static String record(String body) {
        return "00000001%08x".formatted(body.length() / 2) + body;
    }

    private static String start(byte[] frame) {
        return HEX.formatHex(frame, 0, Math.min(frame.length, 128));
    }

    private byte[] udp(int port, String payload) {
        return Link.ip(device, collector, 17, "c000%04x%04x0000".formatted(port, 8 + payload.length() / 2) + payload);
    }
}
