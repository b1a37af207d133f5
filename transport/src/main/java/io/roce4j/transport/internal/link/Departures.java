package io.roce4j.transport.internal.link;

/** Hears what became of the packets that a link was given. */
public interface Departures {
    /** A packet has left. It lies in {@code buffer} for the time of the call, but for a payload that was lent. */
    void onSent(Route route, int identification, PacketBuffer buffer, int offset, int length);

    /** The operating system refused a datagram, for a reason that completes "it cannot be sent: ". */
    void onRefused(Route route, String reason);
}
