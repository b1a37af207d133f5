package io.roce4j.cli;

import java.nio.file.Path;

/** Runs the common commands on sample captures, so that the launcher can record which classes they load. */
final class WarmUp {
    private WarmUp() {}

    public static void main(String[] args) {
        for (String name : new String[] {"lossy-link", "nvme-over-fabrics", "rereg-access", "rereg-pd-receive"}) {
            String capture = Path.of(args[0], name + ".pcap").toString();
            run("analyze", capture);
            run("analyze", "--json", capture);
            run("dissect", capture);
        }
        System.exit(ExitStatus.DONE);
    }

    private static void run(String... args) {
        Main.commandLine(args).execute(args);
    }
}
