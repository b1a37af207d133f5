package io.roce4j.cli;

import io.roce4j.run.ProgramDevice;
import io.roce4j.transport.DeviceOptions;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The device's half of {@code roce run}.  */
@Command(
        name = "run",
        description = {
            "Run unmodified libibverbs and librdmacm programs on a soft-RoCE device.",
            "COMMAND and all its children see the device rxe0, or several. It exits as COMMAND does."
        })
final class RunCommand implements Callable<Integer> {
    private static final int PERCENT = 100;

    @Spec
    private CommandSpec spec;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description =
                    "Put a device on this address of the machine, to reach other runs and hosts. Default: it is private, at 127.0.0.1.")
    private List<InetAddress> bound = new ArrayList<>();

    @Option(
            names = "--devices",
            paramLabel = "N",
            description = "Give it rxe0 to rxeN-1, at 127.0.0.1 and on. Several --bind do so too.")
    private @Nullable Integer devices;

    @Option(names = "--pcap", paramLabel = "FILE", description = "Record the RoCE packets as pcapng.")
    private @Nullable Path pcap;

    @Option(names = "--loss", paramLabel = "PERCENT", description = "Drop this share of the arriving packets.")
    private double loss;

    @Option(
            names = "--fault",
            paramLabel = "FAULT",
            description = "Inject a fault, such as drop,percent=1 or port-down,at=2s. See roce fault --help.")
    private List<String> faults = new ArrayList<>();

    @Mixin
    private CheckOptions check;

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Make the faults, the keys and the QP numbers repeatable.")
    private @Nullable Long seed;

    @Option(
            names = {"-q", "--quiet"},
            description = "Do not say why a verb or a QP failed.")
    private boolean quiet;

    @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "The command and its arguments, after --.")
    private List<String> command = new ArrayList<>();

    @Override
    public Integer call() throws Exception {
        Path library = Supervisor.library("run");
        if (!(loss >= 0 && loss <= PERCENT)) {
            throw new IllegalArgumentException("--loss must be from 0 to 100 percent, not " + loss);
        }
        DeviceOptions options = new DeviceOptions().loss(loss / PERCENT);
        if (seed != null) {
            options.seed(seed);
        }
        PrintWriter err = spec.commandLine().getErr();
        var settings =
                new ProgramDevice.Settings(deviceCount(), bound, options, library, faults, check.ignoredRules(), quiet);
        OrderlyStop stop = new OrderlyStop();
        return stop.run(() -> {
            ProgramDevice served = stop.own(new ProgramDevice(settings, err));
            served.startFaults();
            // A command that cannot start replaces no recording and no report.
            if (!Supervisor.start(command, served.environment(), err)) {
                return ExitStatus.DONE;
            }
            served.start(pcap);
            Supervisor.awaitEnd();
            return check.conclude(served.finish());
        });
    }

    private int deviceCount() {
        int count = devices != null ? devices : Math.max(1, bound.size());
        if (count < 1 || count > ProgramDevice.MOST_DEVICES) {
            throw new IllegalArgumentException(
                    "a run has from 1 to " + ProgramDevice.MOST_DEVICES + " devices, not " + count);
        }
        if (!bound.isEmpty() && Set.copyOf(bound).size() != Math.max(count, bound.size())) {
            throw new IllegalArgumentException(
                    "give each of the " + count + " devices a --bind address of its own, or none at all");
        }
        if (count < bound.size()) {
            throw new IllegalArgumentException("there are more --bind addresses than the " + count + " of --devices");
        }
        return count;
    }
}
