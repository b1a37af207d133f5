package io.roce4j.probe;

import static io.roce4j.probe.Completed.failed;
import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Completed.written;
import static io.roce4j.probe.Key.WINDOW;
import static io.roce4j.probe.Packet.fetchAdd;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Reply.ack;
import static io.roce4j.probe.Reply.atomicAck;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.probe.Reply.rnrNak;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.roce4j.transport.AsyncEvent;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each check of the case language must be able to fail, so each is given a script that says something untrue. */
class ScriptTest {
    static Stream<Arguments> untrueScripts() {
        return Stream.of(
                untrue(
                        "expected [ACK, psn 1], got [ACK",
                        s -> s.inject(0, write(0)).expect(ack(1))),
                untrue(
                        "expected [ACK, psn 0, msn 2], got [ACK, 0 credits, psn 0, msn 1]: msn is 1, not 2",
                        s -> s.inject(0, write(0)).expect(ack(0).msn(2))),
                untrue("got silence", s -> s.inject(0, write(0).badIcrc()).expect(ack(0))),
                untrue("expected silence, got [ACK", s -> s.inject(0, write(0))),
                untrue(
                        "got [NAK, remote access error",
                        s -> s.inject(0, write(8).flipKey(1)).expectFatal(invalidRequest(0))),
                untrue(
                        "timer is 1, not 12",
                        s -> s.rnrTimer(1).inject(0, send(0)).expect(rnrNak(0).timer(12))),
                untrue(
                        "value is 0x0, not 0x1",
                        s -> s.accept(0, write(8).filledWith(0))
                                .inject(1, fetchAdd(1))
                                .expect(atomicAck(1, 1))),
                untrue(
                        "not the value 0x2",
                        s -> s.accept(0, write(8).filledWith(0))
                                .inject(1, fetchAdd(1))
                                .expect(atomicAck(1, 0))
                                .wordBecomes(0, 2)),
                untrue("memory has", s -> s.accept(0, write(8))),
                untrue("at offset 8", s -> s.accept(0, write(8).at(8)).mayChange(0, 8)),
                untrue("a READ response has", s -> s.inject(0, read(8)).expectRead(0, 1, 8)),
                untrue(
                        "expected [RC READ Response First",
                        s -> s.inject(0, read(8)).expectRead(0, 0, s.mtu() + 8)),
                untrue("expected no completion", s -> s.postReceive(8).accept(0, send(0))),
                untrue("got no completion", s -> s.postReceive(8).expectCompletion(received(0))),
                untrue(
                        "got: receive 0 done with 0 bytes",
                        s -> s.postReceive(8).accept(0, send(0)).expectCompletion(written(0))),
                untrue(
                        "imm=0x2",
                        s -> s.postReceive(8)
                                .accept(0, send(0).immediate(1))
                                .expectCompletion(received(0).immediate(2))),
                untrue(
                        "expected [completion failed]",
                        s -> s.postReceive(8).accept(0, send(0)).expectCompletion(failed())),
                untrue("should have stayed up", s -> s.inject(0, writeLast(8)).expect(invalidRequest(0))),
                untrue("should be in ERR", s -> s.inject(0, write(0)).expectFatal(ack(0))),
                untrue("qp-fatal was not raised", s -> s.expectEvent(AsyncEvent.Type.QP_FATAL)));
    }

    private static Arguments untrue(String complaint, Consumer<Script> script) {
        return Arguments.of(complaint, script);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("untrueScripts")
    void failsOnWhatIsUntrueAndSparesTheNextCase(String complaint, Consumer<Script> script) throws IOException {
        List<CaseResult> results = run(script, s -> s.accept(0, write(8)).landsAt(0));

        assertThat(results.get(0).outcome()).isEqualTo(CaseResult.Outcome.FAIL);
        assertThat(results.get(0).message()).contains(complaint);
        assertThat(results.get(1).outcome()).isEqualTo(CaseResult.Outcome.PASS);
    }

    @Test
    void anEditCannotRedirectAPacket() throws IOException {
        assertThat(run(s -> s.accept(0, write(0).edit(packet -> packet.destinationQp(1))), s -> {}))
                .allMatch(result -> result.outcome() == CaseResult.Outcome.PASS);
    }

    @Test
    void aFaultyScriptIsNamedAndNotBlamedOnTheTarget() {
        assertThatThrownBy(() -> run(s -> s.accept(0, write(0)).pathMtu(256), s -> {}))
                .hasMessage("case first: a script's set-up comes before its first step");
        assertThatThrownBy(() -> run(s -> s.inject(0, write(8).key(WINDOW)), s -> {}))
                .hasMessageContaining("names the key WINDOW before it exists");
        assertThatThrownBy(() -> run(s -> s.accept(0, write(8)).landsAt(1 << 20), s -> {}))
                .hasMessageContaining("outside the case's memory");
        assertThatThrownBy(() -> new ProbeCase("../up", "", "", s -> {})).hasMessageContaining("not '../up'");
    }

    private static List<CaseResult> run(Consumer<Script> first, Consumer<Script> second) throws IOException {
        return Probe.run(
                        Target.self(),
                        List.of(new ProbeCase("first", "", "", first), new ProbeCase("second", "", "", second)))
                .results();
    }
}
