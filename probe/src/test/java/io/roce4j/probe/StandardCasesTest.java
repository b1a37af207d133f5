package io.roce4j.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class StandardCasesTest {
    @TestFactory
    Stream<DynamicTest> ourDevicePassesEveryCaseAtEveryMtu() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        for (int mtu : new int[] {256, 1024, 4096}) {
            for (CaseResult result :
                    Probe.run(Target.self().mtu(mtu), Probe.standardCases()).results()) {
                tests.add(DynamicTest.dynamicTest(
                        result.probeCase().name() + " at " + mtu,
                        () -> assertThat(result.outcome())
                                .as("%s%n%s", result, String.join("\n", result.trace()))
                                .isEqualTo(CaseResult.Outcome.PASS)));
            }
        }
        return tests.stream();
    }

    @Test
    void everyCaseSaysWhatItExpectsAndWhy() {
        assertThat(Probe.standardCases()).hasSizeGreaterThan(330).allSatisfy(each -> {
            assertThat(each.expectation()).endsWith(".");
            assertThat(each.ground()).containsAnyOf("Linux", "IBA", "libibverbs");
        });
    }

    @Test
    void noCaseCitesRxeIfRxeFailsIt() throws IOException {
        Path failing = Path.of(System.getProperty("roce4j.root"), "lab/known-failures/rxe-6.12.txt");
        assertThat(Probe.select(Probe.standardCases(), failing))
                .isNotEmpty()
                .allSatisfy(each -> assertThat(each.ground()).as(each.name()).doesNotContain("rxe"));
    }

    @Test
    void selectsByNameGroupAndWildcard() {
        assertThat(names(List.of("psn/gap"), List.of())).containsExactly("psn/gap");
        assertThat(names(List.of(" UD/ "), List.of())).hasSizeGreaterThan(5).allMatch(name -> name.startsWith("ud/"));
        assertThat(names(List.of("*/depth-zero"), List.of("atomic"))).containsExactly("read/depth-zero");
        assertThatThrownBy(() -> names(List.of("psn/g.p"), List.of())).hasMessage("no case matches 'psn/g.p'");
    }

    private static List<String> names(List<String> only, List<String> except) {
        return Probe.select(Probe.standardCases(), only, except).stream()
                .map(ProbeCase::name)
                .toList();
    }
}
