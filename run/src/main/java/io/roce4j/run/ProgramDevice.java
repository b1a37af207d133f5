package io.roce4j.run;

import io.netty.util.NetUtil;
import io.roce4j.run.internal.cm.CmDevice;
import io.roce4j.run.internal.explain.Executables;
import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.link.OpenFiles;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Server;
import io.roce4j.run.internal.link.Sysfs;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.verbs.VerbsDevice;
import io.roce4j.transport.Device;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.host.Host;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves a device as {@code rxe0} to the programs that are started with its {@link #environment}. It is what {@code roce
 * run} is made of, and one process can have one.
 */
public final class ProgramDevice implements Resource {
    /** A server in the background is often a moment behind the client that ends a script. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** A socket's path has at most 107 bytes, and LD_PRELOAD cannot quote. */
    private static final Pattern USABLE_TEMPORARY = Pattern.compile("/[\\w./-]{0,60}");

    private final Port port;
    private final Path directory;
    private final Explainer explainer;
    private final Server server;

    /**
     * Starts to serve {@code device}, which the caller closes after this.
     *
     * @param explanations where to say why verbs and queue pairs fail, or null to be quiet
     */
    public ProgramDevice(Device device, @Nullable PrintWriter explanations) throws IOException {
        String temporary = System.getenv().getOrDefault("TMPDIR", "");
        boolean usable = USABLE_TEMPORARY.matcher(temporary).matches() && Files.isWritable(Path.of(temporary));
        directory = Files.createTempDirectory(Path.of(usable ? temporary : "/tmp"), "roce-run-");
        try {
            Host host = Host.of(device);
            port = Port.of(device);
            Sysfs.write(directory, port);
            explainer = new Explainer(host, explanations);
            Epoll epoll = new Epoll();
            OpenFiles files = new OpenFiles(
                    VerbsDevice.of(device, port, epoll, explainer)::open,
                    new CmDevice(host, port, epoll, explainer)::open);
            server = new Server(host, epoll, files, directory, explainer::say);
        } catch (IOException | RuntimeException e) {
            delete(directory);
            throw e;
        }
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
        return Map.of(
                "ROCE_RUN_DIRECTORY",
                directory.toString(),
                "ROCE_ADDRESS",
                NetUtil.toAddressString(port.address()),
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
            delete(directory);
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
