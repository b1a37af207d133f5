package io.roce4j.probe.model;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.probe.Need;
import io.roce4j.probe.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** A device with one fixed QP behind the frame stream of a simulation, as a hardware team's would be. */
final class ModelDevice extends SocketBench {
    static final int MTU = 256;
    static final int QP = 17;
    static final int FIRST_PSN = Psn.MASK - 20;
    static final int KEY = 0x1234;
    static final long ADDRESS = 0x7_0000_1000L;
    static final int LENGTH = 8 * MTU;
    static final int TIMEOUT = 8;
    static final int RETRIES = 3;

    private static final String MAC = "020000000002";
    private static final String ARP = "0806" + "000108000604";

    /** What the design leaves out. */
    final Set<Need> lacks = EnumSet.noneOf(Need.class);

    /** Whether it answers an operation that it lacks with a NAK, or drops it. */
    boolean refusesWhatItLacks;

    /** Whether a sequence NAK sends it back even to a request that it has finished. */
    boolean rewindsOnAnyNak;

    boolean refusesPostsAfterError;
    Map<String, String> wiredIn = Map.of();
    String abilities = "reset,post";
    boolean resetClearsMemory;
    UnaryOperator<byte[]> spoil = frame -> frame;

    private final Bug bug;

    private final byte[] memory = new byte[LENGTH + Long.BYTES];
    private final Deque<byte[]> leaving = new ArrayDeque<>();
    private ModelResponder responder;
    private ModelRequester requester;
    private long probeMac;

    /** With a null bug the device is right. */
    ModelDevice(Path directory, Bug bug) throws IOException {
        super(directory);
        this.bug = bug;
        new SplittableRandom(1).nextBytes(memory);
        reset();
        start();
    }

    Target target() {
        return untimed().ackTimeout(TIMEOUT);
    }

    /** With the timer left unsaid. */
    Target untimed() {
        return Target.withQueuePair(PROBE, OWN, QP, FIRST_PSN, KEY, ADDRESS)
                .simulatedAt(socket)
                .mtu(MTU)
                .keyLength(LENGTH)
                .retryCount(RETRIES)
                .rnrRetry(RETRIES)
                .timeout(Duration.ofMillis(1));
    }

    boolean has(Bug planted) {
        return bug == planted;
    }

    boolean lacksAnyOf(Kind kind, boolean immediate, long length) {
        return (kind == Kind.SEND && lacks.contains(Need.SEND))
                || (kind == Kind.READ && lacks.contains(Need.READ))
                || (kind == Kind.ATOMIC && lacks.contains(Need.ATOMIC))
                || (immediate && lacks.contains(Need.IMMEDIATE))
                || (length == 0 && lacks.contains(Need.EMPTY));
    }

    void send(PacketBuilder packet) {
        leaving.add(spoil.apply(FrameBuilder.between(OWN, PROBE)
                .macs(Long.parseLong(MAC, 16), probeMac)
                .identification(leaving.size())
                .icrc(right -> lacks.contains(Need.ICRC) ? 0 : right)
                .build(packet.destinationQp(99))));
    }

    private void reset() {
        responder = new ModelResponder(this, memory);
        requester = new ModelRequester(this, memory);
        if (resetClearsMemory) {
            Arrays.fill(memory, (byte) 0);
        }
    }

    @Override
    String obey(String command, Map<String, String> fields) {
        switch (command) {
            case "hello" -> {
                // The device sends nothing to the probe before it has the answer to this.
                leaving.add(HexFormat.of()
                        .parseHex(
                                "ffffffffffff" + MAC + ARP + "0001" + MAC + "c0000202" + "000000000000" + "c0000201"));
                reset();
                return " can=" + abilities;
            }
            case "reset" -> reset();
            case "post" -> {
                fields.putAll(wiredIn);
                return requester.post(fields) ? "" : null;
            }
            case "load" -> {
                byte[] bytes = HexFormat.of().parseHex(fields.get("hex"));
                System.arraycopy(bytes, 0, memory, Integer.parseInt(fields.get("off")), bytes.length);
            }
            case "dump" -> {
                int from = Integer.parseInt(fields.get("off"));
                return " hex=" + HexFormat.of().formatHex(memory, from, from + Integer.parseInt(fields.get("len")));
            }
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
                || (icrc != packet.icrc()
                        && !lacks.contains(Need.ICRC)
                        && !has(packet.opcode().kind().isResponse() ? Bug.TAKES_DAMAGED_ACK : Bug.IGNORES_ICRC))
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
}
