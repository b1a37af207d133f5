package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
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
import org.jspecify.annotations.Nullable;

/** Whole Ethernet frames to and from an HDL simulation, whose time passes only when it is asked to run. */
final class FrameStream implements Medium {
    /** Locally administered. */
    private static final long OUR_MAC = 0x0200_0000_4791L;

    private static final int MOST_WAITING = 10_000;
    private static final int ARP_ATTEMPTS = 3;

    private final Dialogue simulation;
    private final Settings settings;
    private final Deque<ByteBuf> waiting = new ArrayDeque<>();
    private final FrameView view = new FrameView();
    private ByteBuf lastFrame = Unpooled.EMPTY_BUFFER;
    private long peerMac;
    private long now;

    FrameStream(Dialogue simulation, Settings settings) {
        this.simulation = simulation;
        this.settings = settings;
        peerMac = settings.mac;
    }

    /** Returns what the bench can do, and finds the MAC address by ARP unless it was given. */
    List<String> greet() {
        List<String> abilities = Dialogue.valueOf(simulation.call("hello"), "can", text -> List.of(text.split(",")))
                .orElse(List.of());
        call("run ns=0");
        for (int attempt = 0; attempt < ARP_ATTEMPTS && peerMac == 0 && local() instanceof Inet4Address; attempt++) {
            transmit(Arp.request(OUR_MAC, local(), settings.peer));
            runUntil(settings.nanos(Wait.PATIENT), () -> peerMac != 0);
        }
        if (peerMac == 0) {
            throw new TargetLost("the simulation does not answer ARP for " + settings.peer.getHostAddress()
                    + ": give its MAC address with --mac");
        }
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
        Arp arp = content == FrameView.Content.ARP ? Arp.parse(frame) : null;
        if (arp != null) {
            peerMac = peerMac == 0 && arp.isFrom(settings.peer) ? arp.senderMac() : peerMac;
            if (arp.asksFor(local())) {
                transmit(arp.reply(OUR_MAC));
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

    private void transmit(ByteBuf frame) {
        call("frame hex=" + ByteBufUtil.hexDump(frame));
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
    public InetAddress local() {
        return settings.local;
    }

    @Override
    public FrameBuilder headers(InetAddress peer) {
        return Medium.super.headers(peer).macs(OUR_MAC, peerMac);
    }

    @Override
    public void send(InetAddress peer, ByteBuf packet) {
        ByteBuf frame = Unpooled.buffer();
        headers(peer).writeHeaders(frame, packet.readableBytes());
        transmit(frame.writeBytes(packet, packet.readerIndex(), packet.readableBytes()));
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

    @Override
    public @Nullable ByteBuf lastFrame() {
        return lastFrame;
    }
}
