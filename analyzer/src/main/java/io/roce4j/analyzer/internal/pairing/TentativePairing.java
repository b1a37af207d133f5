package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Packet;
import java.util.ArrayDeque;

/** What is kept of a flow while its pairing is open to question. */
final class TentativePairing {
    private static final int LONGEST_BACKOFF = 1024;

    private final PsnHistory history = new PsnHistory();
    private final ArrayDeque<Packet> latest = new ArrayDeque<>(0);
    private long responses;
    private long nextSearch;
    private int refutedQp = -1;
    private int lastIdentification;

    /** Its place in a list of {@link Candidates}, or -1. */
    private int index = -1;

    PsnHistory history() {
        return history;
    }

    /** Copies of its latest responses, to be applied to the requests of a peer that is found late. */
    ArrayDeque<Packet> latest() {
        return latest;
    }

    /** The QP whose requests it was paired with until they contradicted it, or -1. */
    int refutedQp() {
        return refutedQp;
    }

    int index() {
        return index;
    }

    /** Takes each packet's IPv4 Identification, and returns how far that has risen. */
    int stepTo(int identification) {
        int step = lastIdentification > 0 ? (short) (identification - lastIdentification) : 0;
        lastIdentification = identification;
        return step;
    }

    /** Returns whether the response adds to the evidence. */
    boolean noteResponse(Packet response) {
        boolean adds = history.noteResponse(response);
        if (adds) {
            responses++;
            if (latest.size() == PsnHistory.RESPONSES) {
                latest.remove();
            }
            latest.add(response.copy());
        }
        return adds;
    }

    /** Whether to hold the evidence against the present peer. Each response gets its turn before the history drops it. */
    boolean isReviewDue() {
        return responses <= 4 * PsnHistory.RESPONSES || responses % PsnHistory.RESPONSES == 0;
    }

    /** Whether to look at all candidates, which takes long among thousands, and so happens ever more seldom. */
    boolean takeSearch() {
        boolean due = responses >= nextSearch;
        nextSearch = due ? responses + Math.min(LONGEST_BACKOFF, (responses + 1) / 2) : nextSearch;
        return due;
    }

    void refute(int qp) {
        refutedQp = qp;
        nextSearch = 0;
    }

    void moveTo(int place) {
        index = place;
    }
}
