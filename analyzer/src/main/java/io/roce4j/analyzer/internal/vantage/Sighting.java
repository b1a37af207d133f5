package io.roce4j.analyzer.internal.vantage;

import io.roce4j.codec.Opcode;
import org.jspecify.annotations.Nullable;

/** One packet, with the points that saw it. Instances are reused. */
final class Sighting {
    FlowPath path;

    /** Counts the packets in the order in which they were first seen. */
    long serial;

    long fingerprint;

    /** The serial number of the one before it in its bucket of fingerprints. */
    int earlier;

    long time;

    /** In the capture that is analyzed, or else in the other end's. */
    long frame;

    Opcode opcode = Opcode.of(0);
    int psn;
    int syndrome;
    boolean goesBack;
    boolean isResent;
    boolean overtaken;

    /** The bits of the stops. */
    long seenAt;

    long firstBit;

    /** The points that saw it first and latest, and when that was by the survey's clocks. */
    int firstPoint;

    long firstTime;
    int lastPoint;
    long lastTime;

    /** How many points saw it earlier than the latest. */
    int rank;

    /** While its frame waits to be merged. */
    HeldFrames.@Nullable Held held;

    Sighting(FlowPath path) {
        this.path = path;
    }
}
