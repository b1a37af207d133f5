package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Operation;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RulesTest {
    private static final Map<Rule, RuleCase> CASES = new EnumMap<>(Rule.class);

    /** These need more than a list of frames; {@link CaptureFileTest}, {@link LimitsTest}, {@link TwoEndsTest} and the field captures have them. */
    private static final Set<Rule> TESTED_ELSEWHERE = Set.of(
            Rule.VCRC_MISMATCH,
            Rule.CAPTURE_TRUNCATED,
            Rule.CAPTURE_DROPPED,
            Rule.CAPTURE_LIMIT,
            Rule.LOST_BETWEEN_ENDS);

    static {
        ViolationCases.addTo(CASES);
        TroubleCases.addTo(CASES);
        NoteCases.addTo(CASES);
        StorageCases.addTo(CASES);
        DeliveryCases.addTo(CASES);
    }

    static Stream<Rule> rules() {
        return Arrays.stream(Rule.values()).filter(rule -> !TESTED_ELSEWHERE.contains(rule));
    }

    static Wire wire(Rule rule, boolean raise) {
        Wire wire = new Wire();
        CASES.get(rule).write(wire, raise);
        return wire;
    }

    @ParameterizedTest
    @MethodSource("rules")
    void isRaisedAndAccusesOfNothingElse(Rule rule) {
        Report report = wire(rule, true).analyze();
        assertThat(Captures.finding(report, rule).severity()).isEqualTo(rule.severity());
        assertThat(Captures.atLeast(Severity.VIOLATION, report)).allMatch(finding -> finding.rule() == rule);
    }

    @ParameterizedTest
    @MethodSource("rules")
    void isNotRaisedByItsNearMiss(Rule rule) {
        assertThat(Captures.rules(wire(rule, false).analyze())).doesNotContain(rule);
    }

    @ParameterizedTest
    @MethodSource("rules")
    void isToldToAWatcherBeforeTheEnd(Rule rule) throws NoRoceException {
        Wire wire = wire(rule, true);
        wire.waitMillis(2500).other(Watched.IDLE);
        Watched watched = new Watched(wire.options, wire.frames());
        assertThat(watched.eventsOf(rule)).as(rule.id()).contains(FindingChange.Event.RAISED);
        assertThat(watched.analyzer.finish()).isEqualTo(wire.analyze());
    }

    @Test
    void strictRaisesOnlyTheHabitsThatDepartFromTheRules() {
        Wire departs = wire(Rule.RNR_THEN_SEQUENCE_NAK, true);
        departs.options.strict(true);
        assertThat(departs.finding(Rule.RNR_THEN_SEQUENCE_NAK).severity()).isEqualTo(Severity.VIOLATION);
        Wire legal = wire(Rule.FETCH_ADD_COMPARE_SET, true);
        legal.options.strict(true);
        assertThat(legal.finding(Rule.FETCH_ADD_COMPARE_SET).severity()).isEqualTo(Severity.NOTE);
    }

    @Test
    void anIgnoredRuleLeavesTheVerdictToo() {
        Wire wire = wire(Rule.BTH_VERSION, true);
        wire.ack(1, 1);
        wire.options.ignore(Rule.BTH_VERSION);
        assertThat(wire.analyze().findings()).isEmpty();
        assertThat(wire.analyze().verdict()).startsWith("OK");
    }

    @Test
    void aStatedMtuIsHeldAgainstASinglePacket() {
        Wire wire = new Wire();
        wire.request(Operation.SEND_ONLY, 1, 2000);
        assertThat(wire.analyze().findings()).isEmpty();
        wire.options.mtu(1024);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.PAYLOAD_EXCEEDS_MTU);
    }

    @Test
    void aStatedPairEndsTheAmbiguityAndLetsTheSidesBeCompared() {
        Wire wire = new Wire();
        wire.read(1, 8);
        wire.read(1, 16).destinationQp(28);
        wire.response(Operation.READ_RESPONSE_ONLY, 1, 16, 1);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.PAIRING_AMBIGUOUS);
        wire.options.pair(17, 18);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.READ_RESPONSE_LENGTH);
    }

    @Test
    void psnsThatFitTheWrongLookAlikeDoNotProveThePairing() {
        Wire wire = new Wire();
        wire.send(1);
        wire.ack(1, 1).destinationQp(27); // It answers a SEND to QP 28 that the capture lacks.
        for (int psn = 2; psn < 20; psn++) {
            wire.send(psn);
            wire.read(psn, 8).destinationQp(28);
            wire.response(Operation.READ_RESPONSE_ONLY, psn, 8, psn).destinationQp(27);
        }
        assertThat(Captures.atLeast(Severity.WARNING, wire.analyze())).isEmpty();
    }

    @Test
    void aReadFirstSeenAfterItsResumedPartSaysNothingOfTheMtu() {
        Wire wire = new Wire();
        wire.request(Operation.SEND_FIRST, 98, 256);
        wire.request(Operation.SEND_LAST, 99, 8);
        wire.ack(99, 1);
        wire.read(103, 0).reth(Wire.VA + 768, Wire.KEY, 292);
        wire.waitMillis(70).read(100, 1060);
        assertThat(Captures.rules(wire.analyze())).doesNotContain(Rule.MTU_DIFFERS);
    }

    @Test
    void theManualListsTheRulesAsTheyAre() throws IOException {
        StringWriter page = new StringWriter();
        RuleManual.writeMarkdown(new PrintWriter(page));
        assertThat(Files.readString(Captures.ROOT.resolve("docs/rules.md")))
                .as("run ./roce explain --markdown > docs/rules.md")
                .isEqualTo(page.toString());
    }
}
