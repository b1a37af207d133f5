package io.roce4j.analyzer;

import io.roce4j.codec.Opcode;

/** What the analyzer made of one packet. It is valid only during the call that passes it. */
public interface ObservedPacket {
    /** Counted from 1 over all frames. */
    long frame();

    long timestampNanos();

    /** A {@link Connection#id} or one of its aliases; 0 if the packet belongs to none. */
    int connection();

    /** The sender, as in {@link Connection.Side#address}. The same instance serves all packets of a direction. */
    String source();

    String destination();

    int destinationQp();

    Opcode opcode();

    int psn();

    int payloadLength();

    /** From the AETH, or -1 without one. */
    int syndrome();

    /** A request that was sent before. */
    boolean isResent();

    /** The capture has shown this very packet already. */
    boolean isCaptureDuplicate();

    boolean isEcnMarked();
}
