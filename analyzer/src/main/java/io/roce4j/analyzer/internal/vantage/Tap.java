package io.roce4j.analyzer.internal.vantage;

import static io.roce4j.analyzer.internal.decode.Address.mix;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.Opcode;
import java.io.IOException;

/** A cursor over what one capture point saw. Its fields describe the current frame. */
abstract class Tap {
    long time;
    long frame;

    /** Without one, the fields below are stale. */
    boolean hasBth;

    /** Hashes of the hosts, there and back. */
    long direction;

    long back;

    /** A hash for the packets from one host to one queue pair. */
    long flow;

    /** A hash of what no path may change in a packet. */
    long fingerprint;

    Opcode opcode = Opcode.of(0);
    int qp;
    int psn;
    int syndrome;
    int hopLimit;

    /** Returns false at the end. */
    abstract boolean next() throws IOException;

    abstract Address source();

    abstract Address destination();

    /** Takes the hashes of the addresses, and the word after the BTH, which tells an ACK from a NAK. */
    final void identify(long source, long destination, int length, int identification, int word) {
        hasBth = true;
        syndrome = word >>> 24;
        direction = mix(mix(0, source), destination);
        back = mix(mix(0, destination), source);
        flow = mix(direction, qp);
        long header = ((long) identification << Integer.SIZE) | ((long) opcode.code() << 24) | psn;
        fingerprint = mix(mix(mix(flow, header), length), word);
    }
}
