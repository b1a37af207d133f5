package io.roce4j.transport.internal.responder;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;

/** A READ, atomic, FLUSH or ATOMIC WRITE that is remembered so that it can be answered, and answered again. */
final class Reply {
    Kind kind = Kind.READ;
    int psn;
    int msn;
    int rkey;
    long address;
    long length;
    /** What an atomic found. */
    long original;

    /** Whether the answer was ever sent to its end. */
    boolean answered;
    /** Whether an answer is being sent. The fields below say how far it has come. */
    boolean pending;

    boolean atStart;
    int nextPsn;
    long nextAddress;
    long remaining;

    /** Begins an answer that starts at {@code firstPsn} and carries {@code bytes} from {@code from}. */
    void aim(int firstPsn, long from, long bytes) {
        atStart = true;
        nextPsn = firstPsn;
        nextAddress = from;
        remaining = bytes;
    }

    /** Tells whether {@code duplicate} asks for this reply or, of a READ, for a part of it. */
    boolean isRepeatedBy(PacketView duplicate, int mtu) {
        if (duplicate.opcode().kind() != kind) {
            return false;
        }
        int skipped = (duplicate.psn() - psn) & Psn.MASK;
        if (kind != Kind.READ) {
            return skipped == 0;
        }
        long asked = duplicate.dmaLength();
        if (asked > length || skipped + Mtu.packets(asked, mtu) > Mtu.packets(length, mtu)) {
            return false;
        }
        long offset = duplicate.virtualAddress() - address;
        return length == 0 || (duplicate.remoteKey() == rkey && offset >= 0 && offset <= length - asked);
    }
}
