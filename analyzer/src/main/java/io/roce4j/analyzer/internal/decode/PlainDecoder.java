package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.FrameBatch;

/**
 * The short cut past {@link PacketDecoder} and {@link PacketRules} for a plain packet: an RC SEND, WRITE, READ or
 * positive response to one, in RoCEv2, of which no rule about a single packet has anything to say. It only ever
 * accepts or declines; whatever it declines goes the long way.
 */
final class PlainDecoder {
    /** Small enough to stay in the first-level cache, and large enough for a jumbo frame. */
    private static final int SLAB_BYTES = 12_288;

    private static final int IPV4_BYTES = 20;
    private static final int IPV6_BYTES = 40;
    private static final int UDP_BYTES = 8;
    private static final int UDP = 17;
    private static final int SHORTEST_TRANSPORT = PacketView.BTH_LENGTH + Icrc.LENGTH;
    private static final int SHORTEST_FRAME = IPV4_BYTES + UDP_BYTES + SHORTEST_TRANSPORT;
    private static final long LOW_HALF = 0xFFFF_FFFFL;

    // The bits that must be as given in an IP header's first eight bytes, once the length is added.
    private static final long IPV4_CHECKED = 0xFF00_FFFF_0000_3FFFL;
    private static final long IPV4_UNFRAGMENTED_WITHOUT_OPTIONS = 0x4500_0000_0000_0000L;
    private static final long IPV6_CHECKED = 0xF000_0000_FFFF_FF00L;
    private static final long IPV6_BEFORE_UDP = 0x6000_0000_0000_0000L | (UDP << 8);

    private static final long PARTITION_NUMBER = 0x0000_7FFF_0000_0000L;
    private static final int RESERVED_BEFORE_PSN = 0x7F00_0000;

    private final FrameView view = new FrameView();

    /** A copy of some frames, for {@link IcrcBatch} to write over. */
    private final byte[] slab = new byte[IcrcBatch.GAP + SLAB_BYTES];

    /** A run is put together here: word by word into memory that another core last read, each packet would wait. */
    private final long[] run = new long[(SLAB_BYTES / SHORTEST_FRAME + 1) * PlainPackets.STEP];

    private final IcrcBatch icrcs = new IcrcBatch(slab);

    /** What turns an index of the batch's buffer into one of the slab. */
    private int toSlab;

    private int copiedEnd;

    /** Of the packets of the last run. */
    long latestTime;

    void startBatch() {
        copiedEnd = 0;
    }

    /**
     * Takes some plain frames from an index on, and returns the index after them. They count only if {@link
     * #icrcsAreRight} then says so.
     */
    int decodeRun(FrameBatch frames, int from, PlainPackets packets) {
        if (endOf(frames.select(from)) > copiedEnd) {
            int offset = frames.offset();
            int length = Math.min(SLAB_BYTES, endOf(frames.select(frames.size() - 1)) - offset);
            frames.buffer().getBytes(offset, slab, IcrcBatch.GAP, length);
            toSlab = IcrcBatch.GAP - offset;
            copiedEnd = offset + length;
        }
        latestTime = Long.MIN_VALUE;
        int index = from;
        int most = Math.min(frames.size(), PlainPackets.MOST_FRAMES);
        while (index < most && decode(frames.select(index), index, (index - from) * PlainPackets.STEP, packets)) {
            index++;
        }
        packets.append(run, (index - from) * PlainPackets.STEP);
        return index;
    }

    boolean icrcsAreRight() {
        return icrcs.check();
    }

    private static int endOf(FrameBatch frame) {
        return frame.offset() + frame.capturedLength();
    }

    /** Checks the layers below the BTH, and leaves what they say at a place in the run. */
    private boolean decode(FrameBatch frame, int index, int at, PlainPackets packets) {
        int end = endOf(frame);
        if (end > copiedEnd || frame.capturedLength() < SHORTEST_FRAME) {
            return false;
        }
        byte[] bytes = slab;
        int link = frame.offset() + toSlab;
        long linkEnd = Bytes.get(bytes, link + Long.BYTES);
        int linkLength = Place.ethernetLength(linkEnd);
        int type = (char) Bytes.get(bytes, link + linkLength - Long.BYTES);
        int ip = link + linkLength;
        boolean ipv4 = type == Place.IPV4;
        int pathTag = Place.tagOfEthernet(Bytes.get(bytes, link), linkEnd);
        if (!Place.isIpOverEthernet(frame, type) || !leadsToRoce(bytes, ip, ipv4, end + toSlab)) {
            if (view.wrap(frame) != FrameView.Content.ROCE_V2) {
                return false;
            }
            ip = view.networkOffset() + toSlab;
            ipv4 = !view.isIpv6();
            end = view.transportOffset() + view.capturedTransportLength();
            pathTag = view.pathTag();
            if (view.hasIpOptions() || !leadsToRoce(bytes, ip, ipv4, end + toSlab)) {
                return false;
            }
        }
        int bth = ip + (ipv4 ? IPV4_BYTES : IPV6_BYTES) + UDP_BYTES;
        long start = Bytes.get(bytes, ip);
        long udp = Bytes.get(bytes, bth - UDP_BYTES);
        int length = (char) (udp >>> 16) - UDP_BYTES;
        int captured = end + toSlab - bth;
        int ecn = (int) (start >>> (ipv4 ? 48 : 52));
        long marked = (ecn & (ecn >> 1) & 1L) * Headers.ECN_MARKED;
        int hopLimit = bytes[ip + (ipv4 ? 8 : 7)] & 0xFF;
        long time = frame.timestampNanos();
        long[] out = run;
        out[at + PlainPackets.HOSTS] =
                ipv4 ? Bytes.get(bytes, ip + 12) : packets.noteIpv6Hosts(packets.end + at, bytes, ip + 8);
        out[at + PlainPackets.TIME] = time;
        out[at + PlainPackets.CODE_PSN_TARGET] = ipv4 ? 0 : PlainPackets.IPV6;
        out[at + PlainPackets.ICRC_AND_PLACE] = Place.of(pathTag, frame.interfaceId(), hopLimit) & LOW_HALF;
        out[at + PlainPackets.WORD_ID_INDEX] = (start & 0xFFFF_0000L) | index;
        out[at + PlainPackets.FLAGS_PORT_LENGTH_PAYLOAD] = (marked << 48) | (udp >>> 48 << 32);
        if (!decodeTransport(bytes, bth, length, captured, out, at)) {
            return false;
        }
        if (length <= captured) {
            icrcs.add(ip, bth, bth + length, ipv4);
        }
        latestTime = Math.max(latestTime, time);
        return true;
    }

    /** Whether a bare IP header is followed by UDP to RoCE's port, with lengths that agree. */
    private static boolean leadsToRoce(byte[] bytes, int ip, boolean ipv4, int end) {
        int udpStart = ip + (ipv4 ? IPV4_BYTES : IPV6_BYTES);
        if (udpStart + UDP_BYTES + SHORTEST_TRANSPORT > end) {
            return false;
        }
        long start = Bytes.get(bytes, ip);
        long udp = Bytes.get(bytes, udpStart);
        long length = (char) (udp >>> 16);
        long mismatch = ipv4
                ? ((start & IPV4_CHECKED) ^ (IPV4_UNFRAGMENTED_WITHOUT_OPTIONS | ((IPV4_BYTES + length) << 32)))
                        | (bytes[ip + 9] ^ UDP)
                : (start & IPV6_CHECKED) ^ (IPV6_BEFORE_UDP | (length << 16));
        return mismatch == 0 && (char) (udp >>> 32) == PacketView.UDP_PORT;
    }

    private static boolean decodeTransport(byte[] bytes, int bth, int length, int captured, long[] out, int at) {
        long start = Bytes.get(bytes, bth);
        PlainOpcode opcode = PlainOpcode.of((int) (start >>> 56));
        int qp = (int) start & PacketView.MULTICAST_QP;
        int pad = (int) (start >>> 52) & 3;
        int payload = length - opcode.headerLength - pad - Icrc.LENGTH;
        int anyNegative = (payload - opcode.leastPayload)
                | (opcode.mostPayload - payload)
                | (captured - opcode.headerLength)
                | (qp - PacketView.MANAGEMENT_QP - 1)
                | (PacketView.MULTICAST_QP - 1 - qp);
        if (anyNegative < 0 || (start & PARTITION_NUMBER) == 0 || (start & opcode.zeroBits) != 0) {
            return false;
        }
        // A RETH follows the BTH, and a four-byte header comes last. Without them, other bytes are read and masked off.
        int sequence = (int) Bytes.get(bytes, bth + 4);
        int reth = bth + (PacketView.BTH_LENGTH & opcode.rethMask);
        long keyAndLength = Bytes.get(bytes, reth + Long.BYTES) & opcode.rethMask;
        int word = (int) Bytes.get(bytes, bth + opcode.headerLength - Long.BYTES) & opcode.wordMask;
        long beyondPayload = (keyAndLength & LOW_HALF) - payload;
        long padAndIcrc = 0;
        int flags = Headers.EXTENDED | Headers.TRUSTED;
        if (length <= captured) {
            padAndIcrc = Bytes.get(bytes, bth + length - Long.BYTES);
            flags |= Headers.ICRC_GOOD;
        }
        flags |= (sequence >>> 31) * Headers.ACK_REQUEST
                | ((int) (start >>> 55) & 1) * Headers.SOLICITED
                | ((int) (start >>> 54) & 1) * Headers.MIGRATION_REQUEST;
        out[at + PlainPackets.CODE_PSN_TARGET] |= (start >>> 56 << 56) | ((long) (sequence & Psn.MASK) << 32) | qp;
        out[at + PlainPackets.ADDRESS] = Bytes.get(bytes, reth);
        out[at + PlainPackets.KEY_AND_DMA_LENGTH] = keyAndLength;
        out[at + PlainPackets.ICRC_AND_PLACE] |= (long) Integer.reverseBytes((int) padAndIcrc) << 32;
        out[at + PlainPackets.WORD_ID_INDEX] |= (long) (word | opcode.impliedWord) << 32;
        out[at + PlainPackets.FLAGS_PORT_LENGTH_PAYLOAD] |= ((long) flags << 48) | ((long) length << 16) | payload;
        int anySet = (sequence & RESERVED_BEFORE_PSN)
                | (length & 3)
                | (payload & (payload - 1) & opcode.fullMask)
                | (word & opcode.zeroWordBits)
                | ((int) (padAndIcrc >>> 32) & ((1 << (Byte.SIZE * pad)) - 1));
        return anySet == 0 && beyondPayload >= opcode.leastBeyondPayload && beyondPayload <= opcode.mostBeyondPayload;
    }
}
