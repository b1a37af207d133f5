package io.roce4j.cli;

import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Rule;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that tighten, silence or inform an analysis. */
final class AnalysisOptions {
    @Option(names = "--strict", description = "Count known habits that depart from the rules as violations.")
    boolean strict;

    @Option(
            names = "--ignore",
            paramLabel = "RULE",
            split = ",",
            completionCandidates = RuleIds.class,
            description = "Leave a rule out. roce explain lists them.")
    List<String> ignored = new ArrayList<>();

    @Option(
            names = "--mtu",
            paramLabel = "N",
            description = "The path MTU of all connections, in place of inferring it.")
    @Nullable
    Integer mtu;

    @Option(names = "--pair", paramLabel = "QP,QP", description = "Two QP numbers that are connected, such as 17,0x12.")
    List<String> pairs = new ArrayList<>();

    @Option(
            names = "--complete",
            description = "The capture missed nothing, as a simulator's: a gap is then a verdict.")
    boolean complete;

    @Option(
            names = "--decode-as",
            paramLabel = "LAYER",
            description =
                    "The upper layer: nvme, rpcordma or none. For some connections: port=N,LAYER or qp=N,LAYER. RoCE on another port: udp=PORT,roce.")
    List<String> statements = new ArrayList<>();

    @Option(names = "--plugin", paramLabel = "JAR", description = "Run the upper layers in a jar. It has your rights.")
    List<Path> plugins = new ArrayList<>();

    AnalyzerOptions toOptions() {
        AnalyzerOptions options = new AnalyzerOptions().strict(strict).complete(complete);
        for (String id : ignored) {
            options.ignore(Rule.byId(id.strip())
                    .orElseThrow(() -> new IllegalArgumentException(
                            "--ignore: there is no rule '" + id + "'; roce explain lists them")));
        }
        if (mtu != null) {
            options.mtu(mtu);
        }
        for (String pair : pairs) {
            String[] numbers = pair.split(",", -1);
            if (numbers.length != 2) {
                throw new IllegalArgumentException("--pair takes two QP numbers such as 17,0x12, not '" + pair + "'");
            }
            options.pair(Converters.queuePair("--pair", numbers[0]), Converters.queuePair("--pair", numbers[1]));
        }
        Plugins.load(plugins).forEach(options::upperLayer);
        statements.forEach(options::decodeAs);
        return options;
    }

    static final class RuleIds implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Arrays.stream(Rule.values()).map(Rule::id).iterator();
        }
    }
}
