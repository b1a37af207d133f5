package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import java.util.ArrayList;
import java.util.List;

/** Those who hear of findings as they occur. A finding is told once its rule has finished adding to it. */
public final class Audience {
    private record Untold(Draft draft, int connection, boolean surelyPaired) {}

    private final Settings settings;
    private final FrameTimes frameTimes = new FrameTimes();
    private final ThreadLocal<List<Untold>> untold = ThreadLocal.withInitial(ArrayList::new);

    public Audience(Settings settings) {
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
            untold.get().add(new Untold(draft, connection, surelyPaired));
        }
        return draft;
    }

    /** Passes on what the calling thread has raised since its last call. */
    public void tell() {
        if (!hearsFirsts()) {
            return;
        }
        List<Untold> drafts = untold.get();
        for (int i = 0; i < drafts.size(); i++) {
            Untold next = drafts.get(i);
            Draft draft = next.surelyPaired() ? next.draft() : next.draft().withoutPairing();
            if (draft != null) {
                tell(draft.toFinding(settings.severityOf(draft.rule()), next.connection()));
            }
        }
        drafts.clear();
    }

    private synchronized void tell(Finding finding) {
        settings.listeners.forEach(listener -> listener.onFinding(finding));
        if (finding.count() == 1) {
            settings.watchers.forEach(watcher -> watcher.accept(finding));
        }
    }
}
