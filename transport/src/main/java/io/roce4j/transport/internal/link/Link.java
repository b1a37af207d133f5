package io.roce4j.transport.internal.link;

import io.roce4j.codec.Mtu;
import io.roce4j.transport.internal.memory.Loan;
import java.io.IOException;
import java.net.InetAddress;
import java.util.function.Consumer;

/** Carries UDP payloads to and from one address. The device's lock guards every call. */
public interface Link {
    /** The longest packet that a device sends: the largest MTU, the longest headers and the ICRC. */
    int MAX_PACKET = Mtu.MAX + 64;

    /** The first of the ports that RoCE devices send from. */
    int FIRST_SOURCE_PORT = 0xC000;

    /** Returns the local address. */
    InetAddress address();

    /** Returns the largest path MTU that fits. */
    int activeMtu();

    /** Returns the UDP port that the queue pair with this number sends from. */
    int sourcePort(int qpNumber);

    /** Returns the buffer that the last {@link #reserve} made room in. */
    PacketBuffer sendBuffer();

    /** Tells whether the link takes more packets now. If not, one that is committed anyway may be lost. */
    boolean isWritable();

    /**
     * Makes room for a packet at the send buffer's writer index. Nothing is sent unless {@link #commit} follows.
     *
     * @return the IPv4 Identification that the packet will travel with
     */
    int reserve(Route route, int length);

    /** Tells whether the packet that is being built stays in memory, where nothing can damage it. */
    default boolean staysInMemory() {
        return false;
    }

    /** Tells whether {@link #borrow} saves a copy. */
    default boolean borrows() {
        return false;
    }

    /** Puts {@code payload} at {@code index} of the packet that is being built. It may be read until the next {@link #flush}. */
    default void borrow(int index, Loan payload) {
        payload.store().read(payload.index(), sendBuffer().bytes(), index, payload.length());
    }

    /** Queues the packet that was built after {@link #reserve}. */
    void commit(Route route, int length);

    /** Sends what is queued, as far as it can. */
    void flush();

    /** Passes on the packets of the next datagram, if one is there, and tells whether one was. */
    boolean receive(Consumer<Arrival> receiver);

    /** Tells whether packets wait in memory, for which no descriptor would wake a thread. */
    default boolean hasInput() {
        return false;
    }

    /** Notes that the device had nothing to do. */
    default void notePause() {}

    /** Names who hears what became of each packet. */
    void reportTo(Departures departures);

    /** Starts to receive what is sent to a multicast group. */
    void join(InetAddress group) throws IOException;

    /** Undoes {@link #join}. */
    void leave(InetAddress group);

    /** Gives up the address. */
    void close();
}
