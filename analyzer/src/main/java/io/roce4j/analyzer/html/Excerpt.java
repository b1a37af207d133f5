package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.notes.Occurrence;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The packets of the ladder for one occurrence of a finding. */
final class Excerpt {
    private final List<Long> evidence;
    private final NavigableMap<Long, KeptPacket> packets = new TreeMap<>();
    private Occurrence occurrence;

    Excerpt(Occurrence occurrence) {
        this.occurrence = occurrence;
        // The latest evidence is the nearest, such as the request that drew a NAK.
        int size = occurrence.evidence().size();
        evidence = occurrence.evidence().subList(Math.max(0, size - Limits.EVIDENCE_FRAMES), size);
    }

    Occurrence occurrence() {
        return occurrence;
    }

    /** The report's words sum up all occurrences. These are about this one alone. */
    void reword(Occurrence alone) {
        occurrence = alone;
    }

    List<Long> evidence() {
        return evidence;
    }

    /** The frames that must be shown, each with its neighbours. */
    List<Long> marked() {
        return Stream.concat(Stream.of(occurrence.frame()), evidence.stream())
                .distinct()
                .toList();
    }

    void add(KeptPacket packet) {
        packets.putIfAbsent(packet.number(), packet);
    }

    NavigableMap<Long, KeptPacket> packets() {
        return packets;
    }

    /** The frame at which the rule applied. */
    @Nullable
    KeptPacket subject() {
        return packets.get(occurrence.frame());
    }

    /** For a retry, the time since the first sending, or else since the packet before. Other findings have no cost. */
    long costNanos() {
        KeptPacket resend = subject();
        if (resend == null || occurrence.rule() != Rule.RETRANSMISSION) {
            return 0;
        }
        Map.Entry<Long, KeptPacket> since =
                evidence.isEmpty() ? packets.lowerEntry(resend.number()) : packets.ceilingEntry(evidence.get(0));
        return since == null ? 0 : Math.max(0, resend.nanos() - since.getValue().nanos());
    }
}
