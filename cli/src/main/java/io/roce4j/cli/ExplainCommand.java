package io.roce4j.cli;

import io.roce4j.analyzer.RuleManual;
import io.roce4j.run.CheckRule;
import java.io.PrintWriter;
import java.util.Optional;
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
        Optional<CheckRule> check = id == null ? Optional.empty() : CheckRule.byId(id);
        if (check.isPresent()) {
            CheckRule rule = check.get();
            out.printf(
                    "%s (%s of roce run --check)%n%n%s%n%n%s%n",
                    rule.id(), rule.severity().id(), rule.summary(), rule.explanation());
        } else if (id != null) {
            RuleManual.writeExplanation(id, out);
        } else if (markdown) {
            RuleManual.writeMarkdown(out);
        } else {
            RuleManual.writeList(out);
            out.printf("%nOf roce run --check:%n");
            for (CheckRule rule : CheckRule.values()) {
                out.printf("%-28s  %-7s  %s%n", rule.id(), rule.severity().id(), rule.summary());
            }
        }
        out.flush();
        return ExitStatus.DONE;
    }
}
