package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** What the manual shows in Java is promised, so each example is compiled and run as it stands there. */
class ManualExamplesTest {
    private static final Path ROOT = Path.of(System.getProperty("roce4j.root"));
    private static final Pattern EXAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

    /** What the examples take for granted. Their own variables hide these fields. */
    private static final String AROUND = """
            import static io.roce4j.probe.Packet.*;
            import static io.roce4j.probe.Reply.*;
            import static java.nio.charset.StandardCharsets.UTF_8;
            import io.netty.buffer.*;
            import io.roce4j.analyzer.*;
            import io.roce4j.codec.*;
            import io.roce4j.codec.capture.*;
            import io.roce4j.probe.*;
            import io.roce4j.lab.*;
            import io.roce4j.transport.*;
            import io.roce4j.transport.cm.*;
            import io.roce4j.transport.cm.Connection;
            import java.net.*;
            import java.nio.charset.*;
            import java.nio.file.*;
            import java.time.*;
            import java.util.*;

            public class Example implements java.util.concurrent.Callable<Object> {
                final Path file;
                final String local = io.roce4j.lab.Loopback.LOCAL;
                final String host = io.roce4j.lab.Loopback.PEER;
                final SimulatedNetwork network = SimulatedNetwork.create(1);
                final Device device = %s;
                final ProtectionDomain domain = device.allocateDomain();
                final CompletionQueue cq = device.createCompletionQueue(16);
                final SharedReceiveQueue receives = domain.createSharedReceiveQueue(16, 1);

                static class MyControl implements CongestionControl {
                    public double bitsPerSecond(long now) { return 1e9; }
                }

                public Example(Path file) throws Exception { this.file = file; }

                void handle(Object completion) {}

                public Object call() throws Exception {
                    try (SimulatedNetwork closedLast = this.network; Device closedFirst = this.device) {
                        %s
                    }
                    return null;
                }
            }
            """;

    @TestFactory
    List<DynamicTest> eachExampleCompilesAndRuns(@TempDir Path directory) throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            for (Path page : Stream.concat(Stream.of(ROOT.resolve("README.md")), docs.sorted())
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                EXAMPLE.matcher(Files.readString(page))
                        .results()
                        .forEach(found -> tests.add(DynamicTest.dynamicTest(
                                page.getFileName() + ": "
                                        + found.group(1).lines().findFirst().orElseThrow(),
                                () -> check(found.group(1), Files.createTempDirectory(directory, "example")))));
            }
        }
        assertThat(tests).hasSizeGreaterThan(10);
        return tests;
    }

    private static void check(String example, Path directory) throws Exception {
        Path capture = Files.copy(ROOT.resolve("samples/captures/lossy-link.pcap"), directory.resolve("trace.pcap"));
        String source = AROUND.formatted(
                example.contains("network.") ? "network.openDevice()" : "Device.openLoopback()",
                example.replace("Path.of(\"trace.pcap\")", "file"));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        String file =
                Files.writeString(directory.resolve("Example.java"), source).toString();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), file);
        assertThat(status).as("%s", errors).isZero();
        if (example.contains("Lab.shared()")) {
            return; // It boots guests, as the tests tagged lab do.
        }
        Process server = example.contains("manager.connect(") ? startServer() : null;
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
            ((Callable<?>) loader.loadClass("Example")
                            .getConstructor(Path.class)
                            .newInstance(capture))
                    .call();
        } finally {
            if (server != null) {
                server.destroyForcibly().waitFor();
            }
        }
    }

    private static Process startServer() throws IOException {
        Process server = Loopback.java("samples.peers.Hello", Loopback.PEER).start();
        assertThat(server.inputReader().readLine()).isEqualTo("listening");
        return server;
    }
}
