package io.roce4j.probe.model;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.probe.Target;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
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
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A device with one fixed QP behind the frame stream of a simulation, as a hardware team's would be. */
final class ModelDevice implements AutoCloseable {
    static final int MTU = 256;
    static final int QP = 17;
    static final int FIRST_PSN = Psn.MASK - 20;
    static final int KEY = 0x1234;
    static final long ADDRESS = 0x7_0000_1000L;
    static final int LENGTH = 8 * MTU;
    static final int TIMEOUT = 8;
    static final int RETRIES = 3;

    private static final InetAddress PROBE = NetUtil.createInetAddressFromIpAddressString("192.0.2.1");
    private static final InetAddress OWN = NetUtil.createInetAddressFromIpAddressString("192.0.2.2");
    private static final String MAC = "020000000002";
    private static final String ARP = "0806" + "000108000604";

    long now;
    String abilities = "reset,post";
    boolean resetClearsMemory;
    UnaryOperator<byte[]> spoil = frame -> frame;

    private final Bug bug;
    private final Path socket;
    private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private final CompletableFuture<Void> serving;
    private final byte[] memory = new byte[LENGTH + Long.BYTES];
    private final Deque<byte[]> leaving = new ArrayDeque<>();
    private ModelResponder responder;
    private ModelRequester requester;
    private long probeMac;

    /** With a null bug the device is right. */
    ModelDevice(Path directory, Bug bug) throws IOException {
        this.bug = bug;
        new SplittableRandom(1).nextBytes(memory);
        socket = directory.resolve("frames");
        server.bind(UnixDomainSocketAddress.of(socket));
        reset();
        serving = CompletableFuture.runAsync(this::serve, task -> new Thread(task).start());
    }

    Target target() {
        return Target.withQueuePair(PROBE, OWN, QP, FIRST_PSN, KEY, ADDRESS)
                .simulatedAt(socket)
                .mtu(MTU)
                .keyLength(LENGTH)
                .ackTimeout(TIMEOUT)
                .retryCount(RETRIES)
                .rnrRetry(RETRIES)
                .timeout(Duration.ofMillis(1));
    }

    boolean has(Bug planted) {
        return bug == planted;
    }

    void send(PacketBuilder packet) {
        leaving.add(spoil.apply(FrameBuilder.between(OWN, PROBE)
                .macs(Long.parseLong(MAC, 16), probeMac)
                .identification(leaving.size())
                .build(packet.destinationQp(99))));
    }

    private void reset() {
        responder = new ModelResponder(this, memory);
        requester = new ModelRequester(this, memory);
        if (resetClearsMemory) {
            Arrays.fill(memory, (byte) 0);
        }
    }

    private void serve() {
        while (server.isOpen()) {
            try (SocketChannel channel = server.accept()) {
                BufferedReader in = new BufferedReader(Channels.newReader(channel, StandardCharsets.UTF_8));
                Writer out = Channels.newWriter(channel, StandardCharsets.UTF_8);
                for (String line = in.readLine(); line != null; line = in.readLine()) {
                    out.append("ok" + obey(line.split(" ")) + " now=" + now + "\n")
                            .flush();
                }
            } catch (ClosedChannelException e) {
                return;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private String obey(String[] words) {
        Map<String, String> fields = Stream.of(words)
                .skip(1)
                .map(word -> word.split("="))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
        switch (words[0]) {
            case "hello" -> {
                // The device sends nothing to the probe before it has the answer to this.
                leaving.add(HexFormat.of()
                        .parseHex(
                                "ffffffffffff" + MAC + ARP + "0001" + MAC + "c0000202" + "000000000000" + "c0000201"));
                reset();
                return " can=" + abilities;
            }
            case "reset" -> reset();
            case "post" -> requester.post(fields);
            case "frame" -> receive(fields.get("hex"));
            default -> {
                long end = now + Long.parseLong(fields.get("ns"));
                while (leaving.isEmpty() && requester.deadline <= end) {
                    now = requester.deadline;
                    requester.onDeadline();
                }
                if (!leaving.isEmpty()) {
                    return " frame=" + HexFormat.of().formatHex(leaving.remove());
                }
                now = end;
            }
        }
        return "";
    }

    private void receive(String hex) {
        if (hex.matches(MAC + ".{12}" + ARP + "0002.{12}c0000201" + MAC + "c00002020*")) {
            probeMac = Long.parseLong(hex.substring(44, 56), 16);
        }
        FrameView frame = new FrameView();
        ByteBuf bytes = Unpooled.wrappedBuffer(HexFormat.of().parseHex(hex));
        if (probeMac == 0
                || !hex.startsWith(MAC)
                || frame.wrap(StoredFrame.of(LinkType.ETHERNET, now, bytes)) != FrameView.Content.ROCE_V2
                || frame.transportLength() < PacketView.BTH_LENGTH + Icrc.LENGTH) {
            return;
        }
        PacketView packet = new PacketView().wrap(bytes, frame.transportOffset(), frame.transportLength());
        int icrc = new Icrc().compute(bytes, frame.networkOffset(), frame.transportOffset(), frame.transportLength());
        if (!packet.isComplete()
                || (icrc != packet.icrc() && !has(Bug.IGNORES_ICRC))
                || ((packet.partitionKey() & 0x7FFF) != 0x7FFF && !has(Bug.IGNORES_PARTITION_KEY))
                || packet.version() != 0
                || packet.destinationQp() != QP
                || packet.opcode().transport() != Transport.RC) {
            return;
        }
        if (packet.opcode().kind().isResponse()) {
            requester.onResponse(packet);
        } else {
            responder.onRequest(packet);
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        Files.delete(socket);
        serving.join();
    }
}
