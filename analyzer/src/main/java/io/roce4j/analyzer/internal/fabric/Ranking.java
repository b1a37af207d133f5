package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import java.util.EnumSet;
import java.util.Set;

/** The order of findings: the worst severity first, and within it the trouble that cost most. */
public final class Ranking {
    static final String TIME_LOST = "timeLostMicros";
    static final String CONGESTED = "congestedMicros";
    static final String CONNECTIONS = "connections";

    private static final Set<Rule> CONCLUSIONS = EnumSet.of(
            Rule.PFC_STORM,
            Rule.INCAST,
            Rule.PACKET_TRIMMED,
            Rule.ECN_IGNORED,
            Rule.TRAFFIC_CLASS_DIFFERS,
            Rule.LATENCY_OUTLIER,
            Rule.LOSS_OUTLIER);

    private Ranking() {}

    /** Whether it sums up several connections, and says so in its first sentence. */
    public static boolean concludes(Finding finding) {
        return CONCLUSIONS.contains(finding.rule())
                || (finding.connection() == null
                        && (finding.cause() == Cause.HOST_SILENT || finding.cause() == Cause.ONE_PATH));
    }

    /** A finding with what places it, worked out once. */
    public record Place(Finding finding, long cost, boolean concludes) implements Comparable<Place> {
        public Place(Finding finding) {
            this(finding, Ranking.cost(finding), Ranking.concludes(finding));
        }

        @Override
        public int compareTo(Place other) {
            int order = other.finding.severity().compareTo(finding.severity());
            order = order != 0 ? order : Long.compare(other.cost, cost);
            order = order != 0 ? order : Boolean.compare(other.concludes, concludes);
            order = order != 0 ? order : Boolean.compare(explains(other.finding), explains(finding));
            return order != 0 ? order : Long.compare(finding.frame(), other.finding.frame());
        }
    }

    /** A failure costs connections, and trouble that was survived costs time. */
    private static long cost(Finding finding) {
        return switch (finding.severity()) {
            case ERROR -> Math.max(1, figure(finding, CONNECTIONS));
            case WARNING ->
                finding.details().containsKey("corrupt")
                        ? Long.MAX_VALUE
                        : figure(finding, TIME_LOST) + figure(finding, CONGESTED);
            case VIOLATION, NOTE -> 0;
        };
    }

    private static boolean explains(Finding finding) {
        return finding.severity() == Severity.WARNING && finding.cause() != null;
    }

    private static long figure(Finding finding, String name) {
        return finding.details().get(name) instanceof Long figure ? figure : 0;
    }
}
