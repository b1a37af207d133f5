package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;

/** When and where a packet was captured, and enough of it to know it again. Instances are reused. */
public class Sighting {
    public long frame;
    public long time;
    public int code;
    public int psn;

    /** BTH through ICRC. */
    public int length;

    /** As found in the packet; 0 if the capture cut it off. */
    public int icrc;

    /** The IPv4 Identification, or -1. */
    public int ipId;

    /** A hash of the interface, the link headers and the TTL: what differs between two places on a path. */
    public int place;

    public final Opcode opcode() {
        return Opcode.of(code);
    }

    public final Kind kind() {
        return opcode().kind();
    }

    public final void copySighting(Sighting other) {
        frame = other.frame;
        time = other.time;
        code = other.code;
        psn = other.psn;
        length = other.length;
        icrc = other.icrc;
        ipId = other.ipId;
        place = other.place;
    }
}
