package io.roce4j.cli;

import io.roce4j.run.ProgramDevice;
import io.roce4j.transport.DeviceOptions;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The device's half of {@code roce run}. The launcher's supervisor starts the command, and talks to us on stdin. */
@Command(
        name = "run",
        description = {
            "Run unmodified libibverbs and librdmacm programs on a soft-RoCE device.",
            "COMMAND and all its children see one device, rxe0. It exits as COMMAND does."
        })
final class RunCommand implements Callable<Integer> {
    private static final int PERCENT = 100;

    @Spec
    private CommandSpec spec;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description =
                    "Put the device on this address of the machine, to reach other runs and hosts. Default: it is private, at 127.0.0.1.")
    private @Nullable InetAddress bind;

    @Option(names = "--pcap", paramLabel = "FILE", description = "Record the RoCE packets as pcapng.")
    private @Nullable Path pcap;

    @Option(names = "--loss", paramLabel = "PERCENT", description = "Drop this share of the arriving packets.")
    private double loss;

    @Option(names = "--seed", paramLabel = "N", description = "Make the loss, the keys and the QP numbers repeatable.")
    private @Nullable Long seed;

    @Option(
            names = {"-q", "--quiet"},
            description = "Do not say why a verb or a QP failed.")
    private boolean quiet;

    @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "The command and its arguments, after --.")
    private List<String> command = new ArrayList<>();

    @Override
    public Integer call() throws Exception {
        String library = System.getProperty("roce4j.run.library");
        if (library == null) {
            throw new IllegalArgumentException("run must be started by the roce script, not by java -jar");
        }
        if (!(loss >= 0 && loss <= PERCENT)) {
            throw new IllegalArgumentException("--loss must be from 0 to 100 percent, not " + loss);
        }
        DeviceOptions options = new DeviceOptions().loss(loss / PERCENT);
        if (seed != null) {
            options.seed(seed);
        }
        PrintWriter err = spec.commandLine().getErr();
        ProgramDevice.obstacle(command.get(0))
                .ifPresent(obstacle -> err.println(
                        "roce: " + command.get(0) + " " + obstacle + ", so it cannot see the device itself"));
        OrderlyStop stop = new OrderlyStop();
        return stop.run(() -> {
            ProgramDevice served =
                    stop.own(new ProgramDevice(bind == null ? List.of() : List.of(bind), options, quiet ? null : err));
            new FileOutputStream(FileDescriptor.out).close(); // Its reader should see the command close it.
            startCommand(served.environment(Path.of(library)));
            // The supervisor sends a byte once the command runs. One that cannot start replaces no recording.
            if (System.in.read() >= 0) {
                served.start(pcap);
                System.in.transferTo(OutputStream.nullOutputStream());
            }
            return ExitStatus.DONE;
        });
    }

    private void startCommand(Map<String, String> environment) throws IOException {
        StringBuilder settings = new StringBuilder();
        environment.forEach((name, value) -> settings.append(name + "=" + value + "\0"));
        settings.append(command.size() + "\0");
        new FileOutputStream(FileDescriptor.in).write(settings.toString().getBytes(Charset.defaultCharset()));
    }
}
