package io.roce4j.analyzer.internal.decode;

/** Takes decoded packets, lending the object to decode each into. */
public interface PacketSink {
    Packet claim();

    /** The claimed packet is filled in. */
    void publish(Packet packet);
}
