package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.TimeReport;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the script needs of the report as a whole.
 *
 * @param chosenConnection the one that the page was asked to be about
 */
record Summary(
        String title,
        boolean withPayload,
        long frames,
        long durationNanos,
        @Nullable Integer chosenConnection,
        Timeline.Content timeline,
        Map<String, String> rules,
        Map<String, CauseText> causes,
        List<String> diagnosis,
        List<Fabric.PauseSender> pauseSenders,
        List<Report.Key> keys,
        List<Report.Lost> lost,
        TimeReport time) {

    private static final int MOST_TAGS = 16;

    record CauseText(String evidence, String advice) {}

    static Summary of(String title, Report report, HtmlReport.Contents contents, Timeline overall) {
        Map<String, String> rules = new TreeMap<>();
        Map<String, CauseText> causes = new TreeMap<>();
        for (Finding finding : report.findings()) {
            rules.computeIfAbsent(finding.rule().id(), id -> finding.rule().explanation());
            Stream.concat(Stream.ofNullable(finding.cause()), finding.otherCauses().stream())
                    .forEach(cause -> causes.put(cause.id(), new CauseText(cause.evidence(), cause.advice())));
        }
        Report.BetweenEnds ends = report.betweenEnds();
        return new Summary(
                title,
                contents.withPayload(),
                report.capture().frames(),
                report.capture().durationNanos(),
                contents.connections().stream().findFirst().orElse(null),
                overall.content(),
                rules,
                causes,
                report.fabric().diagnosis(),
                report.fabric().pauseSenders().stream()
                        .limit(Limits.PAUSE_SENDERS)
                        .toList(),
                report.keys().stream()
                        .limit(Limits.KEYS)
                        .map(Summary::withFewTags)
                        .toList(),
                ends == null
                        ? List.of()
                        : ends.lost().stream().limit(Limits.LOST_PACKETS).toList(),
                report.time());
    }

    private static Report.Key withFewTags(Report.Key key) {
        List<String> tags = key.otherTags().size() <= MOST_TAGS
                ? key.otherTags()
                : Stream.concat(key.otherTags().stream().limit(MOST_TAGS), Stream.of("..."))
                        .toList();
        return new Report.Key(
                key.responder(), key.key(), key.worked(), tags, key.invalidatedFrame(), key.firstRefusedFrame());
    }
}
