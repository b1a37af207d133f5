package io.roce4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.roce4j.tools.agent.Agent;
import io.roce4j.transport.DeviceOptions;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "agent",
        description = {
            "Run a verbs endpoint driven by text, like the lab's verbs-shell.",
            "It reads a command a line and answers 'ok ...' or 'error errno=N', with the reason on stderr. docs/lab.md lists the commands."
        })
final class AgentCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private DeviceArguments device;

    @Override
    public Integer call() throws Exception {
        PrintWriter err = spec.commandLine().getErr();
        OrderlyStop stop = new OrderlyStop();
        return stop.run(() -> {
            Agent agent =
                    new Agent(stop.own(device.open(new DeviceOptions())), reason -> err.println("roce: " + reason));
            agent.serve(
                    new BufferedReader(new InputStreamReader(System.in, UTF_8)),
                    spec.commandLine().getOut());
            return ExitStatus.DONE;
        });
    }
}
