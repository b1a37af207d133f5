package io.roce4j.run;

import io.netty.util.NetUtil;
import io.roce4j.run.internal.explain.Executables;
import io.roce4j.run.internal.explain.Explainer;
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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves devices as {@code rxe0} and so on to the programs that are started with its {@link #environment}. It is what {@code roce
 * run} is made of, and one process can have one.
 */
public final class ProgramDevice implements Resource {
    /** A server in the background is often a moment behind the client that ends a script. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** A socket's path has at most 107 bytes, and LD_PRELOAD cannot quote. */
    private static final Pattern USABLE_TEMPORARY = Pattern.compile("/[\\w./-]{0,60}");

    private final List<Device> devices;
    private final Host host;
    private final Path directory;
    private final Explainer explainer;
    private final Server server;

    /**
     * Opens the devices. Programs wait for them until {@link #start}.
     *
     * @param bound their addresses on UDP. With none, there is one private device at 127.0.0.1
     * @param explanations where to say why verbs and queue pairs fail, or null to be quiet
     */
    public ProgramDevice(List<InetAddress> bound, DeviceOptions options, @Nullable PrintWriter explanations)
            throws IOException {
        String temporary = System.getenv().getOrDefault("TMPDIR", "");
        boolean usable = USABLE_TEMPORARY.matcher(temporary).matches() && Files.isWritable(Path.of(temporary));
        directory = Files.createTempDirectory(Path.of(usable ? temporary : "/tmp"), "roce-run-");
        List<Device> opened = List.of();
        try {
            opened = Host.open(bound.isEmpty() ? List.of(NetUtil.LOCALHOST4) : bound, !bound.isEmpty(), options);
            devices = opened;
            host = Host.of(devices.get(0));
            List<Adapter> adapters = new ArrayList<>();
            for (int index = 0; index < devices.size(); index++) {
                adapters.add(new Adapter(devices.get(index), Port.of(devices, index, !bound.isEmpty())));
            }
            explainer = new Explainer(host, explanations);
            Epoll epoll = new Epoll();
            server = new Server(host, epoll, new SoftKernel(adapters, epoll, explainer, directory), directory);
        } catch (IOException | RuntimeException e) {
            opened.forEach(Device::close);
            delete(directory);
            throw e;
        }
    }

    /** Starts to serve, and to record every packet in {@code recording} if that names a file. */
    public void start(@Nullable Path recording) throws IOException {
        if (recording != null) {
            host.recordTo(recording);
        }
        server.start();
    }

    /** Says why {@code command} itself cannot see the device, such as "is statically linked", if its file shows that. */
    public static Optional<String> obstacle(String command) {
        return Executables.obstacle(command);
    }

    /** Returns the variables to add to this process's own, for a program to find the device through {@code library}. */
    public Map<String, String> environment(Path library) throws IOException {
        Path preload = library.toAbsolutePath();
        if (preload.toString().matches(".*[ :$].*")) {
            preload = Files.createSymbolicLink(directory.resolve("libroce-run.so"), preload);
        }
        List<String> addresses = devices.stream()
                .map(device -> NetUtil.toAddressString(device.address()))
                .toList();
        return Map.of(
                "ROCE_RUN_DIRECTORY",
                directory.toString(),
                "ROCE_RUN_PID",
                Long.toString(ProcessHandle.current().pid()),
                "ROCE_ADDRESS",
                addresses.get(0),
                "ROCE_ADDRESSES",
                String.join(" ", addresses),
                "LD_PRELOAD",
                preload + inherited("LD_PRELOAD"),
                // AddressSanitizer would else refuse to start behind another library.
                "ASAN_OPTIONS",
                "verify_asan_link_order=0" + inherited("ASAN_OPTIONS"));
    }

    /** Gives programs that still hold the device two seconds, then frees all that they made. */
    @Override
    public synchronized void close() {
        try {
            server.close(PATIENCE);
            explainer.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            try {
                devices.forEach(Device::close);
            } finally {
                delete(directory);
            }
        }
    }

    private static String inherited(String variable) {
        String value = System.getenv(variable);
        return value == null || value.isEmpty() ? "" : ":" + value;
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
