package io.roce4j.cli;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.probe.CaseResult;
import io.roce4j.probe.Need;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.ProbeReport;
import io.roce4j.probe.Target;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "probe",
        description = "Run conformance cases against a responder or a requester.",
        footer = {
            "",
            "Examples:",
            "  roce probe --self",
            "  roce probe --bind 192.0.2.1 --peer 192.0.2.2 --agent 'ssh dut verbs-shell' --case psn",
            "  roce probe --bind 192.0.2.1 --peer 192.0.2.2 --qpn 17 --psn 0 --rkey 0x1234 --va 0x10000",
            "  roce probe --self --script mine.roce"
        })
final class ProbeCommand implements Callable<Integer> {
    private static final String CLEAR_LINE = "\r\u001b[K";

    @Spec
    CommandSpec spec;

    @Mixin
    TargetOptions options;

    @Option(
            names = "--script",
            paramLabel = "FILE",
            description = "Run the cases of this file in place of the built-in ones.")
    List<Path> scripts = new ArrayList<>();

    @Option(
            names = "--case",
            paramLabel = "NAME",
            split = ",",
            description = "Run only this case or group; * matches any text.")
    List<String> only = new ArrayList<>();

    @Option(names = "--skip", paramLabel = "NAME", split = ",", description = "Leave out this case or group.")
    List<String> except = new ArrayList<>();

    @Option(names = "--list", description = "Print the cases, what each expects and needs, and run none.")
    boolean list;

    @Option(names = "--print", description = "Print the cases as scripts, and run none.")
    boolean print;

    @Option(
            names = "--expect-failures",
            paramLabel = "FILE",
            description = "Cases that are known to fail, a name or pattern to a line.")
    @Nullable
    Path expectedFailures;

    @Option(names = "--fail-on-skip", description = "Exit with 1 if a selected case could not run.")
    boolean failOnSkip;

    @Option(names = "--junit", paramLabel = "FILE", description = "Also write the report as JUnit XML.")
    @Nullable
    Path junit;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        List<ProbeCase> all = new ArrayList<>(scripts.isEmpty() ? Probe.standardCases() : List.of());
        for (Path script : scripts) {
            all.addAll(Probe.readScript(script));
        }
        List<ProbeCase> cases = Probe.select(all, only, except);
        if (list || print) {
            cases = cases.stream()
                    .filter(each -> needsOf(each).stream().noneMatch(need -> need.isWaivedBy(options.without)))
                    .toList();
            out.print(print ? scriptsOf(cases) : options.json ? listAsJson(cases) : listAsText(cases));
            out.flush();
            return ExitStatus.DONE;
        }
        List<ProbeCase> knownToFail = expectedFailures == null ? List.of() : Probe.select(all, expectedFailures);
        Target target = options.target();
        // Who skips even the plainest READ has a device without READ, which reading back would upset.
        if (options.qpn != null
                && scripts.isEmpty()
                && Probe.select(all, List.of("read/only"), except).isEmpty()) {
            target.without(Need.READ);
        }
        ProbeReport report;
        // Opened first, so that a wrong path does not cost the user a whole run.
        try (Writer xml = junit == null ? Writer.nullWriter() : OutputFile.text(junit)) {
            report = run(target, cases);
            report.expectFailures(knownToFail);
            try {
                OutputFile.writeTo(options.out, () -> report.saveCaptures(options.out));
            } finally {
                out.print(options.json ? report.toJson() : report.toText());
                out.flush();
                xml.write(report.toJUnitXml());
            }
        }
        if (report.with(CaseResult.Outcome.SKIP).size() == report.results().size()) {
            throw new IllegalArgumentException("none of the selected cases can run on this target");
        }
        boolean skipFails = failOnSkip && !report.unexplainedSkips().isEmpty();
        return report.surprises().isEmpty() && !skipFails ? ExitStatus.DONE : ExitStatus.FAULT_FOUND;
    }

    /** A terminal shows the case that ended last, on one line that is gone afterwards. */
    private ProbeReport run(Target target, List<ProbeCase> cases) throws IOException {
        PrintWriter err = Terminal.isTerminal(Terminal.STDERR)
                ? spec.commandLine().getErr()
                : new PrintWriter(Writer.nullWriter());
        try {
            return Probe.run(
                    target,
                    cases,
                    result -> err.append(CLEAR_LINE + result.outcome() + " "
                                    + result.probeCase().name())
                            .flush());
        } finally {
            err.append(CLEAR_LINE).flush();
        }
    }

    private Set<Need> needsOf(ProbeCase probeCase) {
        return Probe.needs(probeCase, Objects.requireNonNullElse(options.mtu, 1024));
    }

    private static String scriptsOf(List<ProbeCase> cases) {
        return cases.stream()
                .flatMap(each -> Probe.scriptOf(each).stream())
                .map(ProbeCommand::printable)
                .collect(Collectors.joining("\n"));
    }

    private String listAsText(List<ProbeCase> cases) {
        return cases.stream()
                .map(each -> printable(
                        each.name() + "\n    " + each.expectation() + "\n    " + each.ground() + "\n    needs: "
                                + needsOf(each).stream().map(Need::id).collect(Collectors.joining(", ")) + "\n"))
                .collect(Collectors.joining());
    }

    private String listAsJson(List<ProbeCase> cases) {
        ObjectNode root = new ObjectMapper().createObjectNode().put("schema", 1);
        ArrayNode nodes = root.putArray("cases");
        for (ProbeCase each : cases) {
            ObjectNode node = nodes.addObject()
                    .put("name", each.name())
                    .put("expects", each.expectation())
                    .put("ground", each.ground());
            needsOf(each).stream().map(Need::id).forEach(node.putArray("needs")::add);
        }
        return root.toPrettyString() + "\n";
    }

    private static String printable(String text) {
        return text.replaceAll("[\\p{Cc}&&[^\\n]]", "?");
    }
}
