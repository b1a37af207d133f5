package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import java.util.ArrayList;
import java.util.List;

/** Those who hear of findings as they occur. A finding is told once its rule has finished adding to it. */
public final class FindingListeners {
    private record Untold(Draft draft, int connection, boolean surelyPaired) {}

    private final Settings settings;
    private final FrameTimes frameTimes = new FrameTimes();
    private final List<Untold> untold = new ArrayList<>();

    public FindingListeners(Settings settings) {
        this.settings = settings;
    }

    public FrameTimes frameTimes() {
        return frameTimes;
    }

    boolean ignores(Rule rule) {
        return settings.ignored.contains(rule);
    }

    boolean hearsFirsts() {
        return hearsRepeats() || !settings.watchers.isEmpty();
    }

    boolean hearsRepeats() {
        return !settings.listeners.isEmpty();
    }

    Draft willTell(Draft draft, int connection, boolean surelyPaired) {
        if (hearsFirsts()) {
            untold.add(new Untold(draft, connection, surelyPaired));
        }
        return draft;
    }

    /** Passes on what was raised since the last call. */
    public void tell() {
        for (int i = 0; i < untold.size(); i++) {
            Untold next = untold.get(i);
            Draft draft = next.surelyPaired() ? next.draft() : next.draft().withoutPairing();
            if (draft != null) {
                tell(draft.toFinding(settings.severityOf(draft.rule()), next.connection()));
            }
        }
        untold.clear();
    }

    private void tell(Finding finding) {
        settings.listeners.forEach(listener -> listener.onFinding(finding));
        if (finding.count() == 1) {
            settings.watchers.forEach(watcher -> watcher.accept(finding));
        }
    }
}
