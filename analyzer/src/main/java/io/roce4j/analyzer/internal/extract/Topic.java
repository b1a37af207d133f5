package io.roce4j.analyzer.internal.extract;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The frames of one kind between two hosts that belong to no connection. */
final class Topic {
    enum Kind {
        /** One exchange of CM messages, from the request to the disconnection. */
        CM,
        /** RoCE that was not followed, such as what a switch has trimmed. */
        LOOSE,
        /** ARP and ICMP. */
        NEIGHBOURS,
        /** TCP and other UDP, which show that a host is alive. */
        TRAFFIC,
        PAUSE,
        /** What has no anonymous copy, and says nothing to a rule. */
        UNKNOWN
    }

    final Kind kind;
    /** As reports spell them. With none, it may bear on any host. */
    final List<String> hosts;

    final Set<Integer> qps = new HashSet<>(0);
    /** The frame of its REQ, or 0. */
    long opened;

    long lastFrame;

    Topic(Kind kind, List<String> hosts) {
        this.kind = kind;
        this.hosts = hosts;
    }
}
