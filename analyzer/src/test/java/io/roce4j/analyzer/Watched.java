package io.roce4j.analyzer;

import io.roce4j.codec.capture.StoredFrame;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** An analysis with a watcher that keeps all it is told. */
public final class Watched implements Watcher {
    /** An LLDP frame, which shows only that time passes. */
    static final byte[] IDLE = Arrays.copyOf(HexFormat.of().parseHex("0180c200000e02005e0000ff88cc"), 60);

    public final List<FindingChange> changes = new ArrayList<>();
    public final Analyzer analyzer;
    public Counts counts;

    public Watched(AnalyzerOptions options, List<StoredFrame> frames) {
        analyzer = new Analyzer(options.watch(this));
        options.settings.watchers.clear();
        frames.forEach(analyzer::accept);
    }

    @Override
    public void onChange(FindingChange change) {
        changes.add(change);
    }

    @Override
    public void onReviewed(Counts latest) {
        counts = latest;
    }

    public List<FindingChange> of(Rule rule) {
        return changes.stream()
                .filter(change -> change.finding().rule() == rule)
                .toList();
    }

    public List<FindingChange.Event> eventsOf(Rule rule) {
        return of(rule).stream().map(FindingChange::event).toList();
    }
}
