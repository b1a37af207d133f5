package io.roce4j.analyzer.dissect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Transport;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilterTest {
    private static final Dissection READ = Captures.dissect(FrameBuilder.between("192.0.2.1", "192.0.2.130")
            .build(PacketBuilder.of(Operation.READ_REQUEST.on(Transport.RC))
                    .psn(8)
                    .reth(0xFFFF_8000_0000_0000L, 7, 64)));

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "infiniband.bth.psn==010; true",
                "infiniband.bth.psn in {1 2 8}; true",
                "infiniband.bth.psn in {1..7, 9}; false",
                "infiniband.reth.va > 1; true",
                "7 < infiniband.bth.psn; true",
                "infiniband.aeth.msn != 1; false",
                "not infiniband.aeth.msn == 1; true",
                "ip.addr != 192.0.2.1; false",
                "ip.addr == 192.0.2.128/25 and not ip.src == 192.0.2.128/25; true",
                "udp or ipv6 AND ipv6; true",
                "infiniband.bth[-1] == 08; true",
                "infiniband.bth[0:4] == \"\\f\\0\\xff\\377\"; true",
                "roce.icrc == good && roce.summary contains \"READ Request\"; true"
            })
    void evaluates(String filter, boolean expected) {
        assertThat(Filter.parse(filter).test(READ)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "udp and infiniband.bth.pns == 3|9|did you mean infiniband.bth.psn?",
                "psn > 3|1|did you mean infiniband.bth.psn?",
                "infiniband.reth.rkey|1|did you mean infiniband.reth.r_key?",
                "zzzzzzzzzzzz|1|--list-fields",
                "udp.port = 1|10|compare with ==",
                "(udp.port == 1|15|expected ')' at the end",
                "udp.port ==|12|expected a value",
                "udp ip|5|not 'ip'",
                "infiniband.bth.opcode == 256|26|at most 8 bits",
                "ip.src == 192.0.2|11|takes an IPv4 address",
                "ip.src == 192.0.2.0/33|11|prefix length from 0 to 32",
                "frame contains \"\\q\"|16|takes escapes such as",
                "frame contains \"\\400\"|16|takes escapes such as",
                "ip.src == ipv6.src|11|cannot be compared",
                "ip.src == 192.0.2.011|11|takes an IPv4 address",
                "eth.src == 02:00:00|12|takes six bytes",
                "ip.src == udp.port|11|cannot be compared",
                "roce.summary ~ \"(\"|16|no regular expression"
            })
    void namesAMistakeAndItsColumn(String filter, int column, String words) {
        assertThatThrownBy(() -> Filter.parse(filter))
                .hasMessageContaining("at column " + column + ":")
                .hasMessageContaining(words)
                .hasMessageContaining("\n    " + filter + "\n    " + " ".repeat(column - 1) + "^");
    }

    @Test
    void takesLongFiltersAndRefusesDeepOnes() {
        assertThat(Filter.parse("udp.port == 1 or ".repeat(10_000) + "udp").test(READ))
                .isTrue();
        assertThatThrownBy(() -> Filter.parse("(".repeat(10_000))).hasMessageContaining("limit of 200");
    }

    @Test
    void aRegularExpressionThatRunsAwayIsStopped() {
        Dissection zeros = Captures.dissect(new byte[200_000]);
        assertThatThrownBy(() -> Filter.parse("frame ~ \".*.*.*z\"").test(zeros))
                .hasMessageContaining("million steps");
        assertThatThrownBy(() -> Filter.parse("frame ~ \"(.|ab)*z\"").test(zeros))
                .hasMessageContaining("repeats a group");
    }

    @Test
    void knowsWhenItNeedsAnAnalysis() {
        assertThat(Filter.parse("udp and roce.connection == 1").needsAnalysis()).isTrue();
        assertThat(Filter.parse("roce.icrc == bad").needsAnalysis()).isFalse();
    }

    @Test
    void anyTokensGiveAFilterOrAMessageThatPoints() {
        List<String> words = List.of(
                ("udp.port ip.src ipv6.addr frame frame.time_delta roce.icrc eth.src infiniband.bth.a ( ) { } , .. == != < & ! and or in"
                                + " not contains ~ [1] [-2:] [3-1] 1 -1 0x 1.5 ::1 10.0.0.0/8 0a:0b \"a\" \" 99999999999999999999999")
                        .split(" "));
        for (int seed = 0; seed < 20_000; seed++) {
            Random random = new Random(seed);
            StringBuilder text = new StringBuilder(words.get(random.nextInt(8)));
            random.ints(random.nextInt(6), 0, words.size())
                    .forEach(i -> text.append(' ').append(words.get(i)));
            Throwable thrown =
                    catchThrowable(() -> Filter.parse(text.toString()).test(READ));
            assertThat(thrown == null || String.valueOf(thrown.getMessage()).startsWith("in the filter at column"))
                    .as("seed %d: %s: %s", seed, text, thrown)
                    .isTrue();
        }
    }
}
