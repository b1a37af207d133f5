package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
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
    @ValueSource(
            strings = {
                "dump off=0x1000000 len=1",
                "fill off=8 len=0xffffffffffffffff",
                "mr mr=9 len=4k",
                "qp qp=9 type=xrc",
                "qp qp=9 srq=9",
                "bind1 qp=8 mw=9",
                "post qp=8 op=bind mw=9",
                "connect qp=8 peer=198.51.100",
                "connect qp=8 peer=198.51.100.11 mtu=1500"
            })
    void bothEndpointsRefuseABadCommandAndGoOn(String command) {
        for (Endpoint endpoint : List.of(rxe, ours)) {
            endpoint.run("qp qp=8");
            assertThatThrownBy(() -> endpoint.run(command)).hasMessageEndingWith("error errno=22");
            assertThat(endpoint.run("destroy qp=8")).isEqualTo("ok");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {256, 1024, 4096})
    void reliableOperationsWithFivePercentLossEachWay(int mtu) throws Exception {
        try (PacketRule out = lab.lose(Node.HOST, Node.B, 5);
                PacketRule in = lab.lose(Node.B, Node.HOST, 5)) {
            runDespiteRxesStall("operations lossy " + mtu, () -> Operations.bothWays(lab, rxe, ours, "rc", mtu, true));
            assertThat(out.packets()).isPositive();
            assertThat(in.packets()).isPositive();
        }
    }

    /**
     * If the ACK of a whole message reaches rxe while it is still resending that, and the next ACK is lost, it neither
     * completes nor retries. A reply of ours that was missing or wrong would keep it retrying.
     */
    private void runDespiteRxesStall(String name, Verdicts.Traffic traffic) throws Exception {
        for (int stalls = 0; ; stalls++) {
            try {
                Verdicts.watch(lab, name, traffic);
                return;
            } catch (AssertionError e) {
                if (stalls == 2
                        || !(e.getCause() instanceof Operations.RxeIsSilent)
                        || !Verdicts.endsAnsweredAndSilent(Verdicts.captureOf(name))) {
                    throw e;
                }
            }
        }
    }
}
