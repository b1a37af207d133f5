package io.roce4j.analyzer.html;

import io.roce4j.codec.Psn;

/**
 * Tells a PSN's first appearance from a repeat, in each of a connection's streams of PSNs. It remembers the highest,
 * and the latest holes below that.
 */
final class SeenPsns {
    private static final int STREAMS = 4;
    private static final int HOLES = 16;

    private final int[] highest = {-1, -1, -1, -1};

    /** For each stream a ring of the first PSN and the length of each, and after all those the place of each ring's next. */
    private int[] holes = {};

    /** Returns true if the PSN is new. */
    boolean add(int stream, int psn) {
        int ahead = highest[stream] < 0 ? 1 : Psn.distance(highest[stream], psn);
        if (ahead > 0) {
            addHole(stream, Psn.add(highest[stream], 1), ahead - 1);
            highest[stream] = psn;
            return true;
        }
        for (int i = 2 * HOLES * stream; i < Math.min(holes.length, 2 * HOLES * (stream + 1)); i += 2) {
            int start = holes[i];
            int before = Psn.distance(start, psn);
            if (before >= 0 && before < holes[i + 1]) {
                holes[i] = Psn.add(psn, 1);
                holes[i + 1] -= before + 1;
                addHole(stream, start, before);
                return true;
            }
        }
        return false;
    }

    private void addHole(int stream, int start, int length) {
        if (length > 0) {
            holes = holes.length == 0 ? new int[STREAMS * (2 * HOLES + 1)] : holes;
            int at = 2 * (HOLES * stream + Math.floorMod(holes[STREAMS * 2 * HOLES + stream]++, HOLES));
            holes[at] = start;
            holes[at + 1] = length;
        }
    }
}
