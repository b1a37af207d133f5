package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Sequencer;

/** Takes packets to their sequencers, which may run later and on another core than pairing. */
public interface Shards {
    void deliver(Sequencer sequencer, int shard, Packet packet);

    /** Returns when every packet so far has been taken, so that the caller may touch any sequencer until its batch ends. */
    void catchUp();
}
