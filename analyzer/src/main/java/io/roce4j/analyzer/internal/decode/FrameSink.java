package io.roce4j.analyzer.internal.decode;

/** Takes what the decoding stage finds in frames, in their order. */
public interface FrameSink {
    /** The packet is lent until the call returns. */
    void onPacket(Packet packet);

    /** A pause frame, with its quanta for each priority. */
    default void onPause(long frame, long time, int[] quanta) {}

    /** An IP packet other than RoCE went from one host to another; see {@link Address#hashOfDirection}. */
    default void onOtherTraffic(long direction) {}

    /** A run of plain packets, from one place in their array up to another. */
    default void onPlainPackets(PlainPackets packets, int from, int to) {
        Packet packet = new Packet();
        for (int at = from; at < to; at += PlainPackets.STEP) {
            packets.unpackWhole(at, packet);
            onPacket(packet);
        }
    }
}
