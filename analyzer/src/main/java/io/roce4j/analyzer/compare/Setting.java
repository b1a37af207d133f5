package io.roce4j.analyzer.compare;

import io.roce4j.analyzer.compare.SavedReport.Connection;
import io.roce4j.analyzer.compare.SavedReport.Side;
import io.roce4j.analyzer.compare.SavedReport.TrafficClass;
import org.jspecify.annotations.Nullable;

/** How a host was set up, as its packets show. Any difference counts. */
enum Setting {
    MTU("mtu", "path MTU"),
    CLASS("class", "traffic class"),
    /** A NIC may give its replies a class of their own. */
    REPLY_CLASS("reply-class", "class of replies");

    final String id;
    final String words;

    Setting(String id, String words) {
        this.id = id;
        this.words = words;
    }

    /** Null where the side does not show it. */
    @Nullable
    String of(Connection connection, Side side) {
        boolean requests = !side.operations().isEmpty();
        if (this == MTU) {
            return requests && connection.mtu() != null ? connection.mtu().toString() : null;
        }
        TrafficClass travels = side.trafficClass();
        return travels == null || requests != (this == CLASS)
                ? null
                : "DSCP " + travels.dscp()
                        + (travels.priority() == null ? "" : ", priority " + travels.priority())
                        + (travels.ecnCapable() ? ", ECN" : "");
    }
}
