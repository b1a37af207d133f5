package io.roce4j.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The transport's scripted tests. They lie in this module because the probe depends on the transport. */
class TransportScriptsTest {
    @TestFactory
    Stream<DynamicTest> ourDeviceDoesAsTheScriptsSay() throws Exception {
        List<ProbeCase> cases = new ArrayList<>();
        for (String file : List.of("transport/requester.roce", "transport/responder.roce")) {
            cases.addAll(Probe.readScript(Path.of(getClass().getResource(file).toURI())));
        }
        return cases.stream()
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> {
                    ProbeReport report = Probe.run(Target.self().mtu(256), List.of(each));
                    assertThat(report.with(CaseResult.Outcome.PASS))
                            .as(report.toText())
                            .hasSize(1);
                }));
    }
}
