package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.sequence.Ending;

/** Why two flows are taken for one connection. */
final class QpPairing {
    private final Ending.Basis basis;
    private final PortEvidence ports;
    private boolean landed;
    private boolean contradicted;
    private boolean outrun;
    private int mostCompletions;
    private boolean proven;
    private boolean irregular;

    /** For a pairing that the CM or the user states. */
    QpPairing(Ending.Basis basis) {
        this.basis = basis;
        ports = PortEvidence.NONE;
    }

    QpPairing(PortEvidence ports) {
        basis = Ending.Basis.TRAFFIC;
        this.ports = ports;
    }

    Ending.Basis basis() {
        return basis;
    }

    PortEvidence ports() {
        return ports;
    }

    boolean hasLanded() {
        return landed;
    }

    boolean isContradicted() {
        return contradicted;
    }

    int mostCompletions() {
        return mostCompletions;
    }

    /** Many responses agreed with these requests, none disagreed, and no other requests came close. */
    boolean isProven() {
        return proven;
    }

    boolean isIrregular() {
        return irregular;
    }

    /** Whether a response was ever recorded before its request. */
    boolean wasOutrun() {
        return outrun;
    }

    /** {@code beyond} says that the responses are now past all requests. */
    void note(Fit fit, boolean beyond) {
        outrun |= beyond || fit.early();
        landed |= fit.landed() + fit.hits() > 0;
        contradicted |= fit.contradicted();
        mostCompletions = Math.max(mostCompletions, fit.completions());
    }

    void prove(boolean byIrregularMessages) {
        proven = !contradicted;
        irregular = byIrregularMessages;
    }
}
