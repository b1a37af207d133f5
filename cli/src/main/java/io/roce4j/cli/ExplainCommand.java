package io.roce4j.cli;

import io.roce4j.analyzer.RuleManual;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "explain", description = "Explain a rule or a cause, or list all rules.")
final class ExplainCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "RULE", description = "A rule or cause, as a report names it.")
    @Nullable
    String id;

    @Option(names = "--markdown", description = "Print all rules and causes as a page of the manual.")
    boolean markdown;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        if (id != null) {
            RuleManual.writeExplanation(id, out);
        } else if (markdown) {
            RuleManual.writeMarkdown(out);
        } else {
            RuleManual.writeList(out);
        }
        return ExitStatus.DONE;
    }
}
