package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.Report;
import java.io.IOException;

/** One capture while it is read side by side with others. The earliest current frame sorts first. */
final class Point implements Comparable<Point> {
    final String name;
    final int index;
    final Tap tap;
    final Clock clock;

    /** Of the current frame, or else of the last, by the reference clock. */
    long time;

    /** What following the drift has added to its times so far. */
    long shift;

    boolean ended;
    long packets;
    long missed;

    long firstTime = Long.MAX_VALUE;

    Point(String name, int index, Tap tap, Clock clock) {
        this.name = name;
        this.index = index;
        this.tap = tap;
        this.clock = clock;
    }

    boolean advance() throws IOException {
        ended = !tap.next();
        if (!ended) {
            time = clock.toReference(tap.time) + shift;
            firstTime = Math.min(firstTime, time);
        }
        return !ended;
    }

    /** Its time without {@link #shift}. */
    long surveyedTime() {
        return clock.toReference(tap.time);
    }

    boolean wasCapturingAt(long moment) {
        return moment >= firstTime && (!ended || moment <= time);
    }

    Report.Point describe() {
        return new Report.Point(name, packets, missed, tap.time - time);
    }

    /** Captures without a clock take turns. */
    @Override
    public int compareTo(Point other) {
        int order = Long.compare(time, other.time);
        order = order != 0 ? order : Long.compare(packets, other.packets);
        return order != 0 ? order : Integer.compare(index, other.index);
    }
}
