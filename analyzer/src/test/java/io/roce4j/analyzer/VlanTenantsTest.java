package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.Link.Host;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A trunk that carries the same addresses, QP numbers and PSNs in several VLANs. */
class VlanTenantsTest {
    private static final int MAC_BYTES = 12;

    private final Wire wire = new Wire();

    static List<Path> samples() throws IOException {
        List<Path> ofEthernet = new ArrayList<>();
        for (Path sample : Captures.under(Captures.SAMPLES)) {
            if (Captures.load(sample).get(0).linkType() == LinkType.ETHERNET) {
                ofEthernet.add(sample);
            }
        }
        return ofEthernet;
    }

    @ParameterizedTest
    @MethodSource("samples")
    void eachTenantGetsTheConnectionsThatItHasAlone(Path sample) throws IOException {
        List<StoredFrame> frames = Captures.load(sample);
        List<StoredFrame> trunk = frames.stream()
                .flatMap(frame -> Stream.of(10, 20, 30).map(vlan -> inVlan(frame, vlan)))
                .toList();
        List<String> alone = connectionsOf(Captures.analyze(frames, new AnalyzerOptions()), "");
        Report together = Captures.analyze(trunk, new AnalyzerOptions());
        for (String zone : List.of("", "%20", "%30")) {
            assertThat(connectionsOf(together, zone)).containsExactlyInAnyOrderElementsOf(alone);
        }
    }

    /** A mirror's own VLAN, a router, and a second adapter in the same VLAN; then a tenant. */
    @ParameterizedTest
    @CsvSource({"20, 0, 64, 1", "20, 2, 63, 1", "10, 2, 64, 1", "20, 2, 64, 2"})
    void aTagAloneShowsNoTenant(int vlan, int otherMacs, int hopLimit, int connections) {
        write(1, 10, 0, 64);
        write(1, vlan, otherMacs, hopLimit);
        assertThat(wire.analyze().connections()).hasSize(connections);
    }

    @Test
    void hostsThatSpokeBeforeTheirVlanProvedATenantsKeepTheirConnection() {
        write(3, 20, 2, 64);
        write(1, 10, 0, 64);
        write(1, 20, 2, 64);
        write(3, 20, 2, 64).psn(101);
        write(3, 10, 0, 64);
        assertThat(wire.analyze().connections())
                .extracting(connection -> connection.a().address() + " " + connection.packets())
                .containsExactlyInAnyOrder("192.0.2.3 2", "192.0.2.1 1", "192.0.2.1%20 1", "192.0.2.3%10 1");
    }

    @ParameterizedTest
    @CsvSource({"192.0.2.1", "192.0.2.1%20"})
    void anAddressNarrowsToItsHostInEveryVlan(String host) {
        write(1, 10, 0, 64);
        write(1, 20, 2, 64);
        write(3, 10, 0, 64);
        wire.options.host(host);
        assertThat(wire.analyze().connections())
                .extracting(connection -> connection.a().address())
                .containsExactlyInAnyOrder("192.0.2.1", "192.0.2.1%20");
    }

    @Test
    void neighbouringAddressesInNeighbouringVlansAreNeverTakenForEachOther() {
        for (int vlan = 10; vlan < 26; vlan++) {
            for (int host = 2; host < 18; host++) {
                wire.write(100, Wire.VA, Wire.KEY);
                wire.last().frame = new Host("192.0.2.1", vlan << 8)
                        .to(new Host("192.0.2." + host, (vlan << 8) + host))
                        .vlan(vlan, 3);
            }
        }
        assertThat(wire.analyze().connections()).hasSize(16 * 16);
    }

    private PacketBuilder write(int host, int vlan, int otherMacs, int hopLimit) {
        PacketBuilder packet = wire.write(100, Wire.VA, Wire.KEY);
        wire.last().frame = new Host("192.0.2." + host, (otherMacs << 8) + host)
                .to(new Host("192.0.2." + (host + 1), (otherMacs << 8) + host + 1))
                .vlan(vlan, 3)
                .hopLimit(hopLimit);
        return packet;
    }

    /** Without their VLAN, those whose first host has one. */
    private static List<String> connectionsOf(Report report, String zone) {
        return report.connections().stream()
                .filter(each -> each.a().address().replaceFirst("[^%]*", "").equals(zone))
                .map(each -> List.of(
                                each.a().label(),
                                each.b().label(),
                                each.pairing(),
                                each.packets(),
                                each.a().operations(),
                                each.b().operations(),
                                String.valueOf(each.worst()))
                        .toString()
                        .replace(zone, ""))
                .toList();
    }

    /** Tags a frame, and gives it MAC addresses of that VLAN's own. */
    private static StoredFrame inVlan(StoredFrame frame, int vlan) {
        ByteBuf bytes = Unpooled.buffer()
                .writeBytes(frame.buffer(), frame.offset(), MAC_BYTES)
                .writeShort(0x8100)
                .writeShort(vlan)
                .writeBytes(frame.buffer(), frame.offset() + MAC_BYTES, frame.capturedLength() - MAC_BYTES)
                .setByte(3, vlan)
                .setByte(9, vlan);
        return new StoredFrame(
                bytes,
                0,
                bytes.readableBytes(),
                frame.originalLength() + 4,
                frame.timestampNanos(),
                0,
                frame.linkType());
    }
}
