package io.roce4j.analyzer.diagnosis;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** One seed's network with its faults, seen through its view, and the report on that. */
record Trial(long seed, Setup setup, List<Planted> faults, Seen seen, List<StoredFrame> frames, Report report) {
    /** Null if the view left no RoCE. */
    static Trial of(long seed) {
        return of(seed, view -> view);
    }

    static Trial of(long seed, UnaryOperator<View> otherView) {
        SplittableRandom random = new SplittableRandom(seed);
        Setup setup = Setup.of(seed, random);
        View view = otherView.apply(View.of(random));
        Network network = new Network(setup, random);
        new Workloads(network).start();
        return run(seed, network, view, Setup.oneOf(random, 0, 0, 1, 1, 1, 1, 1, 1, 1, 2));
    }

    /** One of several runs of a seed's job, on the same fabric and through the same kind of view. */
    static Trial ofRun(long seed, int run, int faults) {
        SplittableRandom layout = new SplittableRandom(seed);
        Setup setup = Setup.of(seed, layout);
        View view = View.of(layout);
        Network network = new Network(setup, layout, new SplittableRandom(-1 - 8 * seed - run));
        new Workloads(network).start();
        return run(seed, network, view, faults);
    }

    private static Trial run(long seed, Network network, View view, int faultCount) {
        List<Planted> faults = new ArrayList<>();
        network.faults = faultCount;
        while (faults.size() < network.faults) {
            Planted fault = new Faults(network).plant();
            if (fault != null) {
                faults.add(fault);
            }
        }
        network.run();
        network.now = network.passed.get(network.passed.size() - 1).nanos
                + (network.qps.stream().anyMatch(qp -> qp.failed) ? 500_000_000 : 0);
        network.record(new Packet(Frames.lldp(), null));
        Seen seen = new Seen(view, network, view.select(network.passed, network.random));
        List<StoredFrame> frames = view.frames(seen.packets);
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        frames.forEach(analyzer::accept);
        try {
            return new Trial(seed, network.setup, faults, seen, frames, analyzer.finish());
        } catch (NoRoceException e) {
            return null;
        }
    }

    /** The first finding that blames an innocent host, or gives a cause or a diagnosis that was not planted. */
    Optional<Finding> falseClaim() {
        return report.findings().stream().filter(finding -> !isTrue(finding)).findFirst();
    }

    boolean isTrue(Finding finding) {
        String rule = finding.rule().id();
        String cause = finding.cause() == null ? null : finding.cause().id();
        boolean diagnoses = finding.severity() == Severity.VIOLATION
                || Set.of("pfc-storm", "incast", "ecn-ignored", "traffic-class-differs")
                        .contains(rule);
        return finding.culprits().stream().allMatch(host -> faults.stream().anyMatch(fault -> fault.isOf(host)))
                && (cause == null
                        || faults.stream()
                                .anyMatch(fault -> cause.equals(fault.cause) || fault.alsoTrue.contains(cause)))
                && (!diagnoses
                        || faults.stream()
                                .anyMatch(fault -> rule.equals(fault.rule)
                                        || (rule.equals("icrc-mismatch") && "bad-icrc".equals(fault.cause))));
    }

    List<Planted> shown() {
        return faults.stream().filter(fault -> fault.isShown.test(seen)).toList();
    }

    boolean isFalselyOk() {
        return report.verdict().startsWith("OK")
                && faults.stream().anyMatch(fault -> fault.isShown.test(seen) || fault.isFelt.test(seen));
    }

    boolean isFalseAlarm() {
        return faults.isEmpty() && report.worst().orElse(Severity.NOTE) != Severity.NOTE;
    }

    /**
     * Whether the first finding is right for a planted fault. A wrong ICRC leads as the violation that it is, and of two
     * faults the symptoms of one that the view does not show may lead. Then another must be right.
     */
    boolean leadsRight() {
        List<Planted> shown = shown();
        boolean anyPlace = shown.size() < faults.size();
        return report.findings().stream()
                .filter(finding -> finding.rule() != Rule.ICRC_MISMATCH)
                .limit(anyPlace ? Long.MAX_VALUE : 1)
                .anyMatch(finding -> faults.stream().anyMatch(fault -> fault.isFoundBy(finding, seen)));
    }

    /** The rules of the findings that do not have the time of their frame. */
    List<Rule> mistimed() {
        return report.findings().stream()
                .filter(finding -> !Objects.equals(
                        finding.time(),
                        seen.view.clock()
                                ? Instant.ofEpochSecond(
                                                0,
                                                frames.get((int) finding.frame() - 1)
                                                        .timestampNanos())
                                        .toString()
                                : null))
                .map(Finding::rule)
                .toList();
    }

    /** Saves the capture, and says what was planted. */
    String describe() throws IOException {
        Path file = Files.createDirectories(Path.of(System.getProperty("roce4j.root"), "analyzer/target/diagnosis"))
                .resolve(seed + ".pcap");
        try (CaptureWriter writer = CaptureWriter.pcap(Files.newOutputStream(file), LinkType.ETHERNET)) {
            for (StoredFrame frame : frames) {
                writer.write(frame);
            }
        }
        return "seed %d %s %s %s".formatted(seed, faults, seen.view, setup);
    }
}
