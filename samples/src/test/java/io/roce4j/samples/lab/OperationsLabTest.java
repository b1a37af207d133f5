package io.roce4j.samples.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class OperationsLabTest extends WithBothEndpoints {
    static Stream<Arguments> services() {
        return Stream.of("rc", "uc", "ud")
                .flatMap(type -> Stream.of(256, 1024, 4096).map(mtu -> Arguments.of(type, mtu)));
    }

    @ParameterizedTest
    @MethodSource("services")
    void everyOperationInBothDirections(String type, int mtu) throws Exception {
        Verdicts.watch(
                lab, "operations " + type + " " + mtu, () -> Operations.bothWays(lab, rxe, ours, type, mtu, false));
    }

    @ParameterizedTest
    @ValueSource(ints = {256, 1024, 4096})
    void reliableOperationsWithFivePercentLossEachWay(int mtu) throws Exception {
        try (PacketRule out = lab.lose(Node.HOST, Node.B, 5);
                PacketRule in = lab.lose(Node.B, Node.HOST, 5)) {
            Verdicts.watch(lab, "operations lossy " + mtu, () -> Operations.bothWays(lab, rxe, ours, "rc", mtu, true));
            assertThat(out.packets()).isPositive();
            assertThat(in.packets()).isPositive();
        }
    }
}
