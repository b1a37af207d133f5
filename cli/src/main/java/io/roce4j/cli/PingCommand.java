package io.roce4j.cli;

import io.roce4j.tools.ping.Ping;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.ConnectionRequest;
import io.roce4j.transport.cm.Listener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.DoubleSummaryStatistics;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "ping",
        description = {
            "Test a connection with rping or another roce ping.",
            "The server READs each ping and WRITEs it back, and the client compares the bytes."
        })
final class PingCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "PEER", description = "The server. Leave it out to be the server.")
    private @Nullable InetAddress peer;

    @Mixin
    private DeviceArguments deviceArguments;

    @Option(names = "--port", paramLabel = "N", description = "The RDMA-CM port. Default: ${DEFAULT-VALUE}.")
    private int port = Ping.DEFAULT_PORT;

    @Option(
            names = "--count",
            paramLabel = "N",
            description = "The client's pings; 0 goes on until Ctrl-C. Default: ${DEFAULT-VALUE}.")
    private long count = 5;

    @Option(
            names = "--size",
            paramLabel = "N",
            description = "The client's bytes in a ping, at most an rping server's -S. Default: ${DEFAULT-VALUE}.")
    private int size = 64;

    @Option(
            names = "--mtu",
            paramLabel = "N",
            description = "The client's path MTU. Default: the largest that its link carries.")
    private @Nullable Integer mtu;

    @Option(names = "--persistent", description = "Serve one client after another, until Ctrl-C.")
    private boolean persistent;

    private final DoubleSummaryStatistics millis = new DoubleSummaryStatistics();
    private long damaged;

    @Override
    public Integer call() throws Exception {
        if (count < 0) {
            throw new IllegalArgumentException("--count must not be negative");
        }
        InetSocketAddress server = peer == null ? null : deviceArguments.reach(peer, port);
        OrderlyStop stop = new OrderlyStop();
        return stop.run(
                () -> {
                    Device device = stop.own(deviceArguments.open(new DeviceOptions()));
                    ConnectionManager manager = stop.own(ConnectionManager.open(device));
                    if (server == null) {
                        serve(device, manager);
                    } else {
                        ConnectOptions options = new ConnectOptions()
                                .attributes(new QpAttributes().pathMtu(DeviceArguments.pathMtu(mtu, device)));
                        new Ping(device, manager)
                                .send(
                                        server,
                                        options,
                                        count == 0 ? Long.MAX_VALUE : count,
                                        size,
                                        echo -> report(server, echo));
                    }
                    return damaged == 0 ? ExitStatus.DONE : ExitStatus.FAULT_FOUND;
                },
                this::summarize);
    }

    private void serve(Device device, ConnectionManager manager) throws IOException, InterruptedException {
        Listener listener = manager.listen(DeviceArguments.port(port));
        spec.commandLine()
                .getErr()
                .println("listening on " + device.address().getHostAddress() + " port " + listener.port());
        do {
            ConnectionRequest request = listener.take();
            String client = request.peer().getHostString();
            try {
                print("served %d pings to %s", new Ping(device, manager).serve(request), client);
            } catch (IOException e) {
                if (!persistent) {
                    throw e;
                }
                spec.commandLine().getErr().println("roce: " + client + ": " + e.getMessage());
            }
        } while (persistent);
    }

    private synchronized void report(InetSocketAddress server, Ping.Echo echo) {
        double time = echo.time().toNanos() / 1e6;
        millis.accept(time);
        damaged += echo.intact() ? 0 : 1;
        print(
                "%d bytes from %s: ping %d, %.3f ms%s",
                size, server.getHostString(), echo.number(), time, echo.intact() ? "" : ", DATA DIFFERS");
        // Java ignores SIGPIPE, so nothing else would end "roce ping --count 0 | head".
        if (count == 0 && StandardOutput.hasFailed(spec.commandLine().getOut())) {
            throw new UncheckedIOException(new IOException(StandardOutput.FAILURE));
        }
    }

    private synchronized void summarize() {
        if (millis.getCount() > 0) {
            print(
                    "%d pings, %d with wrong data; min/avg/max %.3f/%.3f/%.3f ms",
                    millis.getCount(), damaged, millis.getMin(), millis.getAverage(), millis.getMax());
        }
    }

    @SuppressWarnings("AnnotateFormatMethod") // the annotation is not on the class path
    private void print(String format, Object... values) {
        spec.commandLine().getOut().println(String.format(Locale.ROOT, format, values));
    }
}
