package io.roce4j.analyzer.compare;

import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.report.ComparisonLayout;
import io.roce4j.analyzer.internal.report.Terminal;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What changed from a good run to a bad one. The JSON has the same names. Later releases may add components to these
 * records; their constructors are not API.
 *
 * @param culprits the host that the changes point at, or those of a new finding; empty if none stands out
 * @param between without culprits, the two hosts between which it got worse; else empty
 * @param changes settings first, and then the largest
 * @param newFindings those above notes that only the bad run has, the worst first
 * @param goneFindings those that only the good run has
 * @param remarks what could not be compared, in words
 */
public record Comparison(
        int schema,
        String verdict,
        List<String> culprits,
        List<String> between,
        List<Change> changes,
        List<Trouble> newFindings,
        List<Trouble> goneFindings,
        @Nullable TimeSplit goodTime,
        @Nullable TimeSplit badTime,
        List<String> remarks) {

    /**
     * One figure or setting that differs by more than noise, on routes that changed alike.
     *
     * @param measure such as "goodput", "latency-tail" or "mtu"
     * @param work such as "WRITE" or "small SEND"; null for all
     * @param host the one that sends, requests or was measured; null for several
     * @param peer its peer; null for several or none
     * @param routes how many directions between two hosts, or hosts, it covers
     * @param subject all that in words
     * @param goodValue in bits per second, microseconds, bytes or as a share; null for a setting
     * @param factor by which it changed, 1 or more; from or to 0, the least that counts stands in; null for a setting
     * @param worse null for a setting or size
     */
    public record Change(
            String measure,
            @Nullable String work,
            @Nullable String host,
            @Nullable String peer,
            int routes,
            String subject,
            String good,
            String bad,
            @Nullable Double goodValue,
            @Nullable Double badValue,
            @Nullable Double factor,
            @Nullable Boolean worse) {}

    /**
     * The findings of one rule, cause and culprit. The frame and the message are those of the first.
     *
     * @param between the ends of their connections, if all have the same
     */
    public record Trouble(
            String rule,
            Severity severity,
            @Nullable String cause,
            List<String> culprits,
            List<String> between,
            long count,
            long frame,
            String message) {}

    /** Compares two runs by hosts and kind of work. */
    public static Comparison of(Run good, Run bad) {
        Changes changes = new Changes(good, bad);
        Troubles before = new Troubles(good);
        Troubles after = new Troubles(bad);
        List<Trouble> news = after.missingFrom(before);
        List<Trouble> gone = before.missingFrom(after);
        Verdict verdict = Verdict.of(changes, news, gone);
        return new Comparison(
                1,
                verdict.words(),
                verdict.culprits(),
                verdict.between(),
                changes.list(),
                news,
                gone,
                timeOf(good),
                timeOf(bad),
                Remarks.on(good, bad));
    }

    private static @Nullable TimeSplit timeOf(Run run) {
        return run.report.time() == null ? null : run.report.time().split();
    }

    /**
     * Writes it for a terminal, and flushes.
     *
     * @param all false to keep to about one screen, and say what is left out
     */
    public void write(PrintWriter out, boolean all) {
        ComparisonLayout.write(new Terminal(out, false), this, all);
        out.flush();
    }
}
