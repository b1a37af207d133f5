package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.Psn;

/**
 * Packets that {@link PlainDecoder} took, packed into 64 bytes each so that they pass cheaply from core to core. A
 * packet is named by where it starts in the array: the first at 0, and the next {@link #STEP} further on.
 */
public final class PlainPackets {
    public static final int STEP = 8;

    /** Set in {@link #target} for IPv6. */
    public static final int IPV6 = 1 << 24;

    /** The longs that {@link #save} writes. */
    public static final int SAVED = 6;

    /** Only so many frames of a batch can be plain. */
    static final int MOST_FRAMES = 1 << 16;

    static final int TIME = 0;

    /** From the top: opcode (8 bits), PSN (24), {@link #target} (32). */
    static final int CODE_PSN_TARGET = 1;

    static final int ICRC_AND_PLACE = 2;

    /** From the top: {@link Headers#word} (32 bits), IPv4 Identification (16), the frame's index in its batch (16). */
    static final int WORD_ID_INDEX = 3;

    /** Sixteen bits each. */
    static final int FLAGS_PORT_LENGTH_PAYLOAD = 4;

    static final int ADDRESS = 5;
    static final int KEY_AND_DMA_LENGTH = 6;
    static final int HOSTS = 7;

    private static final long IPV4_MAPPED = 0xFFFFL << Integer.SIZE;
    private static final long LOW_HALF = 0xFFFF_FFFFL;

    private long[] words = {};

    /** The four halves of an IPv6 packet's addresses, at half its place. */
    private long[] ipv6Hosts = {};

    int end;
    private long firstFrame;

    void clear(int capacity, long firstFrame) {
        this.firstFrame = firstFrame;
        end = 0;
        if (words.length < capacity * STEP) {
            words = new long[(capacity + capacity / 4) * STEP];
            ipv6Hosts = new long[words.length / 2];
        }
    }

    void append(long[] run, int length) {
        System.arraycopy(run, 0, words, end, length);
        end += length;
    }

    /** Keeps a packet's two addresses, and returns their hash. */
    long noteIpv6Hosts(int at, byte[] bytes, int index) {
        long hash = 0;
        for (int half = 0; half < 4; half++) {
            long value = Bytes.get(bytes, index + Long.BYTES * half);
            ipv6Hosts[at / 2 + half] = value;
            hash = Address.mix(hash, value);
        }
        return hash;
    }

    /** What {@link #hosts} is for IPv4 between two GIDs, given their lower halves. */
    public static long ipv4Hosts(long source, long destination) {
        return (source << Integer.SIZE) | (destination & LOW_HALF);
    }

    /** The source and destination addresses of IPv4, or a hash of those of IPv6. */
    public long hosts(int at) {
        return words[at + HOSTS];
    }

    /** The destination QP, and whether the packet is IPv6. */
    public int target(int at) {
        return (int) words[at + CODE_PSN_TARGET];
    }

    public boolean isIpv6(int at) {
        return target(at) >= IPV6;
    }

    public long sourceHigh(int at) {
        return isIpv6(at) ? ipv6Hosts[at / 2] : 0;
    }

    public long sourceLow(int at) {
        return isIpv6(at) ? ipv6Hosts[at / 2 + 1] : IPV4_MAPPED | (hosts(at) >>> Integer.SIZE);
    }

    public long destinationHigh(int at) {
        return isIpv6(at) ? ipv6Hosts[at / 2 + 2] : 0;
    }

    public long destinationLow(int at) {
        return isIpv6(at) ? ipv6Hosts[at / 2 + 3] : IPV4_MAPPED | (hosts(at) & LOW_HALF);
    }

    public int destinationQp(int at) {
        return target(at) & (IPV6 - 1);
    }

    public long frame(int at) {
        return firstFrame + (char) words[at + WORD_ID_INDEX];
    }

    public long time(int at) {
        return words[at + TIME];
    }

    public int code(int at) {
        return (int) (words[at + CODE_PSN_TARGET] >>> 56);
    }

    public int psn(int at) {
        return (int) (words[at + CODE_PSN_TARGET] >>> 32) & Psn.MASK;
    }

    public int word(int at) {
        return (int) (words[at + WORD_ID_INDEX] >>> 32);
    }

    public int ipId(int at) {
        return isIpv6(at) ? -1 : (char) (words[at + WORD_ID_INDEX] >>> 16);
    }

    public int payloadLength(int at) {
        return (char) words[at + FLAGS_PORT_LENGTH_PAYLOAD];
    }

    public boolean is(int at, int flag) {
        return ((words[at + FLAGS_PORT_LENGTH_PAYLOAD] >>> 48) & flag) != 0;
    }

    /** Copies all of a packet but its hosts and RETH, to be kept for longer than its batch. */
    public void save(int at, long[] saved, int place) {
        long[] from = words;
        saved[place + TIME] = from[at + TIME];
        saved[place + CODE_PSN_TARGET] = from[at + CODE_PSN_TARGET];
        saved[place + ICRC_AND_PLACE] = from[at + ICRC_AND_PLACE];
        saved[place + WORD_ID_INDEX] = from[at + WORD_ID_INDEX];
        saved[place + FLAGS_PORT_LENGTH_PAYLOAD] = from[at + FLAGS_PORT_LENGTH_PAYLOAD];
        saved[place + SAVED - 1] = firstFrame;
    }

    public static void restore(long[] saved, int place, Headers packet) {
        unpack(saved, place, saved[place + SAVED - 1], packet);
    }

    /** Writes a packet's transport fields into any holder of them. */
    public void unpack(int at, Headers packet) {
        unpack(words, at, firstFrame, packet);
        long keyAndLength = words[at + KEY_AND_DMA_LENGTH];
        packet.address = words[at + ADDRESS];
        packet.remoteKey = (int) (keyAndLength >>> 32);
        packet.dmaLength = keyAndLength & LOW_HALF;
    }

    /** Writes all of a packet into an object that holds plain packets only. */
    public void unpackWhole(int at, Packet packet) {
        unpack(at, packet);
        packet.sourceHigh = sourceHigh(at);
        packet.sourceLow = sourceLow(at);
        packet.destinationHigh = destinationHigh(at);
        packet.destinationLow = destinationLow(at);
        packet.destinationQp = destinationQp(at);
    }

    private static void unpack(long[] from, int at, long firstFrame, Headers packet) {
        long codePsnTarget = from[at + CODE_PSN_TARGET];
        long icrcAndPlace = from[at + ICRC_AND_PLACE];
        long wordIdIndex = from[at + WORD_ID_INDEX];
        long sizes = from[at + FLAGS_PORT_LENGTH_PAYLOAD];
        packet.frame = firstFrame + (char) wordIdIndex;
        packet.time = from[at + TIME];
        packet.code = (int) (codePsnTarget >>> 56);
        packet.psn = (int) (codePsnTarget >>> 32) & Psn.MASK;
        packet.icrc = (int) (icrcAndPlace >>> 32);
        packet.place = (int) icrcAndPlace;
        packet.word = (int) (wordIdIndex >>> 32);
        packet.ipId = (int) codePsnTarget >= IPV6 ? -1 : (char) (wordIdIndex >>> 16);
        packet.flags = (int) (sizes >>> 48);
        packet.sourcePort = (char) (sizes >>> 32);
        packet.length = (char) (sizes >>> 16);
        packet.payloadLength = (char) sizes;
    }
}
