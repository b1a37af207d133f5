package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.findings.FindingListeners;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Timeline;
import io.roce4j.analyzer.internal.spent.PauseLog;
import io.roce4j.codec.FrameView;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Follows the pause frames of each port and priority. */
public final class Pauses {
    private static final int PRIORITIES = 8;
    private static final int MOST_SENDERS = 65_536;

    private final Subjects subjects;
    private final Census census;
    private final PauseLog log;
    private final Timeline timeline = new Timeline();
    private final long[] frames = new long[PRIORITIES];
    private final long[] quanta = new long[PRIORITIES];
    private final Map<Long, Pauser> senders = new LinkedHashMap<>();
    private int covered;

    /** The same for this period alone, if the capture is watched. */
    private @Nullable Pauses recent;

    public Pauses(Subjects subjects, Census census, PauseLog log) {
        this.log = log;
        this.subjects = subjects;
        this.census = census;
    }

    public void beginPeriod() {
        recent = new Pauses(new Subjects(new FindingListeners(new Settings())), census, new PauseLog());
    }

    /** Without what an earlier review assumed of the links' speed. */
    public Pauses recent() {
        Objects.requireNonNull(recent).senders().forEach(sender -> sender.assumeGigabits(0));
        return recent;
    }

    /** One that only resumes is no sign of congestion. */
    public void accept(long frame, long time, FrameView pause, boolean wholeLink) {
        if (recent != null) {
            recent.accept(frame, time, pause, wholeLink);
        }
        boolean stops = false;
        for (int priority = 0; priority < PRIORITIES; priority++) {
            int asked = pause.pauseQuanta(priority);
            if (asked > 0) {
                frames[priority]++;
                quanta[priority] += asked;
                covered |= 1 << priority;
                stops = true;
            }
            if (asked >= 0 && (!wholeLink || priority == 0)) {
                follow(pause.sourceMac(), wholeLink ? Pauser.WHOLE_LINK : priority, frame, time, asked);
            }
        }
        if (stops) {
            timeline.count(Timeline.Sign.PAUSE, time - census.startTime());
            subjects.capture().raise(Rule.PFC_PAUSE, frame, "Pause frames stopped traffic.");
        }
    }

    private void follow(long mac, int priority, long frame, long time, int asked) {
        log.add(mac, priority, time, asked);
        long key = (mac << 4) | priority;
        Pauser sender = senders.get(key);
        if (sender == null && asked > 0 && senders.size() < MOST_SENDERS) {
            sender = new Pauser(mac, priority, frame);
            senders.put(key, sender);
        }
        if (sender != null) {
            sender.accept(frame, time, asked);
            if (sender.hasJustBecomeStorm()) {
                subjects.capture().announce(Rule.PFC_STORM, sender.longest().frame(), "%s", sender.describeLongest());
            }
        }
    }

    /** A bit for each priority that was paused. */
    int covered() {
        return covered;
    }

    long longestHold() {
        return senders().stream().mapToLong(Pauser::longestHold).max().orElse(0);
    }

    Collection<Pauser> senders() {
        return senders.values();
    }

    public Report.Congestion close(Timeline ofConnections) {
        List<Report.Pauses> pauses = new ArrayList<>();
        for (int priority = 0; priority < PRIORITIES; priority++) {
            if (frames[priority] > 0) {
                pauses.add(new Report.Pauses(priority, frames[priority], quanta[priority]));
                subjects.capture()
                        .amend(Rule.PFC_PAUSE)
                        .append("Priority %d: %s.", priority, Words.count(frames[priority], "frame"));
            }
        }
        timeline.add(ofConnections);
        return new Report.Congestion(
                timeline.total(Timeline.Sign.MARK),
                timeline.total(Timeline.Sign.CNP),
                List.copyOf(pauses),
                timeline.intervals());
    }
}
