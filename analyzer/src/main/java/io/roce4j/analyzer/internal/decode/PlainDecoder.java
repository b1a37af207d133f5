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
    private static final int DECLINED = -1;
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
        int at = 0;
        int most = Math.min(frames.size(), PlainPackets.MOST_FRAMES);
        while (index < most && decode(frames.select(index), index, at, packets)) {
            index++;
            at += PlainPackets.STEP;
        }
        packets.append(run, at);
        return index;
    }

    boolean icrcsAreRight() {
        return icrcs.check();
    }

    private static int endOf(FrameBatch frame) {
        return frame.offset() + frame.capturedLength();
    }

    /** Decodes a frame into a place in the run. */
    private boolean decode(FrameBatch frame, int index, int at, PlainPackets packets) {
        int link = frame.offset() + toSlab;
        int end = link + frame.capturedLength();
        if (end - toSlab > copiedEnd || end - link < SHORTEST_FRAME) {
            return false;
        }
        long linkEnd = Bytes.get(slab, link + Long.BYTES);
        int ip = link + Place.ethernetLength(linkEnd);
        int type = (char) Bytes.get(slab, ip - Long.BYTES);
        int pathTag = Place.tagOfEthernet(Bytes.get(slab, link), linkEnd);
        int hopLimit =
                Place.isIpOverEthernet(frame, type) ? decodeIp(ip, type == Place.IPV4, end, at, packets) : DECLINED;
        if (hopLimit == DECLINED) {
            if (view.wrap(frame) != FrameView.Content.ROCE_V2) {
                return false;
            }
            end = view.transportOffset() + view.capturedTransportLength() + toSlab;
            pathTag = view.pathTag();
            hopLimit = decodeIp(view.networkOffset() + toSlab, !view.isIpv6(), end, at, packets);
            if (hopLimit == DECLINED) {
                return false;
            }
        }
        long time = frame.timestampNanos();
        run[at + PlainPackets.TIME] = time;
        run[at + PlainPackets.WORD_ID_INDEX] |= index;
        run[at + PlainPackets.ICRC_AND_PLACE] |= Place.of(pathTag, frame.interfaceId(), hopLimit) & LOW_HALF;
        latestTime = Math.max(latestTime, time);
        return true;
    }

    /** Takes a bare IP header and all behind it, and returns the hop limit or {@link #DECLINED}. */
    private int decodeIp(int ip, boolean ipv4, int end, int at, PlainPackets packets) {
        byte[] bytes = slab;
        long[] out = run;
        int bth = ip + (ipv4 ? IPV4_BYTES : IPV6_BYTES) + UDP_BYTES;
        if (bth + SHORTEST_TRANSPORT > end) {
            return DECLINED;
        }
        long start = Bytes.get(bytes, ip);
        long udp = Bytes.get(bytes, bth - UDP_BYTES);
        long udpLength = (char) (udp >>> 16);
        long mismatch = ipv4
                ? ((start & IPV4_CHECKED) ^ (IPV4_UNFRAGMENTED_WITHOUT_OPTIONS | ((IPV4_BYTES + udpLength) << 32)))
                        | (bytes[ip + 9] ^ UDP)
                : (start & IPV6_CHECKED) ^ (IPV6_BEFORE_UDP | (udpLength << 16));
        int length = (int) udpLength - UDP_BYTES;
        if (mismatch != 0
                || (char) (udp >>> 32) != PacketView.UDP_PORT
                || !decodeTransport(bytes, bth, length, end - bth, out, at)) {
            return DECLINED;
        }
        long ecn = start >>> (ipv4 ? 48 : 52);
        long marked = (ecn & (ecn >> 1) & 1) * Headers.ECN_MARKED;
        out[at + PlainPackets.FLAGS_PORT_LENGTH_PAYLOAD] |= (marked << 48) | (udp >>> 48 << 32);
        int hopLimit;
        if (ipv4) {
            out[at + PlainPackets.HOSTS] = Bytes.get(bytes, ip + 12);
            out[at + PlainPackets.WORD_ID_INDEX] |= start & 0xFFFF_0000L;
            hopLimit = bytes[ip + 8];
        } else {
            out[at + PlainPackets.HOSTS] = packets.noteIpv6Hosts(packets.end + at, bytes, ip + 8);
            out[at + PlainPackets.CODE_PSN_TARGET] |= PlainPackets.IPV6;
            hopLimit = (int) start;
        }
        if (bth + length <= end) {
            icrcs.add(ip, bth, bth + length, ipv4);
        }
        return hopLimit & 0xFF;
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
        out[at + PlainPackets.CODE_PSN_TARGET] = (start >>> 56 << 56) | ((long) (sequence & Psn.MASK) << 32) | qp;
        out[at + PlainPackets.ADDRESS] = Bytes.get(bytes, reth);
        out[at + PlainPackets.KEY_AND_DMA_LENGTH] = keyAndLength;
        out[at + PlainPackets.ICRC_AND_PLACE] = (long) Integer.reverseBytes((int) padAndIcrc) << 32;
        out[at + PlainPackets.WORD_ID_INDEX] = (long) (word | opcode.impliedWord) << 32;
        out[at + PlainPackets.FLAGS_PORT_LENGTH_PAYLOAD] = ((long) flags << 48) | ((long) length << 16) | payload;
        int anySet = (sequence & RESERVED_BEFORE_PSN)
                | (length & 3)
                | (payload & (payload - 1) & opcode.fullMask)
                | (word & opcode.zeroWordBits)
                | ((int) (padAndIcrc >>> 32) & ((1 << (Byte.SIZE * pad)) - 1));
        return anySet == 0 && beyondPayload >= opcode.leastBeyondPayload && beyondPayload <= opcode.mostBeyondPayload;
    }
}
