package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.ArrayList;
import java.util.List;

/** Counts ECN marks, CNPs and pause frames over time. Intervals double in length as the capture goes on. */
public final class Congestion {
    private static final int INTERVALS = 64;
    private static final int PRIORITIES = 8;
    private static final int MARKS = 0;
    private static final int CNPS = 1;
    private static final int PAUSES = 2;

    private final long[][] counts = new long[3][INTERVALS];
    private final long[] pauseFrames = new long[PRIORITIES];
    private final long[] pauseQuanta = new long[PRIORITIES];
    private long start;
    private long intervalNanos = 1000;

    public void startAt(long time) {
        start = time;
    }

    void onEcnMark(long time) {
        count(MARKS, time);
    }

    void onCnp(long time) {
        count(CNPS, time);
    }

    /** Counts a pause frame, given its quanta for each priority. One that only resumes is no sign of congestion. */
    void onPause(long frame, long time, int[] quanta, Findings findings) {
        int stopped = 0;
        for (int priority = 0; priority < PRIORITIES; priority++) {
            if (quanta[priority] > 0) {
                pauseFrames[priority]++;
                pauseQuanta[priority] += quanta[priority];
                stopped++;
            }
        }
        if (stopped > 0) {
            count(PAUSES, time);
            findings.general().raise(Rule.PFC_PAUSE, frame, "Pause frames stopped traffic.");
        }
    }

    private void count(int series, long time) {
        long elapsed = Math.max(0, time - start);
        while (elapsed / intervalNanos >= INTERVALS) {
            intervalNanos *= 2;
            for (long[] row : counts) {
                for (int i = 0; i < INTERVALS; i++) {
                    row[i] = 2 * i < INTERVALS ? row[2 * i] + row[2 * i + 1] : 0;
                }
            }
        }
        counts[series][(int) (elapsed / intervalNanos)]++;
    }

    public Report.Congestion close(Findings findings) {
        List<Report.Pauses> pauses = new ArrayList<>();
        for (int priority = 0; priority < PRIORITIES; priority++) {
            if (pauseFrames[priority] > 0) {
                pauses.add(new Report.Pauses(priority, pauseFrames[priority], pauseQuanta[priority]));
                findings.general()
                        .amend(Rule.PFC_PAUSE)
                        .append("Priority " + priority + ": " + Words.count(pauseFrames[priority], "frame") + ".");
            }
        }
        List<Report.Interval> timeline = new ArrayList<>();
        int used = 0;
        long marks = 0;
        long cnps = 0;
        for (int i = 0; i < INTERVALS; i++) {
            timeline.add(new Report.Interval(i * intervalNanos, counts[MARKS][i], counts[CNPS][i], counts[PAUSES][i]));
            marks += counts[MARKS][i];
            cnps += counts[CNPS][i];
            used = counts[MARKS][i] + counts[CNPS][i] + counts[PAUSES][i] > 0 ? i + 1 : used;
        }
        return new Report.Congestion(marks, cnps, List.copyOf(pauses), List.copyOf(timeline.subList(0, used)));
    }
}
