package io.roce4j.probe.model;

import io.netty.util.NetUtil;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** The simulator's side of the socket. */
abstract class SocketBench implements AutoCloseable {
    static final InetAddress PROBE = NetUtil.createInetAddressFromIpAddressString("192.0.2.1");
    static final InetAddress OWN = NetUtil.createInetAddressFromIpAddressString("192.0.2.2");

    volatile long now;
    final Path socket;
    private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private CompletableFuture<Void> serving;

    SocketBench(Path directory) throws IOException {
        socket = directory.resolve("frames");
        server.bind(UnixDomainSocketAddress.of(socket));
    }

    final void start() {
        serving = CompletableFuture.runAsync(this::serve, task -> new Thread(task).start());
    }

    /** Returns what follows "ok", or null to refuse. */
    abstract String obey(String command, Map<String, String> fields) throws InterruptedException;

    private void serve() {
        while (server.isOpen()) {
            try (SocketChannel channel = server.accept()) {
                BufferedReader in = new BufferedReader(Channels.newReader(channel, StandardCharsets.UTF_8));
                Writer out = Channels.newWriter(channel, StandardCharsets.UTF_8);
                for (String line = in.readLine(); line != null; line = in.readLine()) {
                    List<String> words = List.of(line.split(" "));
                    String answer = obey(
                            words.get(0),
                            words.stream()
                                    .skip(1)
                                    .map(word -> word.split("="))
                                    .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
                    out.append(answer == null ? "error\n" : "ok" + answer + " now=" + now + "\n")
                            .flush();
                }
            } catch (ClosedChannelException e) {
                return;
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        Files.delete(socket);
        serving.join();
    }
}
