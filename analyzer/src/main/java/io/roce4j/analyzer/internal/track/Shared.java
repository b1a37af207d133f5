package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.Settings;
import io.roce4j.analyzer.internal.findings.Findings;
import java.util.ArrayList;
import java.util.List;

/** What all connections of one analysis use together, including the budgets that bound its memory. */
final class Shared {
    /** PSNs further apart than this belong to different lives of a QP; nearer ones may have been missed. */
    static final int FAR = 1 << 16;

    static final long MILLISECOND = 1_000_000;
    static final int MOST_LISTED_OPERATIONS = 200_000;

    final Settings settings;
    final Findings findings;
    final KeyLedger keys = new KeyLedger();
    final List<OperationRecord> operations = new ArrayList<>();
    long unlistedOperations;

    /** Request packets that all windows together may still remember. */
    int spareWindowSlots = 400_000;

    int histogramsInUse;
    boolean manyConnections;

    Shared(Settings settings, Findings findings) {
        this.settings = settings;
        this.findings = findings;
    }
}
