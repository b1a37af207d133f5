package io.roce4j.analyzer.html;

import io.roce4j.codec.Psn;

/** Tells a PSN's first appearance from a repeat. It remembers the highest, and the latest holes below that. */
final class SeenPsns {
    private static final int HOLES = 16;

    /** The first PSN and the length of each, in a ring. */
    private int[] holes = {};

    private int nextHole;
    private int highest = -1;

    /** Returns true if the PSN is new. */
    boolean add(int psn) {
        int ahead = highest < 0 ? 1 : Psn.distance(highest, psn);
        if (ahead > 0) {
            addHole(Psn.add(highest, 1), ahead - 1);
            highest = psn;
            return true;
        }
        for (int i = 0; i < holes.length; i += 2) {
            int start = holes[i];
            int before = Psn.distance(start, psn);
            if (before >= 0 && before < holes[i + 1]) {
                holes[i] = Psn.add(psn, 1);
                holes[i + 1] -= before + 1;
                addHole(start, before);
                return true;
            }
        }
        return false;
    }

    private void addHole(int start, int length) {
        if (length > 0) {
            holes = holes.length == 0 ? new int[2 * HOLES] : holes;
            holes[nextHole] = start;
            holes[nextHole + 1] = length;
            nextHole = (nextHole + 2) % holes.length;
        }
    }
}
