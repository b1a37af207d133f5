package io.roce4j.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.ProbeReport;
import io.roce4j.probe.Reply;
import io.roce4j.probe.Target;
import io.roce4j.tools.perf.PerfResult;
import io.roce4j.tools.perf.Workload;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The paths and types in the JSON of the commands that have no records to read them from. */
final class PrintedJson {
    private final Set<String> paths = new TreeSet<>();

    private PrintedJson() {}

    static Set<String> paths(Path scratch) throws IOException {
        PrintedJson json = new PrintedJson();
        String capture = System.getProperty("roce4j.root") + "/samples/captures/rereg-access.pcap";
        json.add("dissect", run("dissect", capture, "--json", "--findings", "-x"));
        json.add("fuzz", run("fuzz", "--self", "--packets", "10", "--seed", "1", "--json"));
        json.add("probe", failedProbe(scratch).toJson());
        PerfResult result = new PerfResult(
                new Workload(Workload.Operation.SEND, 8, 1, 1, true),
                1024,
                1,
                Duration.ofSeconds(1),
                Optional.of(new PerfResult.Latency(1, 1, 1, 1, 1, 1)),
                PerfResult.DataCheck.PASSED);
        json.add("perf", new PerfReport(result, Map.of()).json());
        return json.paths;
    }

    /** Only a failure has every field. */
    private static ProbeReport failedProbe(Path scratch) throws IOException {
        ProbeCase unasked = new ProbeCase("ack/unasked", "an ACK", "none", script -> script.expect(Reply.ack(0)));
        ProbeReport report = Probe.run(Target.self(), List.of(unasked));
        report.saveCaptures(scratch);
        return report;
    }

    private static String run(String... args) {
        StringWriter out = new StringWriter();
        Main.commandLine(args).setOut(new PrintWriter(out)).execute(args);
        return out.toString();
    }

    private void add(String command, String json) throws IOException {
        add("json " + command + " ", new ObjectMapper().readTree(json));
    }

    /** A layer's fields are recorded by name. */
    private void add(String path, JsonNode node) {
        paths.add(path + " " + node.getNodeType().name().toLowerCase(Locale.ROOT));
        if (node.isArray()) {
            node.forEach(element -> add(path + "[]", element));
        } else if (!path.endsWith(".fields")) {
            node.properties().forEach(field -> add(path + "." + field.getKey(), field.getValue()));
        }
    }
}
