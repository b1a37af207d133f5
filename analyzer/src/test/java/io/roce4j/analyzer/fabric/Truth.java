package io.roce4j.analyzer.fabric;

import java.util.HashMap;
import java.util.Map;

/** What really happened on a fabric. Marks and CNPs are those that passed the capture point. */
final class Truth {
    /** Each QP's peer, both as "address QP number". */
    final Map<String, String> peers = new HashMap<>();

    long posted;
    long timeouts;
    long completed;
    long failed;
    long bytes;
    long ecnMarked;
    long cnps;
}
