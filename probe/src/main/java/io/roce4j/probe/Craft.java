package io.roce4j.probe;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Settings;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Makes the Ethernet frames of a script's {@code >} lines, with no target. Each setter changes and returns this object.
 *
 * <pre>{@code
 * List<Frame> frames = new Craft(source, destination).queuePair(17, 0).frames("write bytes=8 at=16");
 * }</pre>
 */
public final class Craft {
    private static final int SOURCE_QP = 0x100;

    /** Keeps frames apart in time when the script does not. */
    private static final int GAP_NANOS = 1000;

    private static final long MOST_BYTES = 256 << 20;

    private final InetAddress source;
    private final InetAddress destination;
    private Consumer<FrameBuilder> link = headers -> {};
    private int qpNumber = 2;
    private int firstPsn;
    private int rkey;
    private long address;
    private final Settings settings = new Settings();

    /** Frames from one address to another, to QP 2, with the first PSN, the key and the region's address all 0. */
    public Craft(InetAddress source, InetAddress destination) {
        this.source = source;
        this.destination = destination;
    }

    /** Sets the MAC addresses, which are otherwise made from the IP addresses. */
    public Craft macs(long from, long to) {
        link = headers -> headers.macs(from, to);
        return this;
    }

    /** Sets the destination QP, and the PSN behind the script's PSN 0. */
    public Craft queuePair(int number, int psn) {
        Limits.check("the QP number", number, 0, Psn.MASK);
        Limits.check("the PSN", psn, 0, Psn.MASK);
        qpNumber = number;
        firstPsn = psn;
        return this;
    }

    /** Sets the region's key and its first byte. */
    public Craft region(int key, long start) {
        rkey = key;
        address = start;
        return this;
    }

    /** Sets the script's {@code mtu}, which is otherwise 1024. */
    public Craft mtu(int bytes) {
        settings.mtu = Mtu.require(bytes);
        return this;
    }

    /** The frame of one packet, written as after a script's {@code >}. */
    public List<Frame> frames(String packet) {
        String file = "the packet";
        return frames(ScriptFile.casesOf(file, SourceLine.split(file, packet.replaceFirst("^\\s*>?\\s*", "> ")), false)
                .get(0));
    }

    /** The frames that a case injects. Its other lines play no part, but that {@code wait} moves the timestamps. */
    public List<Frame> frames(ProbeCase probeCase) {
        Plan plan = new Plan(probeCase, settings);
        Connection connection = new Connection(
                plan.type(), qpNumber, SOURCE_QP, (int) plan.chosen.get(Field.FIRST_PSN, firstPsn), address);
        connection.keys.put(Key.REGION, rkey);
        List<Frame> frames = new ArrayList<>();
        long bytes = 0;
        long nanos = 0;
        for (Step step : plan.steps) {
            nanos += step.get(Field.TIME);
            try {
                if (step.verb == Verb.INJECT) {
                    ByteBuf frame =
                            frameOf(step, connection.write(step, step.payload(frames.size() + 1), Unpooled.buffer()));
                    bytes += frame.readableBytes();
                    Limits.check("the size of all frames", bytes, 0, MOST_BYTES);
                    frames.add(StoredFrame.of(LinkType.ETHERNET, nanos + (long) GAP_NANOS * frames.size(), frame));
                }
            } catch (IllegalArgumentException e) {
                throw step.located(e);
            }
        }
        return frames;
    }

    private ByteBuf frameOf(Step step, ByteBuf packet) {
        FrameBuilder headers = FrameBuilder.between(source, destination)
                .trafficClass(step.integer(Field.TOS))
                .hopLimit((int) step.get(Field.TTL, 64))
                .identification(step.integer(Field.IP_ID))
                .sourcePort((int) step.get(Field.SPORT, 0xC000))
                .icrc(right -> step.has(Field.ICRC)
                        ? Integer.reverseBytes(step.integer(Field.ICRC))
                        : step.is(Field.BAD_ICRC) ? ~right : right);
        link.accept(headers);
        if (step.has(Field.VLAN)) {
            headers.vlan(step.integer(Field.VLAN), step.integer(Field.VLAN) >> 13);
        }
        if (packet.readableBytes() >= PacketView.BTH_LENGTH) {
            return Unpooled.wrappedBuffer(headers.build(ByteBufUtil.getBytes(packet)));
        }
        ByteBuf frame = Unpooled.buffer();
        headers.writeHeaders(frame, packet.readableBytes());
        return frame.writeBytes(packet);
    }
}
