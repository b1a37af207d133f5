package io.roce4j.probe.model;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.probe.Target;
import io.roce4j.tools.agent.Agent;
import io.roce4j.transport.Memory;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.SimulatedNetwork;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Collectors;

/** The transport's own device as a fixed one, behind a bench that offers all that a bench may. */
final class FullBench extends SocketBench {
    private static final int MTU = 256;

    private final byte[] memory = new byte[64 * MTU];
    private final SimulatedNetwork network = SimulatedNetwork.create(1);
    private final RawPort port = network.openRawPort(PROBE);
    private final Agent agent = new Agent(network.openDevice(OWN), Memory.wrap(memory), reason -> {});

    FullBench(Path directory) throws IOException {
        super(directory);
        start();
    }

    Target target() {
        return Target.withQueuePair(PROBE, OWN, 17, 5, 0x1234, 0x10000000)
                .simulatedAt(socket)
                .mac(2)
                .mtu(MTU)
                .keyLength(8 * MTU)
                .retryCount(3)
                .rnrRetry(3)
                .timeout(Duration.ofMillis(10));
    }

    @Override
    String obey(String command, Map<String, String> fields) throws InterruptedException {
        String words = fields.entrySet().stream().map(field -> " " + field).collect(Collectors.joining());
        String answer = switch (command) {
            case "hello" -> {
                agent.execute("mr rkey=0x1234 len=" + 8 * MTU);
                agent.execute("mr mr=1");
                yield reset(Map.of()) + " can=reset,post,psn,uc,memory,recv,poll";
            }
            case "reset" -> reset(fields);
            case "frame" -> {
                port.send(
                        OWN,
                        Unpooled.wrappedBuffer(HexFormat.of().parseHex(fields.get("hex")))
                                .skipBytes(42));
                yield "ok";
            }
            case "run" -> run(Long.parseLong(fields.get("ns")));
            case "load" -> {
                ByteBuffer.wrap(memory)
                        .put(Integer.parseInt(fields.get("off")), HexFormat.of().parseHex(fields.get("hex")));
                yield "ok";
            }
            case "poll" -> agent.execute("poll ms=0");
            case "recv" -> agent.execute("recv mr=1" + words);
            default -> agent.execute(command + words);
        };
        now = network.nanoTime();
        return answer.startsWith("ok") ? answer.substring(2) : null;
    }

    private String reset(Map<String, String> fields) throws InterruptedException {
        agent.execute("destroy");
        agent.execute("qp qpn=17 type=" + fields.getOrDefault("type", "rc"));
        String psn = fields.getOrDefault("psn", "5");
        return agent.execute("connect peer=192.0.2.1 dqpn=9 timeout=0 retry=3 rnr_retry=3 mtu=" + MTU + " rq_psn=" + psn
                + " sq_psn=" + psn);
    }

    private String run(long nanos) throws InterruptedException {
        network.settle();
        return port.await(Duration.ofNanos(nanos))
                .map(datagram -> {
                    ByteBuf frame = Unpooled.buffer();
                    FrameBuilder.between(OWN, PROBE)
                            .macs(2, 0x0200_0000_4791L)
                            .sourcePort(datagram.sourcePort())
                            .writeHeaders(frame, datagram.bytes().readableBytes());
                    return "ok frame=" + ByteBufUtil.hexDump(frame.writeBytes(datagram.bytes()));
                })
                .orElse("ok");
    }
}
