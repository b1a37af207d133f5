package io.roce4j.run;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.netty.util.NetUtil;
import io.roce4j.run.internal.check.Findings;
import io.roce4j.run.internal.control.ControlSocket;
import io.roce4j.run.internal.explain.Executables;
import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.fault.Fault;
import io.roce4j.run.internal.kernel.SoftKernel;
import io.roce4j.run.internal.link.Adapter;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Server;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.host.Host;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves devices as {@code rxe0} and so on to the programs that are started with its {@link #environment}. It is what {@code
 * roce run} is made of, and one process can have one.
 */
public final class ProgramDevice implements Resource {
    /** As in the preloaded library. */
    public static final int MOST_DEVICES = 64;

    /** A server in the background is often a moment behind the client that ends a script. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** A socket's path has at most 107 bytes, and LD_PRELOAD cannot quote. */
    private static final Pattern USABLE_TEMPORARY = Pattern.compile("/[\\w./-]{0,60}");

    private final List<Fault> faults;
    private final List<Device> devices;
    private final Host host;
    private final Path directory;
    private final Map<String, String> variables;
    private final Explainer explainer;
    private final @Nullable Findings findings;
    private final SoftKernel kernel;
    private final Server server;
    private final ControlSocket control;
    private @Nullable List<CheckFinding> found;

    /**
     * What a run is asked for.
     *
     * @param bound the devices' addresses on UDP. With none, they are private, from 127.0.0.1 on
     * @param library the one to preload
     * @param ignored the rules that the checker leaves out, or null for no checker
     * @param quiet whether not to say why verbs and queue pairs fail
     */
    public record Settings(
            int devices,
            List<InetAddress> bound,
            DeviceOptions options,
            Path library,
            List<String> faults,
            @Nullable Set<CheckRule> ignored,
            boolean quiet) {}

    /** Opens the devices. Programs wait for them until {@link #start}. */
    public ProgramDevice(Settings settings, PrintWriter err) throws IOException {
        faults = settings.faults.stream()
                .map(text -> Fault.parse(text, settings.devices))
                .toList();
        String temporary = System.getenv().getOrDefault("TMPDIR", "");
        boolean usable = USABLE_TEMPORARY.matcher(temporary).matches() && Files.isWritable(Path.of(temporary));
        directory = Files.createTempDirectory(Path.of(usable ? temporary : "/tmp"), "roce-run-");
        List<Device> opened = List.of();
        try {
            boolean onUdp = !settings.bound.isEmpty();
            opened = Host.open(
                    onUdp
                            ? settings.bound
                            : IntStream.rangeClosed(1, settings.devices)
                                    .mapToObj(last -> Port.address(new byte[] {127, 0, 0, (byte) last}))
                                    .toList(),
                    onUdp,
                    settings.options);
            devices = opened;
            host = Host.of(devices.get(0));
            List<Adapter> adapters = new ArrayList<>();
            for (int index = 0; index < devices.size(); index++) {
                adapters.add(new Adapter(devices.get(index), Port.of(devices, index, onUdp)));
            }
            explainer = new Explainer(host, settings.quiet ? null : err);
            findings = settings.ignored == null ? null : new Findings(err, settings.ignored);
            variables = variables(directory, devices, settings);
            Epoll epoll = new Epoll();
            kernel = new SoftKernel(adapters, epoll, explainer, findings, directory);
            server = new Server(host, epoll, kernel, directory);
            control = new ControlSocket(directory, this::answer);
        } catch (IOException | RuntimeException e) {
            opened.forEach(Device::close);
            delete(directory);
            throw e;
        }
    }

    /** Says why {@code command} itself cannot see the device, such as "is statically linked", if its file shows that. */
    public static Optional<String> obstacle(String command) {
        return Executables.obstacle(command);
    }

    /** Returns the variables to add to this process's own, for a program to find the devices. */
    public Map<String, String> environment() {
        return RunningJob.withInherited(variables);
    }

    /** Starts the faults that have no later time. It comes just before the command does. */
    public void startFaults() {
        host.run(() -> {
            kernel.faults().startClock();
            faults.forEach(kernel.faults()::add);
        });
    }

    /** Starts to serve, and to record every packet in {@code recording} if that names a file. */
    public void start(@Nullable Path recording) throws IOException {
        if (recording != null) {
            host.recordTo(recording);
        }
        server.start();
    }

    /** Closes the devices, and returns what the checker has found. */
    public synchronized List<CheckFinding> finish() {
        if (found == null) {
            found = List.of();
            try {
                server.close(PATIENCE);
                control.close();
                host.run(kernel::finish);
                explainer.close();
                found = findings == null ? List.of() : findings.finish();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                try {
                    devices.forEach(Device::close);
                } finally {
                    delete(directory);
                }
            }
        }
        return found;
    }

    /** Gives programs that still hold a device two seconds, then frees all that they made. */
    @Override
    public void close() {
        finish();
    }

    private String answer(String question) {
        AtomicReference<Object> answer = new AtomicReference<>(variables);
        if (question.startsWith(RunningJob.FAULT)) {
            Fault fault = Fault.parse(question.substring(RunningJob.FAULT.length()), devices.size());
            host.run(() -> kernel.faults().add(fault));
            return "";
        } else if (question.equals(RunningJob.STATUS)) {
            host.run(() -> answer.set(kernel.status()));
        }
        return new ObjectMapper().valueToTree(answer.get()).toString();
    }

    private static Map<String, String> variables(Path directory, List<Device> devices, Settings settings)
            throws IOException {
        Path preload = settings.library.toAbsolutePath();
        if (preload.toString().matches(".*[ :$].*")) {
            preload = Files.createSymbolicLink(directory.resolve("libroce-run.so"), preload);
        }
        List<String> addresses = devices.stream()
                .map(device -> NetUtil.toAddressString(device.address()))
                .toList();
        return Map.of(
                RunningJob.DIRECTORY,
                directory.toString(),
                "ROCE_RUN_PID",
                Long.toString(ProcessHandle.current().pid()),
                "ROCE_RUN_CHECK",
                settings.ignored == null ? "0" : "1",
                "ROCE_ADDRESS",
                addresses.get(0),
                "ROCE_ADDRESSES",
                String.join(" ", addresses),
                "LD_PRELOAD",
                preload.toString(),
                // AddressSanitizer would else refuse to start behind another library.
                "ASAN_OPTIONS",
                "verify_asan_link_order=0");
    }

    private static void delete(Path tree) {
        if (Files.exists(tree)) {
            try (Stream<Path> all = Files.walk(tree)) {
                for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
