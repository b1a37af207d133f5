package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The latest sending of each recent PSN, packed into four words since every packet is noted and few are looked up. */
final class Sightings {
    private static final int WORDS = 4;
    private static final int MOST = 16_384;
    private static final long DOUBTED = 1L << 56;

    private final Allowance allowance;
    private final int free;
    private long[] words;
    private int mask;

    /** Most lookups are for a PSN above this, and so need not wait for memory. */
    private int highest = -1;

    Sightings(Allowance allowance, int capacity) {
        this.allowance = allowance;
        words = new long[capacity * WORDS];
        free = capacity;
        mask = capacity - 1;
    }

    int capacity() {
        return mask + 1;
    }

    void note(Packet packet) {
        int at = (packet.psn() & mask) * WORDS;
        highest = highest < 0 || Psn.distance(highest, packet.psn()) > 0 ? packet.psn() : highest;
        words[at] = (packet.frame() << 24) | packet.psn();
        words[at + 1] = packet.time();
        words[at + 2] = ((long) packet.icrc() << 32) | ((long) packet.place() << 16) | (char) packet.flags();
        words[at + 3] = ((long) packet.opcode().code() << 48)
                | ((long) (char) packet.ipId() << 32)
                | ((long) (char) packet.sourcePort() << 16)
                | (char) packet.payloadLength();
    }

    /** Notes a copy, which may bring a mark that the original lacked. */
    void noteCopy(Packet copy, boolean certain) {
        int at = (copy.psn() & mask) * WORDS;
        words[at + 2] |= copy.flags() & Packet.ECN_MARKED;
        words[at + 3] |= certain ? 0 : DOUBTED;
    }

    @Nullable
    Sighting find(int psn) {
        int at = (psn & mask) * WORDS;
        if (Psn.distance(highest, psn) > 0 || (words[at] & Psn.MASK) != psn || words[at] == 0) {
            return null;
        }
        long check = words[at + 2];
        long rest = words[at + 3];
        return new Sighting(
                words[at] >>> 24,
                words[at + 1],
                psn,
                Opcode.of((int) (rest >>> 48)),
                (short) rest,
                (char) check,
                (int) (check >>> 32),
                (char) (check >>> 16),
                (char) (rest >>> 32),
                (char) (rest >>> 16),
                (rest & DOUBTED) != 0);
    }

    /** Doubles the memory, if the limits allow. */
    void grow() {
        if (capacity() < MOST && allowance.drawIfPlenty((long) words.length * Long.BYTES)) {
            // Each entry is then in the right one of its two places, and ignored in the other.
            long[] larger = Arrays.copyOf(words, 2 * words.length);
            System.arraycopy(words, 0, larger, words.length, words.length);
            words = larger;
            mask = 2 * mask + 1;
        }
    }

    /** Gives back the memory that so many PSNs do not need. */
    void shrinkTo(long psns) {
        while (capacity() / 2 >= Math.max(free, psns)) {
            int half = words.length / 2;
            for (int at = 0; at < half; at += WORDS) {
                if (words[half + at] > words[at]) {
                    System.arraycopy(words, half + at, words, at, WORDS); // It is the later frame.
                }
            }
            words = Arrays.copyOf(words, half);
            allowance.giveBack((long) half * Long.BYTES);
            mask /= 2;
        }
    }

    /** Brings the places of the next PSNs into the cache, of which a line holds two. */
    long load(int psns) {
        long sum = 0;
        for (int ahead = 1; ahead <= Math.min(psns + 1, mask); ahead += 2) {
            sum += words[((highest + ahead) & mask) * WORDS];
        }
        return sum;
    }
}
