package io.roce4j.analyzer.internal.decode;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import java.net.InetSocketAddress;

/** Finds the packets in a frame captured before GSO or after GRO: all of one length, but for a shorter last one. */
final class MergedFrames {
    private static final int SHORTEST = PacketView.BTH_LENGTH + Icrc.LENGTH;
    private static final int LONGEST = Mtu.MAX + 64;

    /** Bounds the work on a payload that looks like a BTH everywhere. */
    private static final int MOST_TRIES = 16;

    private MergedFrames() {}

    /** The length of the packets in the frame, or 0 unless the ICRC of every one confirms it. */
    static int segmentLength(FrameView frame, Packet whole) {
        if (!whole.is(Packet.ROCE_V2) || fillsItsOpcode(whole)) {
            return 0;
        }
        ByteBuf bytes = frame.buffer();
        int start = frame.transportOffset();
        int last = Math.min(LONGEST, frame.transportLength() - SHORTEST);
        int tries = 0;
        for (int length = SHORTEST; length <= last && tries < MOST_TRIES; length += 4) {
            if (looksLikeSibling(bytes, start, start + length)) {
                tries++;
                if (confirms(frame, length)) {
                    return length;
                }
            }
        }
        return 0;
    }

    /** The IPv4 Identification with which the packet at a distance into the frame's payload was sent. */
    static int identification(FrameView frame, int distance, int length) {
        return icrcFor(frame).identification(frame.buffer(), frame.transportOffset() + distance, length, 0);
    }

    /** Whether the headers state the payload's length, and it has just that. */
    private static boolean fillsItsOpcode(Packet packet) {
        Opcode opcode = packet.opcode();
        if (!opcode.position().ends()) {
            return Mtu.isValid(packet.payloadLength());
        }
        return packet.payloadLength() == (opcode.isSegmented() ? packet.dmaLength() : 0);
    }

    private static boolean looksLikeSibling(ByteBuf bytes, int first, int candidate) {
        int versionAndPartition = 0x0F_FFFF;
        return ((bytes.getInt(first) ^ bytes.getInt(candidate)) & versionAndPartition) == 0
                && Opcode.of(bytes.getByte(candidate)).isDefined();
    }

    private static boolean confirms(FrameView frame, int segment) {
        DatagramIcrc icrc = icrcFor(frame);
        for (int done = 0; done < frame.transportLength(); done += segment) {
            int length = Math.min(segment, frame.transportLength() - done);
            if (icrc.identification(frame.buffer(), frame.transportOffset() + done, length, 0)
                    == DatagramIcrc.NO_MATCH) {
                return false;
            }
        }
        return true;
    }

    private static DatagramIcrc icrcFor(FrameView frame) {
        Address source = Address.sourceOf(frame);
        Address destination = Address.destinationOf(frame);
        return new DatagramIcrc(
                new InetSocketAddress(source.toInetAddress(frame.isIpv6()), frame.sourcePort()),
                new InetSocketAddress(destination.toInetAddress(frame.isIpv6()), PacketView.UDP_PORT));
    }
}
