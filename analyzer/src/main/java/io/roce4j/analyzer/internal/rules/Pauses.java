package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.FrameView;
import java.util.ArrayList;
import java.util.List;

/** Counts pause frames by priority. */
public final class Pauses {
    private static final int PRIORITIES = 8;

    private final Subjects subjects;
    private final Census census;
    private final Timeline timeline = new Timeline();
    private final long[] frames = new long[PRIORITIES];
    private final long[] quanta = new long[PRIORITIES];

    public Pauses(Subjects subjects, Census census) {
        this.subjects = subjects;
        this.census = census;
    }

    /** One that only resumes is no sign of congestion. */
    public void accept(long frame, long time, FrameView pause) {
        boolean stops = false;
        for (int priority = 0; priority < PRIORITIES; priority++) {
            if (pause.pauseQuanta(priority) > 0) {
                frames[priority]++;
                quanta[priority] += pause.pauseQuanta(priority);
                stops = true;
            }
        }
        if (stops) {
            timeline.count(Timeline.Sign.PAUSE, time - census.startTime());
            subjects.capture().raise(Rule.PFC_PAUSE, frame, "Pause frames stopped traffic.");
        }
    }

    public Report.Congestion close(List<Timeline> ofShards) {
        List<Report.Pauses> pauses = new ArrayList<>();
        for (int priority = 0; priority < PRIORITIES; priority++) {
            if (frames[priority] > 0) {
                pauses.add(new Report.Pauses(priority, frames[priority], quanta[priority]));
                subjects.capture()
                        .amend(Rule.PFC_PAUSE)
                        .append("Priority %d: %s.", priority, Words.count(frames[priority], "frame"));
            }
        }
        ofShards.forEach(timeline::add);
        return new Report.Congestion(
                timeline.total(Timeline.Sign.MARK),
                timeline.total(Timeline.Sign.CNP),
                List.copyOf(pauses),
                timeline.intervals());
    }
}
