package io.roce4j.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "fault",
        description = "Inject a fault into a roce run.",
        footer = {
            "",
            "A FAULT is KIND[,NAME=VALUE...]:",
            "  drop, delay, duplicate, reorder, corrupt, mark",
            "      packets; with nth=N or percent=P, by=5ms, and last filter=DISPLAY-FILTER",
            "  port-down, port-up, device-fatal",
            "  qp-error      with qp=N; else every queue pair in use",
            "  verb-fails    with verb=ibv_reg_mr, nth=N, errno=ENOMEM",
            "All take device=rxe1, at=2s (from the command's start) and for=500ms."
        })
final class FaultCommand implements Callable<Integer> {
    @Mixin
    private JobOption job;

    @Parameters(paramLabel = "FAULT", description = "Such as port-down,device=rxe1,for=2s.")
    private String fault = "";

    @Override
    public Integer call() throws IOException {
        job.find().inject(fault);
        return ExitStatus.DONE;
    }
}
