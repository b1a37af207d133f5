package io.roce4j.analyzer.internal.sequence;

import java.util.Locale;

/**
 * What the rest of the capture says about a flow when it ends.
 *
 * @param alias the id that one of the two flows had before they were paired, or 0
 * @param time how far the capture had come
 * @param wayBackSeen the capture holds IP packets from the flow's destination to its source
 * @param roceCameBack some of those have a BTH
 * @param strayReplyFrame the last response on that way that no requests could be found for, or 0
 * @param refutedQp the QP whose PSNs this flow's responses fitted until they contradicted it, or -1
 * @param rewrittenByMirror every ICRC between the two hosts, both ways, fits a rewritten header field
 */
public record Ending(
        Basis basis,
        int alias,
        long time,
        boolean wayBackSeen,
        boolean roceCameBack,
        long strayReplyFrame,
        int refutedQp,
        boolean mixesVersions,
        boolean rewrittenByMirror) {

    /** Settles a basis that depends on whether the rules have found a misfit between the two flows. */
    public Ending given(boolean misfit) {
        return basis != Basis.FITTING_TRAFFIC
                ? this
                : new Ending(
                        misfit ? Basis.AMBIGUOUS : Basis.TRAFFIC,
                        alias,
                        time,
                        wayBackSeen,
                        roceCameBack,
                        strayReplyFrame,
                        refutedQp,
                        mixesVersions,
                        rewrittenByMirror);
    }

    /** On what grounds two flows are taken for one connection. */
    public enum Basis {
        NONE,
        DATAGRAM,
        CM,
        USER,
        TRAFFIC,
        /** The traffic proves it only as long as every response fits its request. */
        FITTING_TRAFFIC,
        AMBIGUOUS;

        private final String id = name().toLowerCase(Locale.ROOT);

        public String id() {
            return id;
        }

        public boolean isSure() {
            return this == CM || this == USER || this == TRAFFIC || this == FITTING_TRAFFIC;
        }
    }
}
