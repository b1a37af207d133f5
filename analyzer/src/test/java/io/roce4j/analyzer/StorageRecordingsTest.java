package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Linux's own NVMe-oF and NFS, which wrote 40 and read 30 blocks of 24 KiB, and captures from hardware. */
class StorageRecordingsTest {
    private static final long BLOCK = 24 * 1024;
    private static final Path FIELD = Captures.ROOT.resolve("../shared/field-captures");

    static List<String> workloads() {
        return List.of("nvme", "nvme-lossy", "nfs3", "nfs3-lossy", "nfs4", "nfs4-lossy");
    }

    private static List<StoredFrame> load(String name) throws IOException {
        return Captures.load(Captures.SAMPLES.resolve("storage/" + name + ".pcap.gz"));
    }

    private static Report analyze(List<StoredFrame> frames) {
        return Captures.analyze(frames, new AnalyzerOptions());
    }

    private static long blocks(Report report, String kind) {
        return report.commands().sample().stream()
                .filter(command -> command.size() == BLOCK && command.kind().equalsIgnoreCase(kind))
                .count();
    }

    private static Stream<CommandReport.Kind> kinds(Report report) {
        return report.commands().queues().stream().flatMap(queue -> queue.kinds().stream());
    }

    @ParameterizedTest
    @MethodSource("workloads")
    void totalsEqualTheWorkload(String name) throws IOException {
        Report report = analyze(load(name));
        assertThat(List.of(blocks(report, "write"), blocks(report, "read"))).containsExactly(40L, 30L);
        assertThat(kinds(report).filter(kind -> kind.kind().equalsIgnoreCase("write")))
                .extracting(CommandReport.Kind::count, CommandReport.Kind::bytes)
                .containsExactly(tuple(40L, 40 * BLOCK));
        assertThat(report.commands().queues()).allMatch(queue -> queue.unmatched() + queue.unread() == 0);
        assertThat(Captures.atLeast(Severity.ERROR, report)).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("workloads")
    void onlyALossyLinkIsBlamed(String name) throws IOException {
        CommandReport.Split slowest =
                analyze(load(name)).commands().slowest().get(0).splitMicros();
        assertThat(slowest.recovery() / slowest.total())
                .isBetween(name.endsWith("lossy") ? 0.9 : 0, name.endsWith("lossy") ? 1.0 : 0);
    }

    @Test
    void aDiskThatTakes300MillisecondsIsBlamed() throws IOException {
        Report report = analyze(load("nvme-slow-target"));
        assertThat(report.commands().sample().stream().filter(command -> command.size() == BLOCK))
                .hasSize(7)
                .allSatisfy(command -> {
                    assertThat(command.splitMicros().waiting()).isBetween(300_000.0, 310_000.0);
                    assertThat(command.splitMicros().recovery()).isZero();
                });
        assertThat(Captures.finding(report, Rule.COMMAND_FAILED).message()).contains("LBA 100000000");
    }

    @ParameterizedTest
    @MethodSource("workloads")
    void aLateStartWithoutTheCmStillShowsTheReads(String name) throws IOException {
        List<StoredFrame> frames = load(name);
        Report report = analyze(frames.subList(300, frames.size()));
        assertThat(blocks(report, "read")).isEqualTo(30);
        assertThat(report.commands().queues())
                .allMatch(queue -> queue.recognisedBy().equals("content"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"nvme", "nvme-lossy"})
    void aSnapLengthOf128IsEnoughForNvme(String name) throws IOException {
        Report report = analyze(load(name).stream()
                .map(frame -> Captures.cut(frame, 128, frame.timestampNanos()))
                .toList());
        assertThat(List.of(blocks(report, "write"), blocks(report, "read"))).containsExactly(40L, 30L);
    }

    @ParameterizedTest
    @MethodSource("workloads")
    void noWorseCaptureOfItAccusesTheUpperLayer(String name) throws IOException {
        List<StoredFrame> frames = load(name);
        List<Rule> rules = List.of(
                Rule.TRANSFER_OUTSIDE_COMMAND,
                Rule.TRANSFER_AFTER_COMPLETION,
                Rule.QUEUE_DEPTH_EXCEEDED,
                Rule.COMMAND_UNFINISHED,
                Rule.COMMAND_FAILED);
        for (int seed = 0; seed < Integer.getInteger("roce4j.seeds", 30); seed++) {
            Analyzer analyzer = new Analyzer(new AnalyzerOptions());
            worsen(frames, new Random(seed * 0x9E3779B97F4A7C15L)).forEach(analyzer::accept);
            assertThat(analyzer.finish().findings().stream().filter(finding -> rules.contains(finding.rule())))
                    .as("seed %d", seed)
                    .isEmpty();
        }
    }

    /** Starts late, ends early, drops, cuts and doubles frames, loses a direction, and swaps the two directions. */
    private static List<StoredFrame> worsen(List<StoredFrame> frames, Random random) {
        double loss = List.of(0.0, 0.01, 0.1, 0.5).get(random.nextInt(4));
        int snap = List.of(96, 128, 200, 9000, 9000).get(random.nextInt(5));
        boolean doubles = random.nextInt(4) == 0;
        long unseen = random.nextInt(6) == 0 ? sourceOf(frames.get(50 + random.nextInt(50))) : 0;
        int end = frames.size() - (random.nextBoolean() ? random.nextInt(300) : 0);
        List<StoredFrame> worse = new ArrayList<>();
        for (StoredFrame frame : frames.subList(random.nextBoolean() ? random.nextInt(300) : 0, end)) {
            if (random.nextDouble() >= loss && sourceOf(frame) != unseen) {
                worse.addAll(Collections.nCopies(doubles ? 2 : 1, Captures.cut(frame, snap, frame.timestampNanos())));
            }
        }
        for (int i = random.nextBoolean() ? 1 : worse.size(); i < worse.size(); i += 1 + random.nextInt(3)) {
            StoredFrame one = worse.get(i - 1);
            StoredFrame other = worse.get(i);
            if (sourceOf(one) != sourceOf(other) && other.timestampNanos() - one.timestampNanos() < 500_000) {
                worse.set(i - 1, Captures.cut(other, snap, one.timestampNanos()));
                worse.set(i, Captures.cut(one, snap, other.timestampNanos()));
            }
        }
        return worse;
    }

    private static long sourceOf(StoredFrame frame) {
        FrameView view = new FrameView();
        return view.wrap(frame).hasBth() ? view.sourceLow() : 1;
    }

    @Test
    void noOtherSampleHasAnUpperLayer() throws IOException {
        assertNoLayerIn(Captures.SAMPLES, 30);
    }

    @Test
    @Tag("external")
    void noOtherSharedCaptureHasAnUpperLayer() throws IOException {
        assertNoLayerIn(Captures.ROOT.resolve("../shared/."), 80);
    }

    private static void assertNoLayerIn(Path folder, int atLeast) throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(folder)) {
            files = all.filter(file -> file.getFileName().toString().matches("(?!.*nvme).*\\.pcap(ng)?"))
                    .toList();
        }
        assertThat(files).hasSizeGreaterThanOrEqualTo(atLeast);
        for (Path file : files) {
            try {
                assertThat(Analyzer.analyze(file).commands()).as("%s", file).isNull();
            } catch (NoRoceException expected) {
                // Without RDMA there is nothing to claim.
            }
        }
    }

    /** By the opcodes at byte 54 of its SENDs, as tshark prints them. */
    @Test
    @Tag("external")
    void aHardwareCaptureWithoutTheCmIsRecognised() throws IOException {
        Report report = Analyzer.analyze(FIELD.resolve("connectx-nvme-joined-late.pcap"));
        assertThat(kinds(report).flatMap(kind -> Collections.nCopies((int) kind.succeeded(), kind.kind()).stream()))
                .containsExactlyInAnyOrderElementsOf(Stream.concat(
                                Collections.nCopies(7, "Keep Alive").stream(), Stream.of("Write", "Write", "Flush"))
                        .toList());
        assertThat(Captures.atLeast(Severity.WARNING, report)).isEmpty();
    }

    @Test
    @Tag("external")
    void completionsThatASnifferRecordedEarlyFindTheirCommands() throws IOException {
        Report report = Analyzer.analyze(FIELD.resolve("connectx-nvme-discover.pcap"));
        assertThat(kinds(report).mapToLong(CommandReport.Kind::succeeded).sum()).isEqualTo(11);
        assertThat(kinds(report)).allMatch(kind -> kind.unfinished() == 0);
        assertThat(Captures.atLeast(Severity.WARNING, report)).isEmpty();
    }
}
