package io.roce4j.probe.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Icrc;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class HazardTest {
    @Test
    void whatCanCrashAKernelIsHeldBack() {
        assertThat(hazard(PacketBuilder.of(Opcode.of(0x18)))).isEqualTo(Need.DANGEROUS);
        assertThat(hazard(PacketBuilder.of(Opcode.CNP))).isEqualTo(Need.DANGEROUS);
        assertThat(hazard(rc(Operation.SEND_ONLY).padCount(3))).isEqualTo(Need.DANGEROUS);
        assertThat(hazard(rc(Operation.WRITE_ONLY).reth(0, 0, 0).payload(new byte[8])))
                .isEqualTo(Need.DANGEROUS);
        assertThat(hazard(rc(Operation.READ_REQUEST).reth(-8, 0, 16))).isEqualTo(Need.DANGEROUS);
        assertThat(hazard(rc(Operation.FETCH_ADD).atomicEth(-8, 0, 0, 0))).isEqualTo(Need.DANGEROUS);
        assertThat(hazard(rc(Operation.ATOMIC_WRITE))).isEqualTo(Need.DANGEROUS);
        assertThat(hazard(rc(Operation.FLUSH))).isEqualTo(Need.EXTENDED);
    }

    @Test
    void ordinaryFaultsAreNot() {
        assertThat(hazard(rc(Operation.WRITE_ONLY))).isNull();
        assertThat(hazard(rc(Operation.WRITE_ONLY).reth(0, 0, 4).payload(new byte[8])))
                .isNull();
        assertThat(hazard(rc(Operation.READ_REQUEST).reth(1L << 63, 0, 0xFFFFFFFFL)))
                .isNull();
    }

    private static PacketBuilder rc(Operation operation) {
        return PacketBuilder.of(operation.on(Transport.RC));
    }

    private static Need hazard(PacketBuilder packet) {
        return Needs.hazardOf(PacketView.of(Arrays.copyOf(packet.toBytes(), packet.length() + Icrc.LENGTH)));
    }
}
