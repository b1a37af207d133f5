package io.roce4j.run.internal.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.roce4j.transport.PacketFault;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FaultTest {
    @Test
    void readsAFaultAsPeopleTypeIt() {
        Fault fault =
                Fault.parse(" Delay, by=1.5ms, percent=2.5%, device=rxe1, filter=infiniband.bth.opcode in {4, 10} ", 2);

        PacketFault packets = fault.packets();
        assertThat(packets.kind()).isEqualTo(PacketFault.Kind.DELAY);
        assertThat(packets.by()).isEqualTo(Duration.ofNanos(1_500_000));
        assertThat(packets.percent()).isEqualTo(2.5);
        assertThat(fault.device()).contains(1);
        assertThat(fault.value("filter")).contains("infiniband.bth.opcode in {4, 10}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            dorp                        | there is no kind
            drop,by=1ms                 | a name that drop takes
            drop,nth=0                  | nth must be a number from 1
            drop,nth=1,nth=2            | given twice
            drop,nth=1,percent=2        | not both
            drop,percent=101            | from 0 to 100
            delay,by=5                  | with its unit
            port-down,device=rxe2       | rxe0 to rxe1
            qp-error,qp=0x1000000       | to 16777215
            verb-fails,verb=ibv_regmr   | ibv_reg_mr
            verb-fails,errno=EWHAT      | ENOMEM
            """)
    void namesWhatIsWrong(String text, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Fault.parse(text, 2))
                .withMessageContainingAll(text, reason);
    }
}
