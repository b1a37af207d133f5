package io.roce4j.analyzer.html;

/** How much of a report a page holds. Each list comes worst first, so what is cut matters least. */
final class Limits {
    static final int CONNECTIONS = 1000;
    static final int FINDINGS = 200;
    static final int KEYS = 200;
    static final int LOST_PACKETS = 200;

    /** Connections with plots, a list of operations and a ladder of their first packets. */
    static final int DRAWN_CONNECTIONS = 40;

    static final int FIRST_PACKETS = 24;
    static final int EVIDENCE_FRAMES = 3;

    /** Packets of the same connection before and after a finding's frame. */
    static final int NEIGHBOURS = 5;

    /** A jumbo frame. Of a longer one, which only offloading makes, the page has this much. */
    static final int FRAME_BYTES = 9216;

    /** For packets and plots. Tables, findings and scripts take under 2 MB more. */
    static final int DATA_BYTES = 7_000_000;

    private Limits() {}
}
