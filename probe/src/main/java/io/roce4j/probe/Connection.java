package io.roce4j.probe;

import io.roce4j.transport.QpType;
import java.util.Map;

/**
 * The numbers that a script's relative ones are resolved against.
 *
 * @param probeQp the QP that replies go to, or {@link #UNKNOWN_QP}
 * @param firstMsn the MSN before the case's first message
 * @param address the region's first byte
 * @param keys grows as the window is bound
 */
record Connection(
        QpType type, int qpNumber, int probeQp, int firstPsn, int firstMsn, long address, Map<Key, Integer> keys) {
    static final int UNKNOWN_QP = -1;

    int key(Key name) {
        Integer value = keys.get(name);
        if (value == null) {
            throw new IllegalArgumentException("the script names the key " + name + " before it exists");
        }
        return value;
    }

    Connection startingAt(int psn, int msn) {
        return new Connection(type, qpNumber, probeQp, psn, msn, address, keys);
    }
}
