package io.roce4j.analyzer.internal.upper;

/** That a connection carries a layer. It outlives the queue, in the listed commands and in the roles of frames. */
final class Claim {
    final String layer;
    final Evidence evidence;

    /** The id in the report, which is final once the queue has ended. */
    int connection;

    Claim(String layer, Evidence evidence) {
        this.layer = layer;
        this.evidence = evidence;
    }
}
