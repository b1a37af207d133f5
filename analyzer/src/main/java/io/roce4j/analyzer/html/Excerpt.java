package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Finding;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The packets of one ladder diagram. */
final class Excerpt {
    /** The frames that must be shown, each with its neighbours. */
    final List<Long> marked;

    final SortedMap<Long, KeptPacket> packets = new TreeMap<>();

    private final @Nullable Integer connection;

    Excerpt() {
        connection = null;
        marked = List.of();
    }

    Excerpt(Finding finding) {
        connection = finding.connection();
        // The latest evidence is the nearest, such as the request that drew a NAK.
        int skipped = Math.max(0, finding.evidence().size() - Limits.EVIDENCE_FRAMES);
        marked = Stream.concat(
                        Stream.of(finding.frame()), finding.evidence().stream().skip(skipped))
                .distinct()
                .toList();
    }

    boolean isAbout(int connectionId) {
        return connection != null && connection == connectionId;
    }

    void add(KeptPacket packet) {
        packets.putIfAbsent(packet.number(), packet);
    }
}
