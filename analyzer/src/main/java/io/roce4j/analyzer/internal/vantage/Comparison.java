package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Reads capture points side by side, in order of time, and holds them against each other. */
public final class Comparison {
    private final List<Point> points = new ArrayList<>();
    private final PriorityQueue<Point> waiting = new PriorityQueue<>();
    private final Hops hops;
    private final Losses losses;
    private final Copies copies;

    Comparison(boolean merged) {
        hops = new Hops(merged);
        losses = new Losses(hops);
        copies = new Copies(points, losses);
    }

    void add(String name, Tap tap, Clock clock) throws IOException {
        Point point = new Point(name, points.size(), tap, clock);
        points.add(point);
        advance(point);
    }

    Copies copies() {
        return copies;
    }

    /** Takes out the point whose frame is next, which {@link #advance} puts back. Returns null at the end. */
    @Nullable
    Point earliest() {
        return waiting.poll();
    }

    void advance(Point point) throws IOException {
        if (point.advance()) {
            waiting.add(point);
        }
    }

    /** Compares without merging. A packet that the first point saw keeps its frame number there. */
    void readAll() throws IOException {
        for (Point point = earliest(); point != null; point = earliest()) {
            Sighting packet = copies.see(point);
            packet.frame = point.index == 0 ? point.tap.frame : packet.frame;
            advance(point);
        }
    }

    /** Ends the comparison, and raises its findings. */
    public Report.BetweenEnds report(Subjects subjects) {
        copies.close();
        losses.close();
        copies.tellLimit(subjects.of(this));
        return hops.report(points, subjects.of(this));
    }

    /** Gives reordering as the cause where a NAK or a retry is for a packet that was only late. */
    public void nameReordering(Draft finding) {
        hops.nameReordering(finding);
    }
}
