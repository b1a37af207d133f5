package io.roce4j.cli;

import io.roce4j.run.RunStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "status", description = "Show the queue pairs of a roce run, and what each waits for.")
final class StatusCommand implements Callable<Integer> {
    private static final String ROW = "  %-8s  %-4s  %-5s  %-24s  %8s  %8s  %5s  %8s  %11s  %-20s  %s";

    @Spec
    private CommandSpec spec;

    @Mixin
    private JobOption job;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Override
    public Integer call() throws IOException {
        RunStatus status = job.find().status();
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.print(Json.of(status));
        } else {
            linesOf(status).forEach(line -> out.println(line.replaceAll("\\p{Cc}", "?")));
        }
        out.flush();
        return ExitStatus.DONE;
    }

    private static List<String> linesOf(RunStatus status) {
        List<String> lines = new ArrayList<>();
        for (RunStatus.Device device : status.devices()) {
            lines.add(device.name() + "  " + device.address() + "  " + device.state());
            lines.add(
                    device.queuePairs().isEmpty()
                            ? "  no queue pairs"
                            : String.format(
                                    ROW,
                                    "QP",
                                    "Type",
                                    "State",
                                    "Peer",
                                    "Sends at",
                                    "Expects",
                                    "Sends",
                                    "Receives",
                                    "Completions",
                                    "Program",
                                    "Waits for"));
            for (RunStatus.QueuePair qp : device.queuePairs()) {
                RunStatus.Peer peer = qp.peer();
                lines.add(String.format(
                        ROW,
                        qp.number(),
                        qp.type(),
                        qp.state(),
                        peer == null ? "-" : peer.number() + " at " + peer.address(),
                        Objects.toString(qp.sendPsn(), "-"),
                        Objects.toString(qp.receivePsn(), "-"),
                        qp.sends(),
                        qp.receives(),
                        qp.completions(),
                        qp.program(),
                        qp.waitsFor()));
            }
        }
        status.faults().forEach(fault -> lines.add("fault  " + fault));
        return lines;
    }
}
