package io.roce4j.analyzer.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.fabric.Ranking;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Hardware-like traffic through bad vantage points. {@code -Dfabric.seeds=10000} gives the long run. */
class GeneratedTrafficTest {
    static final Set<String> SURE_PAIRINGS = Set.of("cm", "user", "traffic");

    private static final long FIRST_SEED = Long.getLong("fabric.firstSeed", 0);
    private static final int SEEDS = Integer.getInteger("fabric.seeds", 300);

    private static final long[] RARE_SEEDS = {
        // A copy, a resend and a late READ, each of which comes when what it belongs to might be forgotten.
        4037,
        5371,
        5995,
        14644,
        // Loss that looks like a slow connection.
        6601,
        // One QP's requests and its twin's responses, on the same port.
        20122,
        21200,
        46538,
        // The same where all QPs have one port, and the capture lacks directions, packets or order.
        67065,
        82580,
        83017,
        201654,
        220190,
        // A port that is derived from another QP's number by chance, between hosts that use equal ports.
        235850,
        // An ACK that a NAK has overtaken.
        635062,
        // Among thousands of QPs, some with doubtful pairings seem to wait as on a dead path.
        617599,
        636849,
        // A copy of a READ, and of a NAK, where every packet comes twice.
        85229,
        8918,
        // An atomic that a wrongly chosen peer had answered.
        431193,
        // Retries that set off each other on one path.
        123265,
        130991,
        // The data of a late READ or atomic, recorded before the request.
        22101,
        23278,
        25213,
        128541,
        27928,
        63048,
        // One port, or among thousands of QPs both, are derived from another QP's number by chance.
        704607,
        735599,
        748849,
        // The response to a READ that the capture lacks, right after a whole READ and before the MTU has shown.
        705099,
        // Missing requests that pass for the PSNs of a READ, before the MTU has shown.
        821870,
        // A READ that is resumed part-way, and overtaken.
        837721,
        // A resent READ whose response came while that was taken to answer another QP.
        708831,
        737999,
        // Short connections that lose nothing by chance, as if on a better path.
        708099,
        735546
    };

    /** Runs all seeds, and shows of each kind of mistake how often it was made and its shortest capture. */
    @Test
    void legalTrafficIsJudgedAndCountedRight() throws IOException {
        Map<String, List<Long>> seedsByKind = new TreeMap<>();
        Map<String, Map.Entry<Trial, String>> shortest = new TreeMap<>();
        for (long seed : LongStream.concat(LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS), LongStream.of(RARE_SEEDS))
                .toArray()) {
            SplittableRandom random = new SplittableRandom(seed);
            Scenario scenario = Scenario.of(seed, random);
            Vantage vantage = Vantage.of(random);
            Fabric fabric = new Fabric(scenario, random).run();
            Truth truth = fabric.truth;
            assertThat(truth.completed + truth.failed).as("seed " + seed).isEqualTo(truth.posted);
            Trial trial = new Trial(seed, scenario, vantage, vantage.capture(fabric, random));
            mistakes(trial, truth).forEach((kind, example) -> {
                seedsByKind.computeIfAbsent(kind, none -> new ArrayList<>()).add(trial.seed());
                shortest.merge(kind, Map.entry(trial, example), GeneratedTrafficTest::shorter);
            });
        }
        StringBuilder failures = new StringBuilder();
        for (String kind : shortest.keySet()) {
            List<Long> seeds = seedsByKind.get(kind);
            failures.append("%n%s in %d seeds, first %s: "
                            .formatted(
                                    kind, seeds.size(), seeds.stream().limit(8).toList()))
                    .append(shortest.get(kind)
                            .getKey()
                            .describeFailure("legal", shortest.get(kind).getValue()));
        }
        if (!failures.isEmpty()) {
            fail(failures.toString());
        }
    }

    private static Map.Entry<Trial, String> shorter(Map.Entry<Trial, String> one, Map.Entry<Trial, String> other) {
        return one.getKey().frames().size() <= other.getKey().frames().size() ? one : other;
    }

    /** One example of each kind. */
    private static Map<String, String> mistakes(Trial trial, Truth truth) throws IOException {
        Report report;
        try {
            report = trial.analyze();
        } catch (RuntimeException e) {
            throw new AssertionError(trial.describeFailure("legal", e), e);
        }
        Map<String, String> mistakes = new TreeMap<>();
        for (Finding finding : report.findings()) {
            if (!isDeserved(finding, trial.scenario(), truth)) {
                String kind = finding.severity().id() + " " + finding.rule().id();
                mistakes.putIfAbsent(kind, "frame " + finding.frame() + ": " + finding.message());
            }
        }
        for (Connection connection : report.connections()) {
            String a = connection.a().label();
            String b = connection.b().label();
            if (SURE_PAIRINGS.contains(connection.pairing()) && !b.equals(truth.peers.get(a))) {
                mistakes.putIfAbsent("wrong sure pairing", a + " with " + b + ", not " + truth.peers.get(a));
            }
        }
        if (trial.vantage().isWhole() && !countsRight(trial, report, truth)) {
            mistakes.put("wrong totals", Totals.of(report) + ", not " + Totals.of(truth));
        }
        return mistakes;
    }

    /** All messages are always counted. Their outcomes rest on the pairing, and marks on telling copies from resends. */
    private static boolean countsRight(Trial trial, Report report, Truth truth) {
        Totals found = Totals.of(report);
        boolean guessed = report.connections().stream()
                .anyMatch(connection -> connection.pairing().equals("ambiguous"));
        boolean toldApart = trial.scenario().countsIdentification()
                && !trial.scenario().ipv6()
                && (trial.scenario().jitterNanos() == 0 || trial.vantage().doubles() == Vantage.Doubles.NONE);
        return found.completed() + found.failed() + found.unfinished() == truth.posted
                && (guessed
                        || (found.completed() == truth.completed
                                && found.failed() == truth.failed
                                && found.bytes() == truth.bytes))
                && (!toldApart || (found.ecnMarked() == truth.ecnMarked && found.cnps() == truth.cnps));
    }

    private static boolean isDeserved(Finding finding, Scenario scenario, Truth truth) {
        return switch (finding.severity()) {
            case VIOLATION -> false;
            case ERROR -> truth.failed > 0 && finding.rule().id().equals("nak-remote-access");
            case WARNING -> (scenario.isTroubled() || truth.timeouts > 0) && !Ranking.concludes(finding);
            case NOTE -> true;
        };
    }

    /** Faults in the packets of {@link #plantedWork}. */
    enum Fault {
        WRONG_ICRC("icrc-mismatch", at(1, Operation.WRITE_MIDDLE, packet -> packet.badIcrc = true)),
        SHORT_MIDDLE("payload-not-mtu", at(1, Operation.WRITE_MIDDLE, packet -> packet.payload -= 4)),
        SEND_INSIDE_A_WRITE(
                "opcode-out-of-order",
                at(2, Operation.WRITE_MIDDLE, packet -> packet.operation = Operation.SEND_MIDDLE)),
        WRITE_ENDS_SHORT("write-length-mismatch", at(3, Operation.WRITE_LAST, packet -> packet.payload -= 8)),
        READ_ENDS_SHORT("read-response-length", at(6, Operation.READ_RESPONSE_LAST, packet -> packet.payload -= 8)),
        MISALIGNED_ATOMIC("atomic-misaligned", at(7, Operation.FETCH_ADD, packet -> packet.address += 4)),
        DATA_FOR_AN_ATOMIC(
                "response-wrong-kind",
                at(7, Operation.ATOMIC_ACKNOWLEDGE, packet -> packet.operation = Operation.READ_RESPONSE_ONLY)),
        MSN_STANDS_STILL("msn-stuck", packet -> packet.msn = Math.min(packet.msn, 4)),
        MSN_RUNS_AHEAD("msn-ahead", packet -> packet.msn *= 20);

        final String rule;
        final Consumer<Packet> alteration;

        Fault(String rule, Consumer<Packet> alteration) {
            this.rule = rule;
            this.alteration = alteration;
        }

        private static Consumer<Packet> at(int psn, Operation operation, Consumer<Packet> alteration) {
            return packet -> {
                if (packet.psn == psn && packet.operation == operation) {
                    alteration.accept(packet);
                }
            };
        }
    }

    /** A WRITE at PSNs 0 to 3, a READ at 4 to 6, an atomic at 7, and then SENDs. */
    private static List<Message> plantedWork(int mtu) {
        List<Message> work = new ArrayList<>();
        Message.append(work, Kind.WRITE, false, 4 * mtu, mtu, false);
        Message.append(work, Kind.READ, false, 3 * mtu, mtu, false);
        Message.append(work, Kind.ATOMIC, false, Long.BYTES, mtu, false);
        for (int i = 0; i < 10; i++) {
            Message.append(work, Kind.SEND, false, 64, mtu, false);
        }
        return work;
    }

    @ParameterizedTest
    @EnumSource
    void aViolationAmongLegalConnectionsIsCaught(Fault fault) throws IOException {
        for (long seed = FIRST_SEED; seed <= FIRST_SEED + SEEDS / 50; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Scenario scenario = Scenario.of(seed, random).untroubled();
            Vantage vantage = Vantage.of(random).seeingAll();
            Fabric fabric = new Fabric(scenario, random)
                    .plant(plantedWork(scenario.mtu()), fault.alteration)
                    .run();
            Trial trial = new Trial(seed, scenario, vantage, vantage.capture(fabric, random));
            List<String> violations = trial.analyze().findings().stream()
                    .filter(finding -> finding.severity() == Severity.VIOLATION)
                    .map(finding -> finding.rule().id())
                    .toList();
            if (!violations.contains(fault.rule)) {
                fail(trial.describeFailure(fault.rule, "no " + fault.rule + " among " + violations));
            }
        }
    }
}
