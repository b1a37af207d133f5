package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.transport.RawPort;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Whole Ethernet frames to and from an HDL simulation, whose time passes only when it is asked to run. */
final class FrameStream extends Medium {
    /** Locally administered. */
    private static final long OUR_MAC = 0x0200_0000_4791L;

    private static final int MOST_WAITING = 10_000;
    private static final int ARP_ATTEMPTS = 3;
    private static final int ARP_REQUEST = 1;
    private static final int ARP_REPLY = 2;
    private static final long BROADCAST = 0xFFFF_FFFF_FFFFL;

    /** ARP for IPv4 in an untagged frame, as hex. The groups are the operation, the sender's MAC and both IP addresses. */
    private static final Pattern ARP = Pattern.compile(".{24}0806000108000604(.{4})(.{12})(.{8}).{12}(.{8}).*");

    private final Dialogue simulation;
    private final Settings settings;
    private final Deque<ByteBuf> waiting = new ArrayDeque<>();
    private final FrameView view = new FrameView();

    private long peerMac;
    private long now;

    FrameStream(Dialogue simulation, Settings settings) {
        super(settings.local, settings.peer);
        lastFrame = Unpooled.EMPTY_BUFFER;
        this.simulation = simulation;
        this.settings = settings;
        peerMac = settings.mac;
    }

    /** Returns what the bench can do, and finds the MAC address by ARP unless it was given. */
    List<String> greet() {
        List<String> abilities = Dialogue.valueOf(simulation.call("hello"), "can", text -> List.of(text.split(",")))
                .orElse(List.of());
        call("run ns=0");
        for (int attempt = 0; attempt < ARP_ATTEMPTS && peerMac == 0 && local instanceof Inet4Address; attempt++) {
            sendArp(ARP_REQUEST, BROADCAST, hex(settings.peer));
            runUntil(settings.nanos(Wait.PATIENT), () -> peerMac != 0);
        }
        if (peerMac == 0) {
            throw new TargetLost("the simulation does not answer ARP for " + settings.peer.getHostAddress()
                    + ": give its MAC address with --mac");
        }
        headers.macs(OUR_MAC, peerMac);
        return abilities;
    }

    /** Has the simulation do something, and takes its time and the frame that has left the device. */
    String call(String command) {
        String reply = simulation.call(command);
        now = Dialogue.valueOf(reply, "now", Long::parseLong)
                .orElseThrow(() -> new TargetLost("the simulation's answer lacks its time, as in 'ok now=100'"));
        Dialogue.valueOf(reply, "frame", HexFormat.of()::parseHex)
                .map(Unpooled::wrappedBuffer)
                .ifPresent(this::accept);
        return reply;
    }

    private void accept(ByteBuf frame) {
        FrameView.Content content = wrap(frame);
        Matcher arp = ARP.matcher(content == FrameView.Content.ARP ? ByteBufUtil.hexDump(frame) : "");
        if (arp.matches()) {
            long sender = Long.parseLong(arp.group(2), 16);
            peerMac = peerMac == 0 && arp.group(3).equals(hex(settings.peer)) ? sender : peerMac;
            if (Integer.parseInt(arp.group(1), 16) == ARP_REQUEST
                    && arp.group(4).equals(hex(local))) {
                sendArp(ARP_REPLY, sender, arp.group(3));
            }
        } else if (content == FrameView.Content.ROCE_V2 ? !Wire.isNotification(datagramOf(frame)) : isForUs(frame)) {
            if (waiting.size() == MOST_WAITING) {
                throw new TargetLost("the device has sent " + MOST_WAITING + " frames that nobody asked for");
            }
            waiting.add(frame);
        }
    }

    /** A frame to our address that is no RoCE is a fault to report. Broadcasts and pauses are the link's business. */
    private static boolean isForUs(ByteBuf frame) {
        return frame.readableBytes() < Long.BYTES || frame.getLong(0) >>> 16 == OUR_MAC;
    }

    private FrameView.Content wrap(ByteBuf frame) {
        return view.wrap(StoredFrame.of(LinkType.ETHERNET, now, frame));
    }

    private ByteBuf datagramOf(ByteBuf frame) {
        return frame.slice(view.transportOffset(), view.capturedTransportLength());
    }
    /** The frame is padded to the least length of Ethernet. */
    private void sendArp(int operation, long mac, String address) {
        String head = String.format("%012x%012x0806000108000604%04x", mac, OUR_MAC, operation);
        String body = String.format("%012x%s%012x%s", OUR_MAC, hex(local), mac == BROADCAST ? 0 : mac, address);
        call("frame hex=" + head + body + "00".repeat(18));
    }

    private static String hex(InetAddress address) {
        return HexFormat.of().formatHex(address.getAddress());
    }

    private void runUntil(long nanos, BooleanSupplier done) {
        long deadline = now + nanos;
        boolean more = true;
        // At the deadline, frames that have already left are still fetched. A device that never stops is cut off.
        for (int late = 0; more && !done.getAsBoolean() && late < MOST_WAITING; late += now >= deadline ? 1 : 0) {
            more = call("run ns=" + Math.max(0, deadline - now)).contains("frame=");
        }
    }

    @Override
    public void send(InetAddress peer, ByteBuf packet) {
        ByteBuf frame = Unpooled.buffer();
        headers.writeHeaders(frame, packet.readableBytes());
        call("frame hex=" + ByteBufUtil.hexDump(frame) + ByteBufUtil.hexDump(packet));
    }

    @Override
    public RawPort.@Nullable Datagram receive(Wait wait) {
        return receiveWithin(settings.nanos(wait));
    }

    @Override
    public RawPort.@Nullable Datagram receiveWithin(long nanos) {
        runUntil(nanos, () -> !waiting.isEmpty());
        ByteBuf frame = waiting.poll();
        if (frame == null) {
            return null;
        }
        lastFrame = frame;
        return wrap(frame) == FrameView.Content.ROCE_V2
                ? new RawPort.Datagram(settings.peer, view.sourcePort(), datagramOf(frame))
                : new RawPort.Datagram(settings.peer, 0, Unpooled.EMPTY_BUFFER);
    }

    @Override
    public void pause(long nanos) {
        runUntil(nanos, () -> false);
    }

    @Override
    public long timestampNanos() {
        return now;
    }
}
