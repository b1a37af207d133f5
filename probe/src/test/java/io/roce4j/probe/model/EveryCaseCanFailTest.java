package io.roce4j.probe.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.probe.CaseResult;
import io.roce4j.probe.Need;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Plants bugs at each line of a case: the device loses the packet, overlooks what is wrong with it, executes it as a
 * plain WRITE, or ignores the verb. A right device plays the faulty one by getting another line than the script says. Every
 * packet has to matter: one of its bugs fails the case, or a {@link Bug} of the model does.
 */
class EveryCaseCanFailTest {
    private static final Pattern FAULTS =
            Pattern.compile(" (icrc|flip|pkey|version|qkey|cut|pad|opcode|transport)=\\S+");
    private static final Pattern PSN = Pattern.compile(" psn=(\\S+)");

    @TempDir
    Path directory;

    @Test
    void onOurDevice() throws IOException {
        assertThat(packetsThatDoNotMatter(Target.self().mtu(256), true)).isEmpty();
    }

    @Test
    void onAFixedDevice() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            assertThat(packetsThatDoNotMatter(device.target(), false)).isEmpty();
        }
    }

    @Test
    void onAFixedDeviceOfWhichLittleIsSeen() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            assertThat(packetsThatDoNotMatter(device.untimed().without(Need.READ), false))
                    .isEmpty();
        }
    }

    @Test
    void onAFullBench() throws IOException {
        try (FullBench bench = new FullBench(directory)) {
            assertThat(packetsThatDoNotMatter(bench.target(), true)).isEmpty();
        }
    }

    /** A line of a case, and the bugs that are still to be tried there. */
    private record Place(String name, List<String> lines, int index, Iterator<String> bugs, boolean mustMatter) {
        String withNextBug() {
            List<String> changed = new ArrayList<>(lines);
            changed.set(index, bugs.next());
            return "case " + name + "/" + index + "\n" + String.join("\n", changed) + "\n";
        }
    }

    /** Without completions, the answers that tidy up after a requester's last packet cannot matter. */
    private static Stream<Place> placesIn(ProbeCase probeCase, boolean completions) {
        List<String> lines = Probe.scriptOf(probeCase)
                .orElseThrow()
                .lines()
                .skip(2)
                .map(String::strip)
                .toList();
        boolean modelled = Stream.of(Bug.values()).anyMatch(bug -> bug.caughtBy.equals(probeCase.name()));
        return IntStream.range(0, lines.size()).mapToObj(i -> {
            String line = lines.get(i);
            boolean tidiesUp = line.matches("> (ack|atomic-ack|read-data)( (psn|value|credits)=\\S+)*") && !completions;
            // No packet gets through to such a QP. The bug is in the line that should have put it there.
            boolean qpIsDown = lines.subList(0, i).stream()
                    .anyMatch(earlier -> earlier.matches("modify .*|completion .* \\| failed"));
            List<String> bugs = new ArrayList<>(bugsAt(line));
            if (line.startsWith(">") && lines.contains("ignore-rest")) {
                // Such a case lets the packet be lost. Its bug is that the QP ends.
                bugs.add("modify err");
            }
            if (line.startsWith(">") && lines.get(0).contains("transport=u")) {
                // Nothing answers on UC and UD. The bug is that the packet is delivered.
                bugs.add("post-receive bytes=48\n> send bytes=8");
            }
            return new Place(
                    probeCase.name(),
                    lines,
                    i,
                    bugs.iterator(),
                    line.startsWith(">") && !tidiesUp && !modelled && !qpIsDown);
        });
    }

    private List<String> packetsThatDoNotMatter(Target target, boolean completions) throws IOException {
        List<ProbeCase> passes = Probe.run(target, Probe.standardCases()).with(CaseResult.Outcome.PASS).stream()
                .map(CaseResult::probeCase)
                .toList();
        Set<String> unproven = passes.stream().map(ProbeCase::name).collect(Collectors.toSet());
        List<Place> places =
                passes.stream().flatMap(each -> placesIn(each, completions)).collect(Collectors.toList());
        while (places.stream().anyMatch(place -> place.bugs().hasNext())) {
            String mutants = places.stream()
                    .filter(place -> place.bugs().hasNext())
                    .map(Place::withNextBug)
                    .collect(Collectors.joining());
            for (CaseResult result : Probe.run(
                            target, Probe.readScript(Files.writeString(directory.resolve("bugs.roce"), mutants)))
                    .with(CaseResult.Outcome.FAIL)) {
                assertThat(result.message()).doesNotContain("was lost");
                places.removeIf(place -> result.probeCase().name().equals(place.name() + "/" + place.index()));
                unproven.remove(result.probeCase().name().replaceFirst("/[^/]*$", ""));
            }
            places.removeIf(place -> !place.mustMatter() && !unproven.contains(place.name()));
        }
        System.out.println(
                passes.size() - unproven.size() + " of " + passes.size() + " cases were failed by a planted bug");
        assertThat(passes).hasSizeGreaterThan(100);
        assertThat(unproven).isEmpty();
        return places.stream()
                .map(place -> place.name() + ": " + place.lines().get(place.index()))
                .toList();
    }

    /** What the device makes of a line if it has a bug. */
    private static List<String> bugsAt(String line) {
        if (line.startsWith("post ")) {
            return List.of(line.startsWith("post send") ? "post write bytes=8" : "post send bytes=8");
        }
        if (line.matches("(> read-data|modify|deregister|reregister|invalidate).*")) {
            return List.of("wait 0");
        }
        if (!line.startsWith(">")) {
            return List.of();
        }
        String sound = FAULTS.matcher(line).replaceAll("");
        String executed = line.replaceFirst("> \\S+( psn=\\S+).*", "> write$1 bytes=16");
        Stream<String> otherPsns =
                Stream.of("($1)-1", "($1)+1", "0").map(psn -> PSN.matcher(sound).replaceFirst(" psn=" + psn));
        return Stream.concat(Stream.of(sound + " version=1", sound, executed), otherPsns)
                .filter(bug -> !bug.equals(line))
                .distinct()
                .toList();
    }
}
